jitscope_test_program(switches switches.c LINK jitscope-base Threads::Threads)
