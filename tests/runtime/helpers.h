/* What the runtime's unit tests share. */
#ifndef JITSCOPE_TESTS_RUNTIME_HELPERS_H
#define JITSCOPE_TESTS_RUNTIME_HELPERS_H

#include <jitscope/runtime.h>

#include "support/unit.h"

enum { MAX_READ = 1024 };

struct reading {
    struct jitscope_rt_summary summary;
    struct jitscope_rt_value values[MAX_READ];
};

static inline struct jitscope_rt *make_runtime(uint64_t flags) {
    struct jitscope_rt *runtime;
    struct jitscope_rt_options options = {.struct_size = sizeof options, .flags = flags};
    assert_int_equal(jitscope_rt_create(&options, &runtime), 0);
    return runtime;
}

/* Two counters, and two sites of each kind. */
static inline struct jitscope_rt_layout usual_layout(const char *name) {
    return (struct jitscope_rt_layout){.struct_size = sizeof(struct jitscope_rt_layout),
                                       .name = name,
                                       .hash = 1,
                                       .counter_count = 2,
                                       .site_counts = {2, 2, 2}};
}

static inline struct jitscope_rt_function *add_function(struct jitscope_rt *runtime, const char *name) {
    struct jitscope_rt_function *function;
    struct jitscope_rt_layout layout = usual_layout(name);
    assert_int_equal(jitscope_rt_function_register(runtime, &layout, &function), 0);
    return function;
}

static inline struct jitscope_rt_site *add_call_site(struct jitscope_rt *runtime, const char *name) {
    return jitscope_rt_function_site(add_function(runtime, name), JITSCOPE_RT_CALL_TARGET, 0);
}

static inline void record_times(struct jitscope_rt_site *site, uint64_t value, uint64_t times) {
    while (times--)
        jitscope_rt_site_record(site, value);
}

/* The result lasts until the next call. */
static inline const struct reading *read_site(const struct jitscope_rt_site *site) {
    static struct reading reading;
    assert_int_equal(jitscope_rt_site_read(site, reading.values, MAX_READ, &reading.summary), 0);
    return &reading;
}

static inline uint64_t count_of(const struct reading *reading, uint64_t value) {
    for (size_t i = 0; i < reading->summary.value_count; i++)
        if (reading->values[i].value == value)
            return reading->values[i].count;
    return 0;
}

#endif
