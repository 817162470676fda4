if(TARGET jitscope-report)
  jitscope_test_program(large_profile large_profile.c LINK jitscope-store)
endif()
