/* What a perf.data says about its run, apart from the records. */
#ifndef JITSCOPE_FORMAT_PROFILER_PERF_FEATURES_H
#define JITSCOPE_FORMAT_PROFILER_PERF_FEATURES_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"
#include "base/strings.h"

struct jitscope_perf_build_id {
    uint8_t bytes[20];
    size_t size; /* 0 if it is unknown */
};

/* Zero it to start. Texts are NULL if the file lacks them. */
struct jitscope_perf_features {
    const char *machine;
    const char *kernel_release;
    const char *command; /* that perf ran, or perf's own */
    JITSCOPE_ARRAY(const char *) event_names;
    struct jitscope_table tracepoint_names; /* by id */
    bool kernel_is_vmlinux;                 /* perf found the kernel's own file */
    bool has_hardware_trace;
    bool is_part_of_folder;
    uint64_t wall_time; /* at `clock_time`; 0 if unknown */
    uint64_t clock_time;
    struct jitscope_table build_ids; /* by the address of a path in `texts` */
    struct jitscope_strings texts;
    struct jitscope_arena arena;
    bool lacked_memory; /* so some of the above is missing */
};

void jitscope_perf_features_free(struct jitscope_perf_features *features);

/* A copy that lasts as long as the features; "" if there is no memory for it. */
const char *jitscope_perf_features_keep(struct jitscope_perf_features *features, const char *text);

/* Takes one feature's section. What is damaged is left unknown. */
void jitscope_perf_features_read(struct jitscope_perf_features *features, uint64_t number,
                                 struct jitscope_reader section);

/* Takes what perf copied from tracefs. */
void jitscope_perf_features_read_tracepoints(struct jitscope_perf_features *features,
                                             struct jitscope_reader data);

/* Takes whole build-id records. */
void jitscope_perf_features_read_build_ids(struct jitscope_perf_features *features,
                                           struct jitscope_reader records);

struct jitscope_perf_build_id jitscope_perf_features_build_id(const struct jitscope_perf_features *features,
                                                              const char *path);

#endif
