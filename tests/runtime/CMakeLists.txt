jitscope_fuzz_test(live_profile SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/live LINK jitscope-format)
jitscope_fuzz_test(lightweight SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/lightweight LINK jitscope-format)

if(NOT TARGET jitscope-rt)
  return()
endif()

jitscope_unit_test(functions LINK jitscope-rt)
target_link_options(runtime_functions_test PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
jitscope_unit_test(values LINK jitscope-rt)
jitscope_unit_test(threads LINK jitscope-rt LABELS threads)

jitscope_test_program(fake_jit programs/fake_jit.c LINK jitscope-rt)
jitscope_script_test(jit_profiles)
jitscope_script_test(compilers LABELS plain)
jitscope_script_test(profile_files LABELS plain)
if(TARGET minijit)
  jitscope_script_test(minijit)
endif()
