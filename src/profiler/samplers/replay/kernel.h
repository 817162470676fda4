/* The kernel's image, modules and generated code, under the names that perf gives them. */
#ifndef JITSCOPE_PROFILER_SAMPLERS_REPLAY_KERNEL_H
#define JITSCOPE_PROFILER_SAMPLERS_REPLAY_KERNEL_H

#include "base/strings.h"
#include "format/profiler/perf/record.h"

struct jitscope_kernel_range {
    uint64_t first;
    uint64_t last;
    const char *module; /* NULL for no range */
};

/* Set `image_name`, and zero the rest. */
struct jitscope_kernel {
    const char *image_name;
    struct jitscope_kernel_range image; /* which an old perf stretches over the modules */
    void *others;                       /* a tsearch tree of disjoint ranges */
    struct jitscope_strings names;
};

void jitscope_kernel_free(struct jitscope_kernel *kernel);

/* Takes a record of a kernel mapping or symbol. Its name is borrowed for the kernel's life. */
void jitscope_kernel_take(struct jitscope_kernel *kernel, const struct jitscope_perf_record *record);

/* NULL if nothing is known to be at the address. */
const char *jitscope_kernel_module_at(const struct jitscope_kernel *kernel, uint64_t address);

#endif
