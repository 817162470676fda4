if(NOT TARGET jitscope-profdata)
  return()
endif()

foreach(format sample_text sample_binary sample_gcov)
  jitscope_fuzz_test(${format} exercise.c LINK jitscope-sample SEEDS ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
endforeach()

jitscope_script_test(like_llvm)
jitscope_script_test(merge)
jitscope_script_test(bad_input)
jitscope_script_test(supplement)
jitscope_script_test(clang LABELS plain)
