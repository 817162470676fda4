if(TARGET jitscope-llvm)
  jitscope_test_program(many_modules many_modules.c LINK jitscope-llvm)
endif()
