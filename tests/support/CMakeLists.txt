jitscope_script_test(harness LABELS plain)
