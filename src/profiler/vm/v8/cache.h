/* The code that has been read from one process, by address.
 *
 * V8 does not say when it moves or frees code. So before an entry is used, its witnesses are read again.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_CACHE_H
#define JITSCOPE_PROFILER_VM_V8_CACHE_H

#include "base/range_tree.h"
#include "profiler/vm/v8/code.h"
#include "profiler/vm/v8/function.h"

struct jitscope_v8_entry {
    struct jitscope_range_node node;
    struct jitscope_v8_code code;
    uint64_t serial;              /* from 1 */
    uint64_t checked_at, closure; /* of the last sample for which it was checked */
};

/* Zero it to start. */
struct jitscope_v8_cache {
    struct jitscope_range_tree tree;
    size_t footprint;
    uint64_t last_serial;
};

enum jitscope_v8_verdict {
    JITSCOPE_V8_VALID,
    JITSCOPE_V8_LIKELY, /* read it afresh; if that fails, the entry holds for this frame */
    JITSCOPE_V8_STALE,
};

void jitscope_v8_cache_free(struct jitscope_v8_cache *cache);

/* Entries last until the next of these two calls. The first takes the code's reference to its body. The
 * second, if there are more than `limit` bytes, drops the oldest down to half of that. */
struct jitscope_v8_entry *jitscope_v8_cache_add(struct jitscope_v8_cache *cache,
                                                const struct jitscope_v8_code *code,
                                                struct jitscope_v8_sighting sighting);
void jitscope_v8_cache_trim(struct jitscope_v8_cache *cache, uint64_t time, size_t limit);

struct jitscope_v8_entry *jitscope_v8_cache_find(struct jitscope_v8_cache *cache, uint64_t address);

enum jitscope_v8_verdict jitscope_v8_entry_check(struct jitscope_v8_entry *entry,
                                                 struct jitscope_v8_heap *heap,
                                                 struct jitscope_v8_sighting sighting);

#endif
