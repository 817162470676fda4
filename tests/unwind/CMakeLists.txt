if(NOT TARGET jitscope-recorder)
  return()
endif()

jitscope_unit_test(frame_depth LINK jitscope-recorder)
jitscope_unit_test(lookahead LINK jitscope-recorder ${CMAKE_DL_LIBS})

# The seed is the unwind data of an object that is not yet relocated, which describes the addresses where it lies.
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
file(MAKE_DIRECTORY ${seeds})
jitscope_fuzz_test(unwind SEEDS ${seeds} LINK jitscope-recorder)
if(TARGET unwind_fuzz)
  add_dependencies(unwind_fuzz object_seeds)
  add_custom_command(TARGET unwind_fuzz POST_BUILD COMMAND ${CMAKE_OBJCOPY} -O binary -j .eh_frame
                     ${PROJECT_BINARY_DIR}/tests/object/seeds/dwarf5.o ${seeds}/eh_frame)
endif()

# These are profiled, so they take libjitscope and the jitdump's writer with no sanitizer in them.
if(NOT JITSCOPE_SANITIZE)
  jitscope_test_program(unwind_stacks stacks.c LINK jitscope jitscope-format Threads::Threads)
  jitscope_test_program(unwind_stacks_with_frame_pointers stacks.c LINK jitscope jitscope-format Threads::Threads)
  target_compile_options(unwind_stacks PRIVATE -O2 -g -fno-optimize-sibling-calls -fomit-frame-pointer)
  target_compile_options(unwind_stacks_with_frame_pointers PRIVATE -O2 -g -fno-optimize-sibling-calls
                         -fno-omit-frame-pointer)
endif()
jitscope_script_test(stacks LABELS plain)
jitscope_script_test(waits)

find_program(JITSCOPE_PYTHON_3_13 python3.13 PATHS ${JITSCOPE_DEPS_DIR}/python/bin NO_DEFAULT_PATH)
jitscope_part("tests of stacks under runtimes" ${JITSCOPE_PYTHON_3_13} "need Python 3.13: run `make deps` with micromamba")
if(JITSCOPE_PYTHON_3_13)
  jitscope_script_test(runtimes LABELS plain)
endif()
