# How a public library is installed.

# The static library that is installed: one object that holds what it uses of our inner layers and of archives that
# its users will not have, in which only the version script's symbols are global.
function(jitscope_seal_archive name)
  get_target_property(script ${name} LINK_DEPENDS)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
  file(STRINGS ${script} exported REGEX "^ +[a-z_][a-z_0-9*]+;")
  list(TRANSFORM exported REPLACE "^ +([a-z_0-9*]+).*" "--keep-global-symbol=\\1")
  set(archives "")
  foreach(library ${ARGN})
    if(TARGET ${library})
      set(library $<TARGET_FILE:${library}>)
    endif()
    list(APPEND archives ${library})
  endforeach()
  set(archive ${PROJECT_BINARY_DIR}/lib${name}.a)
  add_custom_command(OUTPUT ${archive} DEPENDS ${name}-static ${ARGN} VERBATIM
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${name}.o
            --whole-archive $<TARGET_FILE:${name}-static> --no-whole-archive ${archives}
    COMMAND ${CMAKE_OBJCOPY} --wildcard ${exported} ${name}.o
    COMMAND ${CMAKE_COMMAND} -E rm -f ${archive}
    COMMAND ${CMAKE_AR} rcs ${archive} ${name}.o)
  add_custom_target(${name}-sealed ALL DEPENDS ${archive})
endfunction()

# jitscope_install_library(NAME DESCRIPTION [HEADER STEM] [COMPONENT NAME] [NEEDS OURS...] [ABSORB ARCHIVES...]
#                          [SYSTEM LIBRARIES...])
function(jitscope_install_library name description)
  if(NOT TARGET ${name})
    return()
  endif()
  string(REPLACE jitscope- "" stem ${name})
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "HEADER;COMPONENT" "NEEDS;ABSORB;SYSTEM")
  if(NOT arg_HEADER)
    set(arg_HEADER ${stem})
  endif()
  if(arg_COMPONENT)
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${arg_COMPONENT})
  endif()

  install(FILES ${PROJECT_SOURCE_DIR}/include/jitscope/${arg_HEADER}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jitscope)
  install(TARGETS ${name} DESTINATION ${CMAKE_INSTALL_LIBDIR})
  list(TRANSFORM arg_SYSTEM PREPEND -l)
  list(JOIN arg_SYSTEM " " static_flags)
  set(flags -l${name})
  if(TARGET ${name}-static)
    set_target_properties(${name} PROPERTIES INSTALL_RPATH $ORIGIN)
    jitscope_seal_archive(${name} ${arg_ABSORB})
    install(FILES ${PROJECT_BINARY_DIR}/lib${name}.a DESTINATION ${CMAKE_INSTALL_LIBDIR})
  else()
    string(APPEND flags " ${static_flags}")
  endif()

  # <jitscope/llvm.h> includes LLVM's own headers.
  set(includes "")
  set(libraries "")
  set(include_flags "")
  if(name STREQUAL jitscope-llvm)
    list(GET JITSCOPE_LLVM_RELEASES 0 release)
    get_target_property(includes jitscope::LLVM-${release} INTERFACE_INCLUDE_DIRECTORIES)
    get_target_property(libraries jitscope::LLVM-${release} IMPORTED_LOCATION)
    set(include_flags -I${includes})
  endif()

  list(JOIN arg_NEEDS " " requires)
  file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  string(APPEND JITSCOPE_IMPORTS "_jitscope_import(${name} NEEDS ${requires} SYSTEM ${static_flags} "
                                 "INCLUDES ${includes} LIBRARIES ${libraries})\n")
  set(JITSCOPE_IMPORTS "${JITSCOPE_IMPORTS}" PARENT_SCOPE)
endfunction()
