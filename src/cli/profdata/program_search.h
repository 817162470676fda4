/* Finding the program that wrote a profile of counters alone, by the build id in that profile. */
#ifndef JITSCOPE_CLI_PROFDATA_PROGRAM_SEARCH_H
#define JITSCOPE_CLI_PROFDATA_PROGRAM_SEARCH_H

#include <pthread.h>

#include "base/strings.h"
#include "cli/command/command.h"
#include "pgo/profile/correlation_load.h"

struct jitscope_sought_program;

/* Zero it, and fill in what the user chose. */
struct jitscope_program_search {
    jitscope_words folders; /* each has a .build-id folder in it */
    bool asks_servers;
    const char *kind; /* the value of --correlate; NULL for no search */

    enum jitscope_correlation_source source;
    pthread_mutex_t lock; /* held during a download too, so that threads fetch a program once */
    struct jitscope_strings ids;
    JITSCOPE_ARRAY(struct jitscope_sought_program *) programs; /* one for each id */
};

/* Checks the options. Returns 0, or an exit status after a message. */
int jitscope_program_search_open(struct jitscope_program_search *search);
void jitscope_program_search_free(struct jitscope_program_search *search);

/* The `find` of a `struct jitscope_correlation_search`. */
int jitscope_program_search_find(void *context, const void *id, size_t size, struct jitscope_error *error,
                                 struct jitscope_correlation **program_out);

/* As jitscope_correlation_load(), with a warning if some of the program's debug data is missing. */
int jitscope_program_load(const char *path, enum jitscope_correlation_source source,
                          struct jitscope_error *error, struct jitscope_correlation *program_out);

#endif
