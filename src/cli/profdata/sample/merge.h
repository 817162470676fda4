/* merge --sample. */
#ifndef JITSCOPE_CLI_PROFDATA_SAMPLE_MERGE_H
#define JITSCOPE_CLI_PROFDATA_SAMPLE_MERGE_H

#include "cli/profdata/name_filter.h"
#include "cli/profdata/remapping.h"
#include "cli/profdata/sample/loading.h"
#include "cli/profdata/sample/output.h"
#include "cli/profdata/skipping.h"
#include "format/pgo/profsummary.h"
#include "pgo/sample/reshape.h"

enum jitscope_sample_layout { JITSCOPE_SAMPLE_NEST, JITSCOPE_SAMPLE_FLATTEN };

struct jitscope_sample_merge {
    struct jitscope_sample_loader loader;
    struct jitscope_sample_output output;
    const char *symbol_list;
    bool drop_symbols, has_layout, copy_to_base, has_cold_count;
    enum jitscope_sample_layout layout;
    struct jitscope_sample_trimming trimming;
    uint64_t cold_cutoff;
};

// clang-format off
#define JITSCOPE_SAMPLE_MERGE_DEFAULTS {.trimming.kept_frames = 1, .cold_cutoff = JITSCOPE_PROFSUMMARY_COLD}

#define JITSCOPE_SAMPLE_MERGE_OPTIONS(job) \
    JITSCOPE_SAMPLE_LOADER_OPTIONS((job).loader), \
    JITSCOPE_SAMPLE_OUTPUT_OPTIONS((job).output), \
    {"prof-sym-list", JITSCOPE_FILE, "add these symbols of the program, one on each line", \
     .text = &(job).symbol_list}, \
    {"drop-profile-symbol-list", NULL, "leave out the symbols that the inputs have", .on = &(job).drop_symbols}, \
    {"convert-sample-profile-layout", NULL, "make contexts inlinees, or give each function one entry", \
     JITSCOPE_CHOICES("nest", "flat"), .choice = &(job).layout, .given = &(job).has_layout}, \
    {"generate-merged-base-profiles", NULL, "with nest, add each context to its function's own entry too", \
     .on = &(job).copy_to_base}, \
    {"sample-merge-cold-context", NULL, "add up the cold contexts of each function", \
     .on = &(job).trimming.merge}, \
    {"sample-frame-depth-for-cold-context", "N", "but keep this many of their frames; 1", \
     .whole = &(job).trimming.kept_frames, .least = 1}, \
    {"sample-trim-cold-context", NULL, "leave out cold contexts", .on = &(job).trimming.drop}, \
    {"profile-summary-cutoff-cold", "N", "what is outside this share of the samples, per million, is cold", \
     .whole = &(job).cold_cutoff, .most = JITSCOPE_PROFSUMMARY_COLD}, \
    {"profile-summary-cold-count", "N", "or what has fewer samples than this", \
     .whole = &(job).trimming.cold_below, .given = &(job).has_cold_count}
// clang-format on

/* Whether the options leave all that an input has in the sum. */
bool jitscope_sample_merge_keeps_all(const struct jitscope_sample_merge *merge);

/* Adds up the files and writes the sum. Returns the exit status. */
int jitscope_sample_merge_run(struct jitscope_sample_merge *merge, const struct jitscope_input_list *list,
                              struct jitscope_skipping *skipping, const struct jitscope_remapping *remapping,
                              const struct jitscope_name_filter *filter);

#endif
