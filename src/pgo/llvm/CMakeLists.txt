set(JITSCOPE_LLVM_CONFIG "" CACHE FILEPATH "The llvm-config of the LLVM to build for; empty for the newest found")

# jitscope_import_llvm(PROGRAM RELEASE_OUT): the target jitscope::LLVM-RELEASE, if that llvm-config comes with
# headers and a shared library.
function(jitscope_import_llvm program release_out)
  set(${release_out} "" PARENT_SCOPE)
  execute_process(COMMAND ${program} --version --includedir --link-shared --libfiles OUTPUT_VARIABLE lines
                  RESULT_VARIABLE failed OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(failed OR NOT lines MATCHES "^([0-9]+)[^\n]*\n([^\n]+)\n([^\n]+)$")
    return()
  endif()
  if(CMAKE_MATCH_1 LESS 14 OR NOT EXISTS ${CMAKE_MATCH_2}/llvm-c/LLJIT.h)
    return()
  endif()
  add_library(jitscope::LLVM-${CMAKE_MATCH_1} SHARED IMPORTED GLOBAL)
  set_target_properties(jitscope::LLVM-${CMAKE_MATCH_1} PROPERTIES IMPORTED_LOCATION ${CMAKE_MATCH_3}
                        INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_MATCH_2})
  if(JITSCOPE_SANITIZE)
    # That check reads the bytes before a function, and generated code may begin a mapping.
    target_compile_options(jitscope::LLVM-${CMAKE_MATCH_1} INTERFACE $<$<C_COMPILER_ID:Clang>:-fno-sanitize=function>)
  endif()
  set(${release_out} ${CMAKE_MATCH_1} PARENT_SCOPE)
endfunction()

set(candidates ${JITSCOPE_LLVM_CONFIG})
if(NOT candidates)
  foreach(age RANGE 8)
    math(EXPR release "22 - ${age}")
    list(APPEND candidates llvm-config-${release})
  endforeach()
  list(APPEND candidates llvm-config)
endif()
set(newest "")
foreach(candidate ${candidates})
  if(NOT newest AND NOT CMAKE_CROSSCOMPILING)
    jitscope_import_llvm(${candidate} newest)
  endif()
endforeach()

set(built OFF)
if(newest AND CMAKE_CXX_COMPILER AND TARGET jitscope-object AND TARGET jitscope-rt AND TARGET jitscope-profile)
  set(built ON)
endif()
jitscope_part("libjitscope-llvm and `jitscope jit`" ${built}
              "needs llvm-dev 14 to 22, a C++ compiler, libjitscope-object, libjitscope-rt and libjitscope-profile")
set(JITSCOPE_LLVM_RELEASES "" CACHE INTERNAL "")
if(NOT built)
  return()
endif()

set(tiers background.c calibration.c counting.c counts.c first_tier.c flow.c gates.c handlers.c hooks.c labels.c
    late_calls.c loop_resume.c loops.c module.c next_tier.c on_demand.c piece.c pins.c plan.c policy.c quick.c
    recompile.c roles.c rounding.c routes.c session.c settle.c source.c state.c stepping.c surprises.c unit.c
    weights.c)
list(TRANSFORM tiers PREPEND tiers/)
set(bridge cxx/guard.cpp cxx/loader.cpp cxx/passes.cpp cxx/rewrite.cpp cxx/samples.cpp)
# As LLVM is built. Inline code of its headers must not be sanitized where the rest of it is not.
set_source_files_properties(${bridge} PROPERTIES COMPILE_OPTIONS
                            "-std=c++17;-fno-rtti;-g1;-DNDEBUG;-fvisibility-inlines-hidden;-fno-sanitize=all")
set(sources apply.c apply_samples.c attach.c attachment.c count_motion.c cxx_abi.c emit.c ir.c ir_build.c jitlink.c
    log.c lower.c merge.c orc.c passes.c probes.c probes_scan.c promote.c target.c thread_local.c ${tiers} ${bridge})
set(libraries jitscope-base jitscope-rt Threads::Threads ${CMAKE_DL_LIBS} m)
set(static_libraries jitscope-object-static jitscope-profile-static jitscope-rt)

jitscope_public_library(jitscope-llvm VERSION_SCRIPT jitscope-llvm.map ${sources}
                        LINK ${libraries} jitscope::LLVM-${newest})
target_link_libraries(jitscope-llvm PUBLIC jitscope-object jitscope-profile jitscope::LLVM-${newest})
target_link_libraries(jitscope-llvm-static PUBLIC ${static_libraries} jitscope::LLVM-${newest})
add_library(jitscope-llvm-${newest} ALIAS jitscope-llvm-static)

# The tests also run on other releases, each with a static jitscope-llvm-RELEASE. Sanitizers check the default alone.
set(releases ${newest})
if(JITSCOPE_TESTS AND NOT JITSCOPE_SANITIZE)
  foreach(release 22 19 14)
    if(release EQUAL newest)
      continue()
    endif()
    jitscope_import_llvm(llvm-config-${release} found)
    jitscope_part("tests with LLVM ${release}" "${found}" "needs llvm-${release}-dev")
    if(found)
      jitscope_layer(jitscope-llvm-${release} ${sources} LINK ${libraries} ${static_libraries} jitscope::LLVM-${release})
      target_compile_options(jitscope-llvm-${release} PRIVATE -O0)
      # Lint reads each file once, with the default's headers.
      set_target_properties(jitscope-llvm-${release} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
      list(APPEND releases ${release})
    endif()
  endforeach()
endif()
# The default comes first.
set(JITSCOPE_LLVM_RELEASES ${releases} CACHE INTERNAL "")
