/* The binaries that the profiled processes map. Each is opened as soon as it is seen, on the recorder's
 * thread, since it may soon be deleted or its mount namespace gone; the resolver reads it later, if it has
 * samples. */
#ifndef JITSCOPE_RECORD_RESOLVE_BINARY_FILES_H
#define JITSCOPE_RECORD_RESOLVE_BINARY_FILES_H

#include "base/array.h"
#include "base/table.h"
#include "record/resolve/binary.h"
#include "record/source.h"

/* Zero it to start. */
struct jitscope_binary_files {
    struct jitscope_table by_identity;
    JITSCOPE_ARRAY(struct jitscope_binary_file *) files;
};

void jitscope_binary_files_free(struct jitscope_binary_files *files);

/* Gives NULL for memory that is no ELF file's. Fails, once, for a file that should be there and cannot be
 * read. */
int jitscope_binary_files_find(struct jitscope_binary_files *files, const struct jitscope_process *process,
                               const struct jitscope_mapping *mapping, struct jitscope_binary **binary_out);

#endif
