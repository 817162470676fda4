/* The side of merge, show and overlap that --sample chooses, starting with how they all read a file. */
#ifndef JITSCOPE_CLI_PROFDATA_SAMPLE_LOADING_H
#define JITSCOPE_CLI_PROFDATA_SAMPLE_LOADING_H

#include "base/error.h"
#include "cli/command/command.h"
#include "pgo/sample/profile.h"

/* Zero it to start, and free its names. */
struct jitscope_sample_loader {
    bool is_chosen, flow_sensitive;
    unsigned dropped_passes;
    struct jitscope_sample_names names;
    size_t troubles_told;
};

// clang-format off
#define JITSCOPE_SAMPLE_LOADER_OPTIONS(loader) \
    {.heading = "Sample profiles"}, \
    {"sample", NULL, "the profiles are of samples (AutoFDO), not of instrumentation", .on = &(loader).is_chosen}, \
    {"profile-isfs", NULL, "a text or plain binary one has flow-sensitive discriminators", \
     .on = &(loader).flow_sensitive}, \
    {"fs-discriminator-pass", NULL, "keep their bits up to this pass", \
     JITSCOPE_CHOICES("PassLast", "Pass3", "Pass2", "Pass1", "Base"), .choice = &(loader).dropped_passes}
// clang-format on

/* Reads a file, which may be "-". After a failure there is nothing to free, and the error names the file. */
int jitscope_sample_loader_read(struct jitscope_sample_loader *loader, const char *path,
                                struct jitscope_error *error, struct jitscope_sample_profile *profile_out);

/* The same for a file that is used alone. Returns 0, or an exit status after a message. */
int jitscope_sample_loader_read_alone(struct jitscope_sample_loader *loader, const char *path,
                                      struct jitscope_sample_profile *profile_out);

/* Warns of each function's troubles, which arose with the file `path`, and forgets them. */
void jitscope_sample_loader_tell_troubles(struct jitscope_sample_loader *loader,
                                          struct jitscope_sample_profile *profile, const char *path);

#endif
