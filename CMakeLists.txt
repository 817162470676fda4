cmake_minimum_required(VERSION 3.21)
project(jitscope VERSION 1.0.0 LANGUAGES C)

# Only libjitscope-llvm has C++, for what LLVM's C interface lacks.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER AND NOT CMAKE_CROSSCOMPILING)
  enable_language(CXX)
endif()

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Settings)
include(Targets)

# A project that includes this one builds only what it links to.
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(only_if_needed EXCLUDE_FROM_ALL)
endif()

# In the order of docs/architecture.md: a layer links only to those before it.
foreach(layer base format agent object collector pgo/runtime pgo/profile pgo/sample pgo/llvm profiler cli)
  add_subdirectory(src/${layer} ${only_if_needed})
endforeach()
add_subdirectory(examples ${only_if_needed})

# The names that the installed CMake package has too.
foreach(library jitscope jitscope-object jitscope-rt jitscope-profile jitscope-llvm)
  foreach(target ${library} ${library}-static)
    if(TARGET ${target})
      string(REGEX REPLACE "^jitscope-(object|rt|profile|llvm)" \\1 short_name ${target})
      add_library(jitscope::${short_name} ALIAS ${target})
    endif()
  endforeach()
endforeach()

if(NOT only_if_needed AND NOT JITSCOPE_SANITIZE)
  add_subdirectory(packaging)
endif()
if(JITSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

jitscope_print_parts()
