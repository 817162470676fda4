jitscope_test_program(pauses pauses.c LINK jitscope-base)
