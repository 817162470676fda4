jitscope_layer(jitscope-base arena.c array.c buffer.c error.c file.c must.c pool.c probe.c range_tree.c
               sized.c strings.c table.c text.c)
