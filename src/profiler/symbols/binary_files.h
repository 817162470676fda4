/* The binaries that the profiled processes map, and the way from an address to a function in one.
 *
 * Each file is opened here as soon as it is seen, on the recorder's thread, since it may soon be deleted or
 * its mount namespace gone; loaded_image.h reads it from the process if it already is. One that nothing maps
 * any more is closed a little later, unless it is run again.
 *
 * The rest is for the resolver's thread, since reading DWARF can take seconds. space.h finds the binary at an
 * address, and copied_text.h one that was copied to anonymous memory. binary.h reads it only if it has
 * samples, and writes each sampled function, with its machine_code.h and any shortfalls.h.
 */
#ifndef JITSCOPE_PROFILER_SYMBOLS_BINARY_FILES_H
#define JITSCOPE_PROFILER_SYMBOLS_BINARY_FILES_H

#include "base/array.h"
#include "base/table.h"
#include "profiler/process/process.h"
#include "profiler/symbols/binary.h"
#include "profiler/symbols/space.h"

/* Zero it to start. */
struct jitscope_binary_files {
    struct jitscope_table by_identity;
    JITSCOPE_ARRAY(struct jitscope_binary_file *) files;
    size_t descriptor_count;
    uint64_t last_serial;
    uint64_t swept_at;
    size_t count_when_swept;
};

void jitscope_binary_files_free(struct jitscope_binary_files *files);

/* The region for a mapping that was made at `time`. It holds a reference to its binary. */
struct jitscope_region jitscope_binary_files_region(struct jitscope_binary_files *files,
                                                    const struct jitscope_process *process,
                                                    const struct jitscope_mapping *mapping, uint64_t time);

/* Closes what is no longer needed, if it is time to look. */
void jitscope_binary_files_sweep(struct jitscope_binary_files *files, uint64_t time);

#endif
