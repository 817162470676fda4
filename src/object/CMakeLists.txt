if(PKG_CONFIG_FOUND)
  pkg_check_modules(ELFUTILS QUIET IMPORTED_TARGET GLOBAL libdw libelf zlib libzstd liblzma libmd)
endif()
find_library(JITSCOPE_IBERTY iberty)
set(found OFF)
if(ELFUTILS_FOUND AND JITSCOPE_IBERTY)
  set(found ON)
endif()
jitscope_part("libjitscope-object" ${found} "needs libdw-dev, libelf-dev, zlib1g-dev, libzstd-dev, liblzma-dev, libmd-dev and libiberty-dev")
if(NOT found)
  return()
endif()

jitscope_layer(jitscope-elf
  arch/aarch64.c arch/arch.c arch/x86_64.c
  compression.c debug_file.c demangle.c description.c dynamic_sections.c escapes.c folding.c frame_entries.c
  frame_rule.c function_list.c functions.c image.c image_parts.c interval.c large_dwarf.c layout.c line_tables.c lines.c
  named_places.c naming.c placement.c plt.c relocation.c section_table.c split_file.c split_unit.c symbol_sizes.c
  symbols.c units.c variable.c
  LINK jitscope-format PkgConfig::ELFUTILS ${JITSCOPE_IBERTY})

jitscope_public_library(jitscope-object VERSION_SCRIPT jitscope-object.map object.c LINK jitscope-elf)
target_link_libraries(jitscope-object PUBLIC jitscope)
target_link_libraries(jitscope-object-static PUBLIC jitscope-static)
