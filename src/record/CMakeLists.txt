find_package(ZLIB QUIET)
set(built OFF)
if(TARGET jitscope-recording AND ZLIB_FOUND AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(built ON)
endif()
jitscope_part("the recorder" ${built} "needs x86-64, zlib and recordings")
if(NOT built)
  return()
endif()

# Everything here and in the folders below is one layer, with nothing optional in it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
jitscope_layer(jitscope-record ${sources} LINK jitscope-recording ZLIB::ZLIB)
