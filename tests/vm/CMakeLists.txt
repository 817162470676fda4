if(NOT TARGET jitscope-store)
  return()
endif()

jitscope_unit_test(symbols LINK jitscope-store)

if(NOT TARGET jitscope-recorder)
  return()
endif()

add_subdirectory(others)

add_subdirectory(cpython)
add_subdirectory(hotspot)
add_subdirectory(v8)

jitscope_fuzz_test(readers tape_player.c LINK jitscope-recorder)
if(TARGET readers_fuzz)
  get_target_property(sources jitscope-cli SOURCES)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/cli/ REGEX "^[^/$]")
  add_executable(tape_writer tape_writer.c ${sources})
  jitscope_target(tape_writer)
  target_include_directories(tape_writer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(tape_writer PRIVATE $<TARGET_PROPERTY:jitscope-cli,COMPILE_DEFINITIONS>)
  target_link_libraries(tape_writer PRIVATE $<TARGET_PROPERTY:jitscope-cli,LINK_LIBRARIES>)
  target_link_options(tape_writer PRIVATE LINKER:--wrap=jitscope_vm_find_reader)
  # The tapes are made here, since they hold the memory of this machine's runtimes.
  add_custom_command(OUTPUT tapes DEPENDS tape_writer make_tapes.sh
                     COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/make_tapes.sh $<TARGET_FILE:tape_writer> ${JITSCOPE_DEPS_DIR})
  add_custom_target(readers_tapes ALL DEPENDS tapes)
  target_compile_definitions(readers_fuzz PRIVATE TAPE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}/tapes")
endif()
