find_library(JITSCOPE_LIBMD_ARCHIVE libmd.a)
if(NOT JITSCOPE_LIBMD_ARCHIVE OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  jitscope_part(libjitscope-rt OFF "needs a 64-bit target and libmd's static library")
  return()
endif()
jitscope_part(libjitscope-rt ON "")

# The archive must be enough on a link line, so MD5 goes into it, under no global name.
add_library(jitscope-rt-name-hash OBJECT jit/name_hash.c)
jitscope_plain_target(jitscope-rt-name-hash)
set_target_properties(jitscope-rt-name-hash PROPERTIES C_VISIBILITY_PRESET hidden)
add_custom_command(OUTPUT name_hash.o
  COMMAND ${CMAKE_LINKER} -r -o name_hash.o $<TARGET_OBJECTS:jitscope-rt-name-hash> ${JITSCOPE_LIBMD_ARCHIVE}
  COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=jitscope_name_hash name_hash.o
  DEPENDS jitscope-rt-name-hash $<TARGET_OBJECTS:jitscope-rt-name-hash>)

# For the same reason it has its own copy of what it uses from the layers below.
# nodes.c must come before threaded.c: module/counts/sites.h says why.
set(freestanding ../../format/pgo/profraw_image.c ../../format/pgo/profraw_move.c ../../format/pgo/profraw_write.c
  module/counts/accessors.c module/counts/buffers.c module/counts/nodes.c module/counts/sections.c
  module/counts/switches.c records.c timestamp.c)
add_library(jitscope-rt STATIC ${freestanding} name_hash.o
  ../../base/arena.c ../../base/array.c ../../base/buffer.c ../../base/error.c ../../base/file.c ../../base/sized.c
  ../../base/table.c
  ../../format/pgo/cells.c ../../format/pgo/lightweight.c ../../format/pgo/live_cells.c ../../format/pgo/live_profile.c
  ../../format/pgo/site_values.c
  file_stream.c kernel.c rewrite.c shards.c shared_file.c sketch.c store.c values.c
  jit/function_cell.c jit/functions.c jit/runtime.c jit/sites.c jit/targets.c jit/write.c
  module/continuous.c module/counts/threaded.c module/device.c module/empty.c module/file_name.c module/folders.c
  module/in_place.c module/job.c module/lifetime.c module/pool.c module/prefix.c module/start.c module/sum.c)
jitscope_target(jitscope-rt)
target_link_libraries(jitscope-rt PUBLIC Threads::Threads)
target_include_directories(jitscope-rt PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

# A kernel has not saved the vector registers, takes interrupts on its own stack, and has no libgcc.
set(kernel_options_x86_64 -mgeneral-regs-only -mno-red-zone)
set(kernel_options_aarch64 -mgeneral-regs-only -mno-outline-atomics)
set(freestanding_options -ffreestanding -fno-stack-protector ${kernel_options_${CMAKE_SYSTEM_PROCESSOR}})
set_source_files_properties(${freestanding} PROPERTIES COMPILE_OPTIONS "${freestanding_options}")

# Every executable and shared library gets a runtime of its own, as with compiler-rt.
set_target_properties(jitscope-rt PROPERTIES C_VISIBILITY_PRESET hidden)

# All of that, and gcov's part. It is an archive apart because GCC's libgcov has some of the same names, which a program
# built by `gcc --coverage` would otherwise take from us.
add_library(jitscope-rt-gcov STATIC $<TARGET_OBJECTS:jitscope-rt> name_hash.o ../../format/pgo/gcda.c gcov/files.c
  gcov/units.c)
jitscope_target(jitscope-rt-gcov)
add_dependencies(jitscope-rt-gcov jitscope-rt)
set_target_properties(jitscope-rt-gcov PROPERTIES C_VISIBILITY_PRESET hidden)

# ThreadSanitizer cannot see into assembly.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT JITSCOPE_SANITIZE STREQUAL thread)
  target_include_directories(jitscope-rt PRIVATE x86_64)
else()
  target_include_directories(jitscope-rt PRIVATE generic)
endif()
