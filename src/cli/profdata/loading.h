/* A profile as every subcommand sets it up: with its messages printed, and with the binaries and maps that
 * counter-only inputs need. */
#ifndef JITSCOPE_CLI_PROFDATA_LOADING_H
#define JITSCOPE_CLI_PROFDATA_LOADING_H

#include "base/file.h"
#include "cli/command/command.h"
#include "cli/profdata/common_options.h"
#include "cli/profdata/program_search.h"
#include "cli/profdata/remapping.h"
#include "pgo/profile/profile.h"

/* Zero it to start. */
struct jitscope_profdata_loader {
    jitscope_words debug_infos, binary_files, maps;
    struct jitscope_program_search search;
    JITSCOPE_ARRAY(struct jitscope_correlation) correlations;
};

#define JITSCOPE_FOR_MEMPROF "is for MemProf profiles; use llvm-profdata for those"

/* The rows of an option table that fill in a loader, and those that every subcommand accepts or refuses. */
// clang-format off
#define JITSCOPE_LOADER_OPTIONS(loader) \
    {"debug-info", JITSCOPE_FILE, "a program whose debug information names its counters", \
     .list = &(loader).debug_infos}, \
    {"binary-file", JITSCOPE_FILE, "a program built with -profile-correlate=binary", \
     .list = &(loader).binary_files}, \
    {"debug-file-directory", "DIRECTORY", "look for such programs in its .build-id folder", \
     .list = &(loader).search.folders}, \
    {"debuginfod", NULL, "and ask the servers in DEBUGINFOD_URLS for them", \
     .on = &(loader).search.asks_servers}, \
    {"correlate", "KIND", "how those were built: debug-info or binary", .text = &(loader).search.kind}, \
    {"map", JITSCOPE_FILE, "the map of libjitscope-rt's lightweight dumps", .list = &(loader).maps}, \
    {.name = "instr"}, \
    {"max-debug-info-correlation-warnings", .value = "N"}, \
    {"memory", .refusal = JITSCOPE_FOR_MEMPROF}, \
    {"profiled-binary", JITSCOPE_FILE, .refusal = JITSCOPE_FOR_MEMPROF}, \
    JITSCOPE_COMMON_OPTIONS
// clang-format on

/* Reads the binaries. Returns 0, or fails after a message. */
int jitscope_loader_open(struct jitscope_profdata_loader *loader);
void jitscope_loader_free(struct jitscope_profdata_loader *loader);

/* Returns an empty profile that must not outlive the loader, or NULL after a message. */
struct jitscope_profile *jitscope_loader_create(const struct jitscope_profdata_loader *loader);

/* The same, with one file added and its snapshot taken. It has all the file's traces, in their order. */
struct jitscope_profile *jitscope_loader_read(const struct jitscope_profdata_loader *loader,
                                              const char *path);

/* Adds a file, which may be "-". After a failure, the thread's last error is its message. */
int jitscope_loader_add(struct jitscope_profile *profile, const char *path, uint64_t weight);
const char *jitscope_loader_last_error(void);

/* As jitscope_input_open(), but "-" is standard input, and a file that shrinks is an error. */
int jitscope_loader_open_input(const char *path, struct jitscope_error *error,
                               struct jitscope_input *input_out);
void jitscope_loader_close_input(struct jitscope_input *input);

/* Prints an error and returns EXIT_FAILURE. */
int jitscope_loader_fail(const char *message);
void jitscope_loader_warn(const char *message);

/* Reads a --remapping-file, which may be "-". Returns 0, or fails after a message. */
int jitscope_loader_read_remapping(const char *path, struct jitscope_remapping *remapping);

/* Returns the plain or the context-sensitive records in the order of their file, as an array to be freed. */
const struct jitscope_profile_record **jitscope_loader_records(const struct jitscope_profile *profile,
                                                               bool context_sensitive, size_t *count_out);

/* Has `print` write to a file that replaces `path` once it is whole. Returns the exit status. */
int jitscope_loader_print(const char *path, void (*print)(const void *context, FILE *out),
                          const void *context);

#endif
