if(NOT TARGET jitscope-recorder)
  return()
endif()

jitscope_unit_test(dump_reader LINK jitscope-recorder)
jitscope_fuzz_test(jitdump SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/jitdump LINK jitscope-recorder)
jitscope_fuzz_test(perfmap SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/perfmap LINK jitscope-recorder)
jitscope_fuzz_test(nettrace SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/seeds/nettrace LINK jitscope-recorder)
