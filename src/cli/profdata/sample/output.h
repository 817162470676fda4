/* The file that merge --sample writes. */
#ifndef JITSCOPE_CLI_PROFDATA_SAMPLE_OUTPUT_H
#define JITSCOPE_CLI_PROFDATA_SAMPLE_OUTPUT_H

#include "pgo/sample/write.h"

struct jitscope_sample_output {
    const char *path;
    bool text;
    struct jitscope_sample_binary_options binary;
    uint64_t size_limit; /* 0 for none */
    bool replaces_input; /* and so must lose nothing, */
    bool replaces_names; /* not even by hashing them */
};

// clang-format off
#define JITSCOPE_SAMPLE_OUTPUT_OPTIONS(output) \
    {"compress-all-sections", NULL, "compress the output", .on = &(output).binary.compress}, \
    {"use-md5", NULL, "write the hashes of names in their place", .on = &(output).binary.hash_names}, \
    {"gen-partial-profile", NULL, "tell the compiler that functions with no samples need not be cold", \
     .on = &(output).binary.partial}, \
    {"split-layout", NULL, "set apart the functions that have no inlinees", .on = &(output).binary.split_layout}, \
    {"extbinary-write-vtable-type-prof", NULL, "keep the counts of vtables, which needs clang 22", \
     .on = &(output).binary.vtables}, \
    {"output-size-limit", "BYTES", "leave out the coldest functions until it fits", .whole = &(output).size_limit}
// clang-format on

/* Arranges the profile and writes it. Returns the exit status. */
int jitscope_sample_output_write(const struct jitscope_sample_output *output,
                                 struct jitscope_sample_profile *profile);

#endif
