if(NOT TARGET jitscope-store)
  return()
endif()

jitscope_unit_test(code_map LINK jitscope-store)
jitscope_unit_test(recording LINK jitscope-store)
jitscope_unit_test(samples LINK jitscope-store)
jitscope_unit_test(segments LINK jitscope-store LABELS threads)
jitscope_fuzz_test(recording SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds LINK jitscope-store)
