if(NOT TARGET jitscope-store)
  return()
endif()

jitscope_unit_test(symbols LINK jitscope-store)

if(NOT TARGET jitscope-recorder)
  return()
endif()

add_subdirectory(others)

add_subdirectory(cpython)
add_subdirectory(v8)
