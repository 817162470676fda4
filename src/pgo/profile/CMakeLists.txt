if(PKG_CONFIG_FOUND)
  pkg_check_modules(PROFILE_LIBRARIES QUIET IMPORTED_TARGET GLOBAL libdeflate libmd)
endif()
jitscope_part("libjitscope-profile" "${PROFILE_LIBRARIES_FOUND}" "needs libdeflate-dev and libmd-dev")
if(NOT PROFILE_LIBRARIES_FOUND)
  return()
endif()

# correlation_load.c needs elfutils, so only `jitscope profdata` is built with it.
jitscope_public_library(jitscope-profile VERSION_SCRIPT profile.map
  add.c correlation.c function_map.c index.c indexed_input.c indexed_layout.c indexed_records.c input.c layout.c layout_cache.c layout_decode.c log.c mismatch.c
  layout_match.c name_blobs.c names.c output.c profile.c raw_input.c raw_values.c runtime_input.c sites.c snapshot.c sums.c targets.c
  text_input.c totals.c traces.c traits.c version.c
  LINK jitscope-format PkgConfig::PROFILE_LIBRARIES Threads::Threads)
