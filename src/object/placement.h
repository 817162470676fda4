/* Checks the headers of an object that a JIT handed over, and works out where its sections lie.
 *
 * This reads only headers and copies nothing, so it is cheap enough for every object. libelf is not used: it
 * shows a truncated file as one with fewer sections, and gives no cause.
 */
#ifndef JITSCOPE_OBJECT_PLACEMENT_H
#define JITSCOPE_OBJECT_PLACEMENT_H

#include <stdbool.h>

#include <jitscope/object.h>

#include "base/array.h"
#include "base/error.h"

/* Also the limit on what its compressed sections unpack to. */
#define JITSCOPE_MAX_OBJECT_SIZE ((size_t)1 << 30)

struct jitscope_placement {
    JITSCOPE_ARRAY(struct jitscope_image_section)
    sections; /* the loaded ones; names last only as long as the object's bytes */
    size_t header_count;
    size_t unloaded_eh_frame; /* its index, if there is one with no address */
    bool relocatable;
    uint64_t bias; /* how far a linked image was moved */
};

/* Fails as jitscope_object_load does. */
int jitscope_placement_init(struct jitscope_placement *placement, const struct jitscope_object *object,
                            struct jitscope_error *error);
void jitscope_placement_deinit(struct jitscope_placement *placement);

bool jitscope_placement_is_code(const struct jitscope_image_section *section);

#endif
