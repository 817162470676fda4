/* A jitdump that is written through a shared mapping, and is well-formed at every instant.
 *
 * The file always ends in a close record that covers all the room set aside. New records go inside it, with a
 * new close record after them, and one store then turns the old close record into the first of them.
 */
#ifndef JITSCOPE_AGENT_SINKS_DUMP_FILE_H
#define JITSCOPE_AGENT_SINKS_DUMP_FILE_H

#include <limits.h>

#include "agent/sinks/host.h"
#include "format/profiler/jitdump.h"

struct jitscope_dump_file {
    char path[PATH_MAX];
    struct jitscope_held_file file;
    void *marker;    /* the executable mapping by which perf finds the file */
    uint8_t *window; /* maps the file from `window_start` to `size` */
    uint64_t window_start, size;
    uint64_t end; /* where the close record is */
};

/* Creates DIRECTORY/jitscope-XXXXXX/jit-PID.dump. */
int jitscope_dump_file_create(struct jitscope_dump_file *dump, const char *directory,
                              const struct jitscope_jitdump_stamp *stamp, struct jitscope_error *error);

/* Gives back the unused room, and closes the file. */
void jitscope_dump_file_finish(struct jitscope_dump_file *dump);

/* Closes the file without touching it, as the child of a fork must. */
void jitscope_dump_file_abandon(struct jitscope_dump_file *dump);

/* Adds one or more whole records, all or nothing. */
int jitscope_dump_file_append(struct jitscope_dump_file *dump, const struct jitscope_buffer *records);

#endif
