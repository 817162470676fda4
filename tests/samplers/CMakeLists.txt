if(NOT TARGET jitscope-recorder)
  return()
endif()

jitscope_test_program(refuse programs/refuse.c)
jitscope_test_program(undisturbed programs/undisturbed.c LINK Threads::Threads)
jitscope_test_program(crowd programs/crowd.c ../workloads/toy_jit.c LINK Threads::Threads)
jitscope_test_program(crowd-static programs/crowd.c ../workloads/toy_jit.c LINK Threads::Threads -static)
jitscope_test_program(phases ../workloads/phases.c LINK Threads::Threads)
jitscope_test_program(short_lives ../workloads/short_lives.c LINK Threads::Threads)

jitscope_unit_test(meter LINK jitscope-recorder)
jitscope_script_test(timer)
jitscope_script_test(attach)
jitscope_script_test(crowd LABELS plain)
jitscope_script_test(threads LABELS plain)
if(TEST samplers/threads)
  # Its threads would starve any test beside it.
  set_tests_properties(samplers/threads PROPERTIES RUN_SERIAL ON)
endif()
jitscope_script_test(import)
jitscope_script_test(import_layouts)

jitscope_fuzz_test(perf_data SEEDS ${CMAKE_CURRENT_BINARY_DIR}/seeds LINK jitscope-recorder)
if(TARGET perf_data_fuzz)
  # The seeds are made here, since a perf.data describes the machine that it was recorded on.
  add_custom_command(TARGET perf_data_fuzz POST_BUILD COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/make_seeds.sh seeds)
endif()
