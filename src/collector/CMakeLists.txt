jitscope_layer(jitscope-methods assembly.c host.c methods.c part.c
               LINK jitscope jitscope-base Threads::Threads)

# It has a folder to itself, because PHP reads all of that folder.
configure_file(php.ini ${PROJECT_BINARY_DIR}/lib/jitscope/php/jitscope.ini COPYONLY)

# A sanitized library cannot be loaded into the programs that collectors are for. `jitscope run` does without.
if(JITSCOPE_SANITIZE)
  return()
endif()

# jitscope_collector(NAME FOLDER SOURCES...): the target jitscope-NAME, in lib/FOLDER, with the exports of NAME.map.
function(jitscope_collector name folder)
  set(target jitscope-${name})
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/${name}.map)
  add_library(${target} SHARED ${ARGN})
  jitscope_target(${target})
  target_link_libraries(${target} PRIVATE jitscope-methods ${CMAKE_DL_LIBS})
  # Clients close a collector when they shut down, and its fork handlers and their own pointers to it remain.
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-z,nodelete LINKER:-z,defs)
  # lib/jitscope is installed as it is. libjitscope then lies in lib, and here one folder higher.
  file(RELATIVE_PATH to_lib /${folder} /)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/${folder}
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/${to_lib};$ORIGIN/${to_lib}.."
                        LINK_DEPENDS ${script})
endfunction()

jitscope_collector(intel jitscope intel_jit.c)
if(TARGET jitscope-object)
  target_sources(jitscope-intel PRIVATE intel_modules.c)
  target_compile_definitions(jitscope-intel PRIVATE
                             JITSCOPE_OBJECT_LIBRARY="$<TARGET_SONAME_FILE_NAME:jitscope-object>")
  add_dependencies(jitscope-intel jitscope-object)
endif()

# It has a folder to itself, because that folder goes into LD_LIBRARY_PATH.
jitscope_collector(opagent jitscope/oprofile opagent.c)
set_target_properties(jitscope-opagent PROPERTIES OUTPUT_NAME opagent SOVERSION 1)

find_program(JITSCOPE_JAVAC javac HINTS $ENV{JAVA_HOME}/bin)
get_filename_component(javac ${JITSCOPE_JAVAC} REALPATH)
get_filename_component(jdk_programs ${javac} DIRECTORY)
find_path(JITSCOPE_JVMTI_INCLUDE_DIR jvmticmlr.h HINTS ${jdk_programs}/../include)
jitscope_part("the JVM agent" "${JITSCOPE_JVMTI_INCLUDE_DIR}" "needs a JDK: set JAVA_HOME")
if(JITSCOPE_JVMTI_INCLUDE_DIR)
  jitscope_collector(jvm jitscope java_method.c jvm.c)
  target_link_libraries(jitscope-jvm PRIVATE jitscope-format)
  target_include_directories(jitscope-jvm SYSTEM PRIVATE ${JITSCOPE_JVMTI_INCLUDE_DIR}
                             ${JITSCOPE_JVMTI_INCLUDE_DIR}/linux)
endif()
