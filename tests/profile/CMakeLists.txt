if(NOT TARGET jitscope-profile-static)
  return()
endif()

jitscope_unit_test(corpus support.c LINK jitscope-profile)
jitscope_unit_test(library support.c LINK jitscope-profile)
jitscope_unit_test(properties support.c LINK jitscope-profile Threads::Threads LABELS threads)
jitscope_unit_test(allocation support.c LINK jitscope-profile-static)
target_link_options(profile_allocation_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)

set(corpus ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
foreach(format profraw profdata proftext)
  jitscope_fuzz_test(${format} round_trip.c LINK jitscope-profile-static jitscope-format
                     SEEDS ${corpus}/llvm-9 ${corpus}/llvm-13 ${corpus}/llvm-19 ${corpus}/llvm-23)
endforeach()

if(TARGET jitscope-profdata)
  jitscope_script_test(merge)
  jitscope_script_test(workers LABELS threads)
  jitscope_script_test(replacing)
  jitscope_script_test(bad_input)
  jitscope_script_test(show LABELS plain)
  jitscope_script_test(compilers LABELS plain)
endif()
