if(NOT TARGET jitscope-recorder)
  return()
endif()

jitscope_script_test(launch)
jitscope_script_test(file)
