if(NOT TARGET jitscope-store)
  return()
endif()

jitscope_unit_test(vm_symbols LINK jitscope-store)
