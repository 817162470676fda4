add_executable(jitscope-cli main.c messages.c)
jitscope_target(jitscope-cli)
target_link_libraries(jitscope-cli PRIVATE jitscope-base)
set_target_properties(jitscope-cli PROPERTIES OUTPUT_NAME jitscope)

# Each folder adds a family of commands to the program.
file(GLOB families CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(family ${families})
  get_filename_component(family ${family} DIRECTORY)
  add_subdirectory(${family})
endforeach()
