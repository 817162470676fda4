/* The events about methods in a nettrace stream, version 4, which is what .NET's EventPipe sends.
 *
 * The stream is a run of objects. Those that matter are blocks of events, and blocks of metadata, which give
 * each kind of event a number. See NetTraceFormat_v5.md in microsoft/perfview. */
#ifndef JITSCOPE_FORMAT_PROFILER_NETTRACE_H
#define JITSCOPE_FORMAT_PROFILER_NETTRACE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"

enum { JITSCOPE_NETTRACE_MOST_KINDS = 1024 };

enum jitscope_nettrace_kind {
    JITSCOPE_NETTRACE_OTHER,
    JITSCOPE_NETTRACE_LOAD,
    JITSCOPE_NETTRACE_UNLOAD,
    JITSCOPE_NETTRACE_PRESENT, /* from a rundown, which lists all methods when a session ends */
};

struct jitscope_nettrace_method {
    enum jitscope_nettrace_kind kind;
    uint64_t time; /* on Linux, nanoseconds of the process's monotonic clock */
    uint64_t address;
    uint32_t size;
    bool is_dynamic;     /* made at run time, so it may be freed */
    bool is_precompiled; /* part of an assembly's file */
    unsigned tier;       /* in the runtime's numbering */
    const char *type, *name, *signature;
};

/* Set the first two members, and zero the rest. */
struct jitscope_nettrace {
    void (*take)(void *context, const struct jitscope_nettrace_method *method);
    void *context;

    uint64_t offset;                             /* of the next object */
    uint8_t kinds[JITSCOPE_NETTRACE_MOST_KINDS]; /* by the number that metadata gave */
    struct jitscope_buffer texts;
};

void jitscope_nettrace_free(struct jitscope_nettrace *trace);

/* Takes all whole objects from `bytes`, which go on where the last call stopped. Returns 0 or -EINVAL. */
int jitscope_nettrace_read(struct jitscope_nettrace *trace, struct jitscope_reader *bytes,
                           struct jitscope_error *error);

#endif
