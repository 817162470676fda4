# Build options, and the flags that every target of ours shares.

option(JITSCOPE_TESTS "Build the tests and benchmarks" OFF)
option(JITSCOPE_WERROR "Treat warnings as errors" ${JITSCOPE_TESTS})
option(JITSCOPE_REQUIRE_ALL "Fail instead of leaving out an optional part or its tests" OFF)
set(JITSCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")
set(JITSCOPE_DEPS_DIR ${PROJECT_SOURCE_DIR}/.deps CACHE PATH "Where `make deps` puts conda-forge and npm packages")

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(PkgConfig)

set(JITSCOPE_WARNINGS -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings -Wpointer-arith
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes -Wmissing-prototypes> $<$<BOOL:${JITSCOPE_WERROR}>:-Werror>)

if(JITSCOPE_SANITIZE MATCHES address AND CMAKE_C_COMPILER_ID STREQUAL Clang)
  set(JITSCOPE_FUZZING ON)
endif()
