pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# Tests labelled "threads" are the ones that also run under ThreadSanitizer. Tests labelled "plain" gain nothing
# from a sanitizer, so they run in the plain build alone.
function(jitscope_register_test name labels)
  if(JITSCOPE_SANITIZE STREQUAL "thread" AND NOT "threads" IN_LIST labels)
    return()
  endif()
  if(JITSCOPE_SANITIZE AND "plain" IN_LIST labels)
    return()
  endif()
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  set(environment JITSCOPE_BUILD=${PROJECT_BINARY_DIR} JITSCOPE_DEPS=${JITSCOPE_DEPS_DIR}
      JITSCOPE_SANITIZE=${JITSCOPE_SANITIZE} PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support PYTHONDONTWRITEBYTECODE=1)
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 300 ENVIRONMENT "${environment}")
endfunction()

# jitscope_unit_test(NAME [SOURCES...] [LINK LIBRARIES...] [LABELS ...]): the cmocka program NAME_test.c.
# In folder AREA, the target is AREA_NAME_test and the test is AREA/NAME.
function(jitscope_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;LABELS")
  get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  set(target ${area}_${name}_test)
  add_executable(${target} ${name}_test.c ${arg_UNPARSED_ARGUMENTS})
  jitscope_target(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PRIVATE TEST_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE ${arg_LINK} PkgConfig::CMOCKA)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  jitscope_register_test(${area}/${name} "${arg_LABELS}" ${target})
endfunction()

# jitscope_script_test(NAME [LABELS ...]): NAME_test.py, which drives real programs.
function(jitscope_script_test name)
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LABELS)
  get_filename_component(area ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  jitscope_register_test(${area}/${name} "${arg_LABELS}" ${Python3_EXECUTABLE}
                         ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
endfunction()

# jitscope_fuzz_test(NAME [SOURCES...] [SEEDS FOLDERS...] [LINK LIBRARIES...]): the libFuzzer target NAME_fuzz.c, as
# fuzz/NAME in the ASan build. The test is a short seeded run; `tools/fuzz` makes long ones.
function(jitscope_fuzz_test name)
  if(NOT JITSCOPE_FUZZING)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;SEEDS")
  set(folder ${PROJECT_BINARY_DIR}/fuzz)
  add_executable(${name}_fuzz ${name}_fuzz.c ${arg_UNPARSED_ARGUMENTS})
  jitscope_target(${name}_fuzz)
  target_include_directories(${name}_fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_options(${name}_fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}_fuzz PRIVATE ${arg_LINK})
  set_target_properties(${name}_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder} OUTPUT_NAME ${name})
  file(MAKE_DIRECTORY ${folder}/${name}.corpus)
  list(JOIN arg_SEEDS "\n" seeds)
  file(WRITE ${folder}/${name}.seeds "${seeds}")
  jitscope_register_test(fuzz/${name} "" ${name}_fuzz -seed=1 -max_total_time=2 -verbosity=0
                         ${folder}/${name}.corpus ${arg_SEEDS})
endfunction()

# jitscope_test_program(NAME SOURCES... [LINK LIBRARIES...]): build/tests/bin/NAME, for tests and benchmarks to run.
function(jitscope_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  jitscope_plain_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area ${areas})
  get_filename_component(area ${area} DIRECTORY)
  add_subdirectory(${area})
endforeach()
