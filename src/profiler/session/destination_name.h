/* Finds a recording's file its name, without costing any other file its contents. Runs that do so at the same
 * moment need no common lock: a name is only ever taken while free, and a run locks the file that has it. */
#ifndef JITSCOPE_PROFILER_SESSION_DESTINATION_NAME_H
#define JITSCOPE_PROFILER_SESSION_DESTINATION_NAME_H

#include <stdbool.h>
#include <stdint.h>

#define JITSCOPE_OLD_SUFFIX ".old"

/* What became of the file that had the name. Zeroed if there was none. */
struct jitscope_predecessor {
    char *path; /* NAME.old, or NAME.old.2 and so on if that would cost anything but an older recording */
    char *older_path; /* where that older recording waits until the run has started, or NULL */
    bool is_recording;
};

/* Moves a file out of the way, unless a run that wanted its name was still going at `since`, a time in
   nanoseconds since 1970. */
struct jitscope_predecessor jitscope_predecessor_move_aside(const char *path, uint64_t since);

/* Puts all back where it was, and frees the predecessor. */
void jitscope_predecessor_restore(struct jitscope_predecessor *predecessor, const char *path);

/* Removes the older recording, and frees the predecessor. */
void jitscope_predecessor_dismiss(struct jitscope_predecessor *predecessor);

/* Renames a file to `path` or, if that is taken, to the first free one of NAME.2.rec, NAME.3.rec and so on.
   Returns the new name, to be freed; or NULL with errno set. */
char *jitscope_destination_name_take(const char *file, const char *path);

#endif
