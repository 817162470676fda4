/* All the functions of an object, for listeners that do not take objects whole. Zero it to start. */
#ifndef JITSCOPE_OBJECT_FUNCTION_LIST_H
#define JITSCOPE_OBJECT_FUNCTION_LIST_H

#include "base/arena.h"
#include "base/buffer.h"
#include "object/image.h"
#include "object/interval.h"
#include "object/placement.h"

struct jitscope_function_list {
    JITSCOPE_ARRAY(struct jitscope_code) functions; /* their ranges have no `bytes` */
    struct jitscope_elf *image;                     /* owns their texts */
    const struct jitscope_object *object;
    JITSCOPE_ARRAY(struct jitscope_interval) starts;
    struct jitscope_arena arena;
    struct jitscope_buffer unwind_data;
};

/* Returns 0, -ENOEXEC or -ENOMEM. */
int jitscope_function_list_fill(struct jitscope_function_list *list, const struct jitscope_object *object,
                                const struct jitscope_placement *placement);
void jitscope_function_list_free(struct jitscope_function_list *list);

#endif
