if(TARGET jitscope-recorder AND TARGET jitscope-report AND TARGET jitscope-profdata)
  jitscope_script_test(options)
  jitscope_script_test(status LABELS plain)
endif()
