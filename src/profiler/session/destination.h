/* Where a recording goes. The recorder writes to memory, and the file follows a moment behind, so that
 * whatever the profiled program does to the file or its folder, the recording can be written again. */
#ifndef JITSCOPE_PROFILER_SESSION_DESTINATION_H
#define JITSCOPE_PROFILER_SESSION_DESTINATION_H

#include <sys/types.h>

#include "base/error.h"
#include "profiler/session/destination_name.h"

struct jitscope_recording_file {
    int fd;     /* locked, to tell other runs that it is in use */
    char *path; /* absolute; NULL if there is no file yet */
    off_t size;
};

struct jitscope_destination {
    int fd;          /* for the recorder */
    off_t forgotten; /* the start of a long recording is in the file alone */
    char *wanted_path;
    struct jitscope_recording_file file;
    bool is_sheltered; /* the file is in the temporary folder, out of the program's way */
    int failure;       /* the negative errno of a failed write, after which the file grows no more */
    struct jitscope_predecessor predecessor;
};

/* Refuses a place that cannot be written, and a profile, perf.data or program. Changes nothing yet. */
int jitscope_destination_open(const char *path, struct jitscope_error *error,
                              struct jitscope_destination *destination_out);
void jitscope_destination_close(struct jitscope_destination *destination);

/* Makes the file, under a numbered name if another run has had the wanted one since `since`, in nanoseconds
   since 1970. Returns 0, or a negative errno with nothing changed. */
int jitscope_destination_publish(struct jitscope_destination *destination, uint64_t since);

/* Undoes that, for a command that did not start. */
void jitscope_destination_withdraw(struct jitscope_destination *destination);

/* Adds to the file what is new. If the file was removed or overwritten, shelters the recording and returns
   true. */
bool jitscope_destination_update(struct jitscope_destination *destination);

/* The last update, which brings a sheltered recording back if it can. Returns 0, or a negative errno if no
   file holds all of the recording. */
int jitscope_destination_finish(struct jitscope_destination *destination);

#endif
