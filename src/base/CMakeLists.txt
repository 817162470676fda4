jitscope_layer(jitscope-base arena.c array.c buffer.c error.c file.c hash_index.c heap.c must.c pool.c probe.c
               radix_sort.c range_tree.c sized.c strings.c table.c text.c)

# Apart, so that no library of ours needs Jansson.
if(PKG_CONFIG_FOUND)
  pkg_check_modules(JANSSON QUIET IMPORTED_TARGET jansson)
endif()
if(JANSSON_FOUND)
  jitscope_layer(jitscope-json json.c LINK jitscope-base PkgConfig::JANSSON)
endif()
