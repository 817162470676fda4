if(NOT TARGET jitscope-recording)
  return()
endif()

jitscope_unit_test(code_map LINK jitscope-recording)
jitscope_unit_test(recording LINK jitscope-recording)
jitscope_unit_test(spelling LINK jitscope-recording)
jitscope_fuzz_test(recording SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds LINK jitscope-recording)
