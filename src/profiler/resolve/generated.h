/* Generated code that the resolver needs to know of: JITs' objects, and functions that came with unwind data.
 *
 * The recorder's thread makes these, and after that only the resolver's thread uses them.
 */
#ifndef JITSCOPE_PROFILER_RESOLVE_GENERATED_H
#define JITSCOPE_PROFILER_RESOLVE_GENERATED_H

#include "object/frame_rule.h"
#include "object/interval.h"
#include "profiler/symbols/binary.h"

struct jitscope_generated {
    unsigned references;
    bool was_found; /* by address, so that a set may have it cached */
    uint64_t id;    /* in the recording */
    enum jitscope_route route;
    uint64_t distance; /* how far it has moved from where its unwind data says it is */

    struct jitscope_binary *object; /* NULL for a function */
    void *eh_frame;                 /* a function's, or NULL if it only takes the place of others */
    size_t eh_frame_size;
    uint64_t eh_frame_address;

    size_t range_count;
    struct jitscope_generated_range {
        struct jitscope_interval span;
        struct jitscope_generated *owner;
    } ranges[];
};

/* Has one reference, and ranges whose spans the caller sets. */
struct jitscope_generated *jitscope_generated_create(uint64_t id, enum jitscope_route route,
                                                     size_t range_count);
void jitscope_generated_release(struct jitscope_generated *code);

/* Copies the function's unwind data. */
struct jitscope_generated *jitscope_generated_from_code(uint64_t id, enum jitscope_route route,
                                                        const struct jitscope_code *code);

/* The same function at the starts of `place`'s ranges; NULL if its ranges did not move together. */
struct jitscope_generated *jitscope_generated_moved(const struct jitscope_generated *code,
                                                    const struct jitscope_generated *place);

bool jitscope_generated_rule(const struct jitscope_generated *code, uint16_t machine, uint64_t address,
                             struct jitscope_frame_rule *rule_out);

#endif
