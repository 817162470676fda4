if(PKG_CONFIG_FOUND)
  pkg_check_modules(ZSTD QUIET IMPORTED_TARGET libzstd)
endif()
if(NOT ZSTD_FOUND OR NOT TARGET jitscope-elf)
  jitscope_part("recordings" OFF "needs zstd and elfutils; run `make deps`")
  return()
endif()
jitscope_part("recordings" ON "")

# jitscope_profiler_layer(NAME FOLDERS... [LINK LIBRARIES...]): one library of all the sources in the folders.
function(jitscope_profiler_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  list(TRANSFORM arg_UNPARSED_ARGUMENTS APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  jitscope_layer(${name} ${sources} LINK ${arg_LINK})
endfunction()

jitscope_profiler_layer(jitscope-store model process vm code store
                        LINK jitscope-elf jitscope-format PkgConfig::ZSTD Threads::Threads m)
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(process/installation.c PROPERTIES
                            COMPILE_DEFINITIONS JITSCOPE_LIBRARIES_FROM_PROGRAMS="${to_libraries}")

find_package(ZLIB QUIET)
find_package(zydis 4 QUIET)
set(native_thread ${CMAKE_CURRENT_SOURCE_DIR}/arch/${CMAKE_SYSTEM_PROCESSOR}/thread.c)
if(zydis_FOUND)
  # Every CPU's code is built, except what steers a live thread: the recorder takes that of our own.
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS arch/*.c)
  list(FILTER sources EXCLUDE REGEX "/thread\\.c$")
  jitscope_layer(jitscope-arch ${sources} LINK jitscope-elf Zydis::Zydis)
endif()

set(built OFF)
if(TARGET jitscope-arch AND TARGET jitscope-json AND ZLIB_FOUND AND EXISTS ${native_thread})
  set(built ON)
  jitscope_profiler_layer(jitscope-perf-format ../format/profiler/perf LINK jitscope-base PkgConfig::ZSTD)
  jitscope_profiler_layer(jitscope-recorder unwind symbols inspect resolve recorder sources samplers session
                          LINK jitscope-store jitscope-arch jitscope-perf-format jitscope-json ZLIB::ZLIB)
  target_sources(jitscope-recorder PRIVATE ${native_thread})

  # The names of system calls, by number, from the kernel's own header.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -dM -E -include asm/unistd.h -x c /dev/null OUTPUT_VARIABLE macros)
  string(REGEX MATCHALL "__NR_[a-z0-9_]+ [0-9]+" calls "${macros}")
  list(TRANSFORM calls REPLACE "__NR_(.+) (.+)" "[\\2] = \"\\1\",\n")
  list(JOIN calls "" calls)
  file(CONFIGURE OUTPUT system_calls.inc CONTENT "${calls}")
  target_include_directories(jitscope-recorder PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endif()
jitscope_part("the recorder" ${built} "needs x86-64, zlib, Jansson, Zydis 4 and recordings")

add_subdirectory(report)
