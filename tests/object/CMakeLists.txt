if(NOT TARGET jitscope-elf)
  return()
endif()

jitscope_unit_test(demangle LINK jitscope-elf)

if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_executable(object_describe describe.c)
jitscope_target(object_describe)
target_link_libraries(object_describe PRIVATE jitscope-elf jitscope-format)
set_target_properties(object_describe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
jitscope_script_test(reader)
