if(NOT TARGET jitscope-record)
  return()
endif()

jitscope_test_program(churn ../workloads/churn.c ../workloads/toy_jit.c)
jitscope_test_program(scenarios programs/scenarios.c ../workloads/toy_jit.c LINK Threads::Threads)
target_compile_options(churn PRIVATE -fno-omit-frame-pointer)

jitscope_unit_test(dump_reader LINK jitscope-record)
jitscope_script_test(naming LABELS threads)
jitscope_script_test(launch)
jitscope_script_test(native)
jitscope_script_test(file)
jitscope_script_test(runtimes LABELS plain)

set(has_python OFF)
if(EXISTS ${JITSCOPE_DEPS_DIR}/python/bin/python3)
  set(has_python ON)
  jitscope_script_test(python LABELS plain)
endif()
jitscope_part("tests with Python 3.13" ${has_python} "needs micromamba")

jitscope_fuzz_test(jitdump SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/jitdump LINK jitscope-record)
jitscope_fuzz_test(perfmap SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/perfmap LINK jitscope-record)
