/* gcov's files of counts, as `clang --coverage` has them written: for each function an identity and the
 * counts of its arcs, and then the number of runs. Words have 32 bits, in this machine's byte order. */
#ifndef JITSCOPE_FORMAT_PGO_GCDA_H
#define JITSCOPE_FORMAT_PGO_GCDA_H

#include "base/buffer.h"

/* Zero it to start, and free its `bytes`, whose `failed` tells of a lack of memory. */
struct jitscope_gcda {
    struct jitscope_buffer bytes;
    unsigned release; /* of GCC, times ten, whose layout is followed */
};

void jitscope_gcda_start(struct jitscope_gcda *file, uint32_t version, uint32_t stamp);
void jitscope_gcda_add_function(struct jitscope_gcda *file, uint32_t id, uint32_t checksum,
                                uint32_t graph_checksum);
void jitscope_gcda_add_arcs(struct jitscope_gcda *file, const uint64_t *counts, uint32_t count);
void jitscope_gcda_add_summary(struct jitscope_gcda *file);
void jitscope_gcda_finish(struct jitscope_gcda *file);

/* Adds the counts and runs of an older file to a finished one. Returns false, with nothing changed, unless
 * the two differ in no other way. */
bool jitscope_gcda_merge(struct jitscope_gcda *file, const void *old, size_t size, bool is_new_run);

#endif
