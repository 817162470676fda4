cmake_minimum_required(VERSION 3.20)
project(jitscope VERSION 1.0.0 LANGUAGES C)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Settings)
include(Targets)

# In the order of docs/architecture.md: a layer links only to those before it.
foreach(layer base format agent runtime object profile collector recording record report llvm cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/src/${layer}/CMakeLists.txt)
    add_subdirectory(src/${layer})
  endif()
endforeach()
if(EXISTS ${PROJECT_SOURCE_DIR}/examples/CMakeLists.txt)
  add_subdirectory(examples)
endif()

if(JITSCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

jitscope_print_parts()
