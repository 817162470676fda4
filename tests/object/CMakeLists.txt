if(NOT TARGET jitscope-elf)
  return()
endif()

# kernel_object(NAME FLAGS...): fixtures/kernel.c as seeds/NAME.
set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
file(MAKE_DIRECTORY ${seeds})
function(kernel_object name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/fixtures/kernel.c)
  add_custom_command(OUTPUT ${seeds}/${name} DEPENDS ${source} fixtures/mixing.h
                     COMMAND ${CMAKE_C_COMPILER} -O2 -fPIC ${ARGN} ${source} -o ${seeds}/${name})
endfunction()
kernel_object(dwarf5.o -c -gdwarf-5)
kernel_object(dwarf4.o -c -gdwarf-4 -ffunction-sections)
kernel_object(compressed.o -c -g -gz)
kernel_object(linked.so -g -shared -nostdlib -Wl,-z,noseparate-code)
add_custom_target(object_seeds DEPENDS ${seeds}/dwarf5.o ${seeds}/dwarf4.o ${seeds}/compressed.o ${seeds}/linked.so)

jitscope_unit_test(demangle LINK jitscope-elf)
jitscope_unit_test(load LINK jitscope-object-static jitscope-base)
target_compile_definitions(object_load_test PRIVATE KERNEL_OBJECT="${seeds}/dwarf5.o")
add_dependencies(object_load_test object_seeds)

# It replaces malloc, as the sanitizers do.
if(NOT JITSCOPE_SANITIZE)
  jitscope_unit_test(allocation LINK jitscope-object-static jitscope-base)
  target_compile_definitions(object_allocation_test PRIVATE KERNEL_OBJECT="${seeds}/dwarf5.o")
  add_dependencies(object_allocation_test object_seeds)
endif()

jitscope_fuzz_test(object SEEDS ${seeds} LINK jitscope-elf)
if(TARGET object_fuzz)
  add_dependencies(object_fuzz object_seeds)
endif()

# What follows runs or inspects x86-64 code.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

add_executable(object_describe describe.c)
add_executable(object_host host.c)
target_link_libraries(object_describe PRIVATE jitscope-elf)
target_link_libraries(object_host PRIVATE jitscope-object jitscope-base)
foreach(target object_describe object_host)
  jitscope_target(${target})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

jitscope_script_test(reader)
jitscope_script_test(debug_forms)
jitscope_script_test(limits LABELS plain)
jitscope_script_test(consumers LABELS plain)
if(TARGET recording_vtune)
  jitscope_script_test(stand_ins)
endif()

if(TARGET jitscope-recorder)
  jitscope_unit_test(resolver LINK jitscope-recorder LABELS threads)
  target_compile_definitions(object_resolver_test PRIVATE KERNEL_OBJECT="${seeds}/dwarf5.o")
  add_dependencies(object_resolver_test object_seeds)
  jitscope_script_test(run)
endif()
