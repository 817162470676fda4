if(PKG_CONFIG_FOUND)
  pkg_check_modules(ZSTD QUIET IMPORTED_TARGET libzstd)
endif()
if(NOT ZSTD_FOUND OR NOT TARGET jitscope-elf)
  jitscope_part("recordings" OFF "needs zstd and elfutils; run `make deps`")
  return()
endif()
jitscope_part("recordings" ON "")

jitscope_layer(jitscope-recording
  chunks.c code_map.c compilations.c details.c events.c frames.c load.c notes.c restatements.c samples.c sites.c
  spelling.c stacks.c twins.c writer.c
  LINK jitscope-elf jitscope-format PkgConfig::ZSTD Threads::Threads)
