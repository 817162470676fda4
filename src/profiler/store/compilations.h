/* Turns a catalog's codes into compilations, and groups those into functions. */
#ifndef JITSCOPE_PROFILER_STORE_COMPILATIONS_H
#define JITSCOPE_PROFILER_STORE_COMPILATIONS_H

#include "profiler/store/catalog.h"

/* Once all events are read: adds every compilation that a JIT made. */
void jitscope_compilations_add_generated(struct jitscope_catalog *catalog);

/* These two return an index in the recording, and add what is not there yet. */
uint32_t jitscope_compilations_find(struct jitscope_catalog *catalog, uint32_t code);
uint32_t jitscope_compilations_find_function(struct jitscope_catalog *catalog,
                                             struct jitscope_function function);

/* Call it when all functions have been added. */
void jitscope_compilations_mark_shared_lines(struct jitscope_recording *recording);

/* As `jitscope_compilations_find`, and makes room for its details, so that they will be read. */
uint32_t jitscope_compilations_find_detailed(struct jitscope_catalog *catalog, uint32_t code);

/* Whose a binary's code is. `path` is one of the recording's texts. */
enum jitscope_frame_owner jitscope_compilations_owner_of(struct jitscope_catalog *catalog, const char *path);

/* Namesakes defined in different places are different functions; but a description that lacks the file or the
   line does not make one. */
static inline bool jitscope_function_places_differ(const struct jitscope_function *a,
                                                   const struct jitscope_function *b) {
    return (*a->file && *b->file && a->file != b->file) || (a->line && b->line && a->line != b->line) ||
           (a->column && b->column && a->column != b->column);
}

#endif
