/* Generated code that the resolver needs to know of: JITs' objects, and functions that came with unwind data.
 *
 * The recorder's thread makes these, and after that only the resolver's thread uses them.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_GENERATED_H
#define JITSCOPE_PROFILER_RESOLVE_GENERATED_H

#include "object/frame_rule.h"
#include "profiler/symbols/binary.h"

struct jitscope_generated {
    uint64_t id; /* in the recording */
    struct jitscope_stamp stamp;
    char *name;                     /* NULL for an object */
    struct jitscope_binary *object; /* NULL for a function */
    void *eh_frame;                 /* a function's, or NULL if it only takes the place of others */
    size_t eh_frame_size;
    uint64_t eh_frame_address;
    size_t range_count;
    struct jitscope_range ranges[]; /* as first loaded, which is where the unwind data says they are */
};

/* The caller sets the ranges. */
struct jitscope_generated *jitscope_generated_create(uint64_t id, size_t range_count);
/* Takes a `struct jitscope_generated`. */
void jitscope_generated_destroy(void *code);

/* Copies the function's name and unwind data. */
struct jitscope_generated *jitscope_generated_from_code(uint64_t id, const struct jitscope_code *code);

#endif
