/* What follows a recording: its summary, the checksums of its source files, and its page.
 *
 * All three read the whole file, which may take more memory than there is. So they run in a child process,
 * and nothing that befalls them changes the command's exit status. */
#ifndef JITSCOPE_CLI_RECORD_PRESENTATION_H
#define JITSCOPE_CLI_RECORD_PRESENTATION_H

#include <stdbool.h>

struct jitscope_presentation {
    int fd;            /* of the recording */
    const char *place; /* its path, for the user */
    struct jitscope_runtimes *runtimes;
    bool is_whole; /* or else nothing is appended */
    bool quiet;
    bool open_page;
};

/* Waits for it, and says so if it fails. There must be no other thread. */
void jitscope_presentation_give(const struct jitscope_presentation *presentation);

#endif
