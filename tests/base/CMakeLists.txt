jitscope_unit_test(base LINK jitscope-base)
jitscope_unit_test(file_guard LINK jitscope-format)
