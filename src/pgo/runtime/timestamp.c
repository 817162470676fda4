#include <jitscope/runtime.h>

/* Process-wide, because a trace orders all functions. */
static uint64_t last_timestamp;

void jitscope_rt_timestamp_set(void *counters) {
    uint64_t *timestamp = counters;
    uint64_t old = __atomic_load_n(timestamp, __ATOMIC_RELAXED);
    if (old == 0 || old == UINT64_MAX)
        __atomic_compare_exchange_n(timestamp, &old, __atomic_add_fetch(&last_timestamp, 1, __ATOMIC_RELAXED),
                                    0, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}
