/* merge --supplement-instr-with-sample. A training run may miss what production runs hot, and the compiler
 * would then optimise that code for size. This warms up the functions that are cold in the instrumented
 * profile but not in the samples. */
#ifndef JITSCOPE_CLI_PROFDATA_SAMPLE_SUPPLEMENT_H
#define JITSCOPE_CLI_PROFDATA_SAMPLE_SUPPLEMENT_H

#include "cli/profdata/sample/loading.h"
#include "pgo/profile/profile.h"

struct jitscope_supplement {
    const char *path; /* NULL if there is none */
    double most_zeros;
    uint64_t least_counters, cold_count;
};

// clang-format off
#define JITSCOPE_SUPPLEMENT_DEFAULTS {.most_zeros = 0.7, .least_counters = 10}

#define JITSCOPE_SUPPLEMENT_OPTIONS(supplement) \
    {.heading = "Correcting an instrumented profile with samples"}, \
    {"supplement-instr-with-sample", JITSCOPE_FILE, "warm up the cold functions that are warm in this profile", \
     .text = &(supplement).path}, \
    {"instr-prof-cold-threshold", "N", "a function is cold if no count is above this", \
     .whole = &(supplement).cold_count}, \
    {"suppl-min-size-threshold", "N", "leave alone those with fewer counters; 10", \
     .whole = &(supplement).least_counters}, \
    {"zero-counter-threshold", "SHARE", "if more counters are 0, mark it as warm and do not scale them; 0.7", \
     .real = &(supplement).most_zeros}
// clang-format on

/* Changes the profile's snapshot, so nothing may be added afterwards. Returns 0, or an exit status after a
 * message. */
int jitscope_supplement_apply(const struct jitscope_supplement *supplement,
                              struct jitscope_sample_loader *loader, struct jitscope_profile *profile);

#endif
