file(GLOB sources CONFIGURE_DEPENDS command/*.c)
jitscope_layer(jitscope-command ${sources} LINK jitscope-format jitscope-base)

add_executable(jitscope-cli main.c)
jitscope_target(jitscope-cli)
target_link_libraries(jitscope-cli PRIVATE jitscope-command)
set_target_properties(jitscope-cli PROPERTIES OUTPUT_NAME jitscope)

# Each adds a family of commands to the program.
foreach(family record views profdata jit)
  add_subdirectory(${family})
endforeach()
