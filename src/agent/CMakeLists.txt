set(sources agent.c code.c events.c fork.c image.c listeners.c live.c process.c setup.c subscriber.c
            sinks/host.c sinks/table.c)
set(libraries jitscope-format Threads::Threads ${CMAKE_DL_LIBS})
set(sink_list "")

# jitscope_sink(NAME SOURCES...): sinks/NAME.c, unless the option JITSCOPE_SINK_NAME is off.
macro(jitscope_sink name)
  string(TOUPPER JITSCOPE_SINK_${name} switch)
  option(${switch} "Build libjitscope's ${name} sink" ON)
  if(${switch})
    list(APPEND sources sinks/${name}.c ${ARGN})
    string(APPEND sink_list "BUILT_SINK(${name}, ${switch})\n")
  endif()
  jitscope_part("${name} sink" ${${switch}} "${switch} is off")
endmacro()

jitscope_sink(run sinks/segment.c)
jitscope_sink(attach sinks/segment.c)
jitscope_sink(perfmap)
jitscope_sink(jitdump sinks/dump_file.c)
jitscope_sink(gdb)
jitscope_sink(oprofile)

set(hints ${JITSCOPE_DEPS_DIR}/ittapi $ENV{VTUNE_PROFILER_DIR}/sdk /opt/intel/oneapi/vtune/latest/sdk)
find_path(ITTAPI_INCLUDE_DIR jitprofiling.h HINTS ${hints} PATH_SUFFIXES include)
find_library(ITTAPI_NOTIFY_LIBRARY libittnotify.a HINTS ${hints} PATH_SUFFIXES lib lib64)
# VTune keeps the JIT client in an archive of its own; conda-forge's one archive holds both clients.
find_library(ITTAPI_JIT_LIBRARY NAMES libjitprofiling.a libittnotify.a HINTS ${hints} PATH_SUFFIXES lib lib64)
if(ITTAPI_INCLUDE_DIR AND ITTAPI_NOTIFY_LIBRARY AND NOT CMAKE_CROSSCOMPILING)
  jitscope_sink(vtune sinks/vtune_methods.c)
  if(JITSCOPE_SINK_VTUNE)
    list(APPEND libraries ${ITTAPI_JIT_LIBRARY} ${ITTAPI_NOTIFY_LIBRARY})
    set_source_files_properties(sinks/vtune.c sinks/vtune_methods.c PROPERTIES
                                COMPILE_OPTIONS "-isystem;${ITTAPI_INCLUDE_DIR}")
  endif()
else()
  jitscope_part("vtune sink" OFF "needs Intel's ittapi: set VTUNE_PROFILER_DIR, or run `make deps` with micromamba")
endif()

list(REMOVE_DUPLICATES sources)
list(REMOVE_DUPLICATES libraries)
file(CONFIGURE OUTPUT built_sinks.inc CONTENT "${sink_list}")
jitscope_public_library(jitscope VERSION_SCRIPT jitscope.map ${sources} LINK ${libraries})
target_include_directories(jitscope-objects PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# GDB and other agents may hold on to our memory, and a JIT is often a plugin that is closed.
target_link_options(jitscope PRIVATE LINKER:-z,nodelete)

if(JITSCOPE_SINK_GDB)
  target_sources(jitscope PRIVATE sinks/gdb_list.c)
  target_sources(jitscope-static PRIVATE sinks/gdb_list.c)
  target_compile_definitions(jitscope PRIVATE JITSCOPE_VERSIONED_GDB_SYMBOLS)
endif()
