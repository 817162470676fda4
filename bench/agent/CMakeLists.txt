# In a library of its own, so that it is called just as libjitscope is.
add_library(bench-empty-call SHARED empty_call.c)
jitscope_plain_target(bench-empty-call)
set_target_properties(bench-empty-call PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
jitscope_test_program(bench_report report.c LINK jitscope bench-empty-call jitscope-format)
