/* The comment at the end of a script that names its source map, or holds it. */
#ifndef JITSCOPE_PROFILER_VM_V8_MAP_COMMENT_H
#define JITSCOPE_PROFILER_VM_V8_MAP_COMMENT_H

#include "profiler/vm/script.h"
#include "profiler/vm/v8/heap.h"

/* A script's text: a string in the heap. */
struct jitscope_v8_source {
    struct jitscope_v8_heap *heap;
    uint64_t string;
    uint32_t length;
    const uint32_t *line_starts;
    size_t line_count;
};

struct jitscope_v8_map_comment {
    uint32_t marker;   /* where JITSCOPE_MAP_MARKER starts */
    uint32_t line_end; /* of its line */
};

/* Returns 0, -ENOENT if there is none, or -EAGAIN if the text cannot be read just now. */
int jitscope_v8_map_comment_find(const struct jitscope_v8_source *source,
                                 struct jitscope_v8_map_comment *comment_out);

/* Gives the script its map's URL and, if the map can be had, its text. Fails if those cannot be read. */
bool jitscope_v8_map_comment_copy(const struct jitscope_v8_source *source,
                                  struct jitscope_v8_map_comment comment,
                                  const struct jitscope_vm_subject *subject,
                                  struct jitscope_vm_script *script);

#endif
