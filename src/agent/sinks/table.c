#include <string.h>
#include <strings.h>

#include "agent/sinks/sink.h"
#include "base/array.h"

/* In the order of their bits. */
static const char *const names[] = {"run", "attach", "perfmap", "jitdump", "gdb", "vtune", "oprofile"};

const char *jitscope_sink_name(uint32_t sink) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(names); i++)
        if (sink == 1U << i)
            return names[i];
    return NULL;
}

uint32_t jitscope_sink_by_name(const char *name, size_t length) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(names); i++)
        if (strlen(names[i]) == length && strncasecmp(names[i], name, length) == 0)
            return 1U << i;
    return 0;
}

/* CMake writes built_sinks.inc, with one line for each sink that is built. */
#define BUILT_SINK(name, bit) extern const struct jitscope_sink_type jitscope_##name##_sink;
#include "built_sinks.inc"
#undef BUILT_SINK

const struct jitscope_sink_type *jitscope_sink_type_of(uint32_t sink) {
    switch (sink) {
#define BUILT_SINK(name, bit)                                                                                \
    case bit:                                                                                                \
        return &jitscope_##name##_sink;
#include "built_sinks.inc"
    default:
        return NULL;
    }
}
