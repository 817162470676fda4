jitscope_unit_test(base LINK jitscope-base)
