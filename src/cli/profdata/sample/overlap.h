/* overlap --sample, in llvm-profdata's layout. */
#ifndef JITSCOPE_CLI_PROFDATA_SAMPLE_OVERLAP_H
#define JITSCOPE_CLI_PROFDATA_SAMPLE_OVERLAP_H

#include "cli/profdata/sample/loading.h"

/* The last three each choose functions to be listed. */
struct jitscope_sample_overlap {
    const char *const *paths; /* of the base and the test profile */
    const char *filter;
    uint64_t value_cutoff;
    uint64_t similarity_cutoff; /* per million */
};

/* Returns the exit status. */
int jitscope_sample_overlap_run(const struct jitscope_sample_overlap *overlap,
                                struct jitscope_sample_loader *loader, const char *output);

#endif
