/* A body's description in the terms of its scripts' originals. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TRANSLATION_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_TRANSLATION_H

#include "profiler/resolve/source_maps/definitions.h"
#include "profiler/vm/body.h"

struct jitscope_translation {
    struct jitscope_vm_description description; /* it borrows from the given one, and from the scripts */

    struct jitscope_map_definition *definitions;
    struct jitscope_line *rows;
    struct jitscope_inline_call *calls;
    uint32_t *call_columns;
};

/* For one that has origins, each of whose scripts has been given its `mapped`. */
struct jitscope_translation jitscope_translation_make(const struct jitscope_vm_description *given);
void jitscope_translation_free(struct jitscope_translation *translation);

/* The original that a row of the given description is in, or NULL. */
const struct jitscope_original *
jitscope_translation_find_original(const struct jitscope_vm_description *given,
                                   const struct jitscope_line *row);

#endif
