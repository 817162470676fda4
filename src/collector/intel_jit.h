/* The collector's side of Intel's JIT Profiling API. The layouts are those of ittapi's jitprofiling.h. */
#ifndef JITSCOPE_COLLECTOR_INTEL_JIT_H
#define JITSCOPE_COLLECTOR_INTEL_JIT_H

#include "collector/methods.h"

enum jitscope_intel_event {
    JITSCOPE_INTEL_SHUTDOWN = 2,
    JITSCOPE_INTEL_LOAD = 13,
    JITSCOPE_INTEL_UNLOAD = 14, /* LLVM passes the id alone */
    JITSCOPE_INTEL_UPDATE = 15,
    JITSCOPE_INTEL_INLINE_LOAD = 16,
    JITSCOPE_INTEL_UPDATE_V2 = 17,
    JITSCOPE_INTEL_LOAD_V2 = 21,
    JITSCOPE_INTEL_LOAD_V3 = 22,
};

struct jitscope_intel_line {
    uint32_t end; /* the offset at which the line's code ends */
    uint32_t line;
};

/* How every load starts. */
struct jitscope_intel_method {
    uint32_t id;
    uint32_t parent_id; /* padding, unless the method is inlined */
    const char *name;
    const void *address;
    uint32_t size;
    uint32_t line_count;
    const struct jitscope_intel_line *lines;
};

struct jitscope_intel_load {
    struct jitscope_intel_method method;
    uint32_t obsolete_class_id;
    const char *class_name;
    const char *file;
};

/* An inlined method ends before `module`. Version 3 goes on with a word size, which we have no use for. */
struct jitscope_intel_load_v2 {
    struct jitscope_intel_method method;
    const char *class_name;
    const char *file;
    const char *module;
};

/* Acts on one event. Each `client` has method ids of its own. Returns 0 or a negative errno. */
int jitscope_intel_notify(struct jitscope_methods *methods, uint32_t client, unsigned event,
                          const void *data);

/* The two names that a client looks for. Both return 1 for yes. */
unsigned Initialize(void);
unsigned NotifyEvent(unsigned event, void *data);

#endif
