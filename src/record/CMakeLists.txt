find_package(ZLIB QUIET)
find_package(zydis 4 QUIET)
set(built OFF)
if(TARGET jitscope-recording AND ZLIB_FOUND AND zydis_FOUND AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(built ON)
endif()
jitscope_part("the recorder" ${built} "needs x86-64, zlib, Zydis 4 and recordings")
if(NOT built)
  return()
endif()

# Everything here and in the folders below is one layer, with nothing optional in it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
jitscope_layer(jitscope-record ${sources} LINK jitscope-recording ZLIB::ZLIB Zydis::Zydis)

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(installation.c PROPERTIES
                            COMPILE_DEFINITIONS JITSCOPE_LIBRARIES_FROM_PROGRAMS="${to_libraries}")
