# Installing, and the Debian packages. The installed tree refers to itself only by relative paths, so it can be moved.
include(CMakePackageConfigHelpers)
include(Libraries.cmake)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

install(FILES ${PROJECT_SOURCE_DIR}/include/jitscope/code.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jitscope)
set(ittapi "")
if(JITSCOPE_SINK_VTUNE AND ITTAPI_NOTIFY_LIBRARY)
  set(ittapi ${ITTAPI_JIT_LIBRARY} ${ITTAPI_NOTIFY_LIBRARY})
endif()
jitscope_install_library(jitscope "Reports JIT code to perf, GDB, VTune, OProfile and jitscope"
                         ABSORB jitscope-format jitscope-base ${ittapi} SYSTEM pthread dl)
jitscope_install_library(jitscope-object "Reports whole ELF objects to libjitscope" NEEDS jitscope
                         ABSORB jitscope-elf jitscope-format jitscope-base ${JITSCOPE_IBERTY} SYSTEM dw elf z zstd lzma md)
jitscope_install_library(jitscope-rt "Counters and value profiling for JIT and ordinary code" HEADER runtime
                         SYSTEM pthread)
jitscope_install_library(jitscope-rt-gcov "libjitscope-rt with a runtime for clang --coverage" HEADER runtime
                         SYSTEM pthread)
jitscope_install_library(jitscope-profile "Reads, merges and writes LLVM instrumentation profiles"
                         ABSORB jitscope-format jitscope-base SYSTEM deflate md pthread)
jitscope_install_library(jitscope-llvm "Profiling and profile-guided recompilation for LLVM's JITs" COMPONENT llvm
                         NEEDS jitscope-object jitscope-profile jitscope ABSORB jitscope-rt jitscope-base
                         SYSTEM pthread dl stdc++ m)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/jitscope)
configure_package_config_file(jitscope-config.cmake.in jitscope-config.cmake INSTALL_DESTINATION ${package_folder}
                              PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(jitscope-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/jitscope-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/jitscope-config-version.cmake
        DESTINATION ${package_folder})

foreach(program jitscope-cli jitscope-profdata)
  if(TARGET ${program})
    install(TARGETS ${program} DESTINATION ${CMAKE_INSTALL_BINDIR})
  endif()
endforeach()
if(TARGET jitscope-jit)
  install(TARGETS jitscope-jit DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/jitscope COMPONENT llvm)
endif()
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/jitscope DESTINATION ${CMAKE_INSTALL_LIBDIR} USE_SOURCE_PERMISSIONS OPTIONAL)

# The program writes its own man pages, so it has to run here.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT man1/jitscope.1 DEPENDS jitscope-cli man-pages
                     COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man-pages $<TARGET_FILE:jitscope-cli> man1)
  add_custom_target(jitscope-man-pages ALL DEPENDS man1/jitscope.1)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man1 DESTINATION ${CMAKE_INSTALL_MANDIR})
endif()
install(FILES completion.bash RENAME jitscope DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completion.bash RENAME jitscope-profdata DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# Two packages, so that the profiler does not bring LLVM with it.
set(CPACK_GENERATOR DEB)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The jitscope authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Profiling and profile-guided optimisation for JIT-compiled code")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR})
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME jitscope)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The profiler, jitscope-profdata, and the libraries with their headers.")
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS libdebuginfod1)
set(CPACK_DEBIAN_LLVM_DESCRIPTION "libjitscope-llvm and the `jitscope jit` command.")
set(CPACK_DEBIAN_LLVM_PACKAGE_DEPENDS "jitscope (= ${PROJECT_VERSION})")
include(CPack)
