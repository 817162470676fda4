if(NOT TARGET jitscope-recorder OR JITSCOPE_SANITIZE)
  return()
endif()

foreach(name installed debian checkout docs interface stored layers)
  jitscope_script_test(${name})
endforeach()
