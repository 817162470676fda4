#include "pgo/profile/traces.h"

#include <errno.h>

#include "pgo/profile/names.h"

void jitscope_traces_free(struct jitscope_traces *traces) {
    for (size_t i = 0; i < traces->kept.count; i++)
        free((void *)traces->kept.items[i].name_hashes);
    free(traces->kept.items);
    free(traces->keys.items);
}

static size_t position_of(const struct jitscope_traces *traces, uint64_t key, uint64_t weight) {
    size_t at = traces->kept.count;
    while (at > 0 && (traces->keys.items[at - 1] > key ||
                      (traces->keys.items[at - 1] == key && traces->kept.items[at - 1].weight < weight)))
        at--;
    return at;
}

int jitscope_traces_offer(struct jitscope_traces *traces, struct jitscope_proftrace trace) {
    size_t max_count = traces->keeps_all ? SIZE_MAX : traces->max_count;
    if (!traces->keeps_all)
        trace.length = JITSCOPE_MIN(trace.length, traces->max_length);
    if (!trace.length)
        return 0;
    size_t size = trace.length * sizeof(uint64_t);
    /* MD5, because the choice must be the same in every release that merges a shard. */
    uint64_t key =
        traces->keeps_all ? traces->kept.count : jitscope_name_hashed(trace.name_hashes, size).hash;
    size_t at = position_of(traces, key, trace.weight);
    if (at >= max_count)
        return 0;
    size_t count = JITSCOPE_MIN(traces->kept.count + 1, max_count);
    if (JITSCOPE_ARRAY_RESERVE(&traces->kept, count) < 0 || JITSCOPE_ARRAY_RESERVE(&traces->keys, count) < 0)
        return -ENOMEM;
    void *copy = malloc(size);
    if (!copy)
        return -ENOMEM;
    trace.name_hashes = memcpy(copy, trace.name_hashes, size);
    if (count == traces->kept.count)
        free((void *)traces->kept.items[count - 1].name_hashes);
    for (size_t i = count - 1; i > at; i--) {
        traces->kept.items[i] = traces->kept.items[i - 1];
        traces->keys.items[i] = traces->keys.items[i - 1];
    }
    traces->kept.items[at] = trace;
    traces->keys.items[at] = key;
    traces->kept.count = traces->keys.count = count;
    return 0;
}
