if(NOT TARGET jitscope-recorder)
  return()
endif()

jitscope_script_test(launch)
jitscope_script_test(signals LABELS threads)
jitscope_script_test(file)

jitscope_test_program(descent ../workloads/descent.c)
target_compile_options(descent PRIVATE -g -fno-omit-frame-pointer)
jitscope_script_test(long_run LABELS threads)
if(TEST session/long_run)
  set_tests_properties(session/long_run PROPERTIES TIMEOUT 600)
endif()
