/* What the recording's writer and its reader both speak of. */
#ifndef JITSCOPE_PROFILER_MODEL_TERMS_H
#define JITSCOPE_PROFILER_MODEL_TERMS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* For an index that points at nothing. */
#define JITSCOPE_NONE UINT32_MAX

/* The most frames that one stack keeps. */
enum { JITSCOPE_MAX_STACK_DEPTH = 8192 };

/* How a description reached the recorder. The numbers are stored. */
enum jitscope_route {
    JITSCOPE_ROUTE_BINARY = 0, /* a mapped file */
    JITSCOPE_ROUTE_PERF_MAP = 1,
    JITSCOPE_ROUTE_JITDUMP = 2,
    JITSCOPE_ROUTE_LIBRARY = 3, /* libjitscope, or a collector built on it */
    JITSCOPE_ROUTE_GDB = 4,
    JITSCOPE_ROUTE_MEMORY = 5, /* a VM's own structures, read from its process */
    JITSCOPE_ROUTE_EVENTPIPE = 6,
    JITSCOPE_ROUTE_COUNT
};

/* Whether samples reach such code by its address. Otherwise they refer to it by id. */
static inline bool jitscope_route_has_places(enum jitscope_route route) {
    return route != JITSCOPE_ROUTE_BINARY && route != JITSCOPE_ROUTE_MEMORY;
}

static inline const char *jitscope_route_name(enum jitscope_route route) {
    static const char *const names[] = {"binary",        "perf map",  "jitdump",  "libjitscope",
                                        "GDB interface", "VM memory", "EventPipe"};
    return names[route];
}

/* Where and when something happened. */
struct jitscope_stamp {
    pid_t pid;
    enum jitscope_route route;
    uint64_t time;
    uint64_t uncertainty; /* it may have happened up to this much before `time` */
};

struct jitscope_recorded_section {
    const char *name;
    uint64_t address;
    uint64_t size;
    uint64_t file_offset;
    bool executable;
};

#endif
