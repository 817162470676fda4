if(NOT TARGET jitscope-recorder)
  return()
endif()

jitscope_test_program(churn ../workloads/churn.c ../workloads/toy_jit.c)
jitscope_test_program(scenarios programs/scenarios.c ../workloads/toy_jit.c LINK Threads::Threads)
jitscope_test_program(oversize programs/oversize.c ../workloads/toy_jit.c)
target_compile_options(churn PRIVATE -fno-omit-frame-pointer)

jitscope_script_test(naming LABELS threads)
jitscope_script_test(native)
jitscope_script_test(mappings LABELS threads)
jitscope_script_test(alphabets LABELS plain)
jitscope_script_test(limits LABELS plain)
