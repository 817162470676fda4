#include "object/function_list.h"

#include <errno.h>

static int add_function(void *context, const struct jitscope_code *code) {
    struct jitscope_function_list *list = context;
    struct jitscope_buffer *unwind_data = &list->unwind_data;
    jitscope_elf_copy_unwind_data(list->image, code, unwind_data);

    struct jitscope_arena *arena = &list->arena;
    struct jitscope_range *ranges =
        jitscope_arena_copy(arena, code->ranges, code->range_count * sizeof *ranges);
    struct jitscope_code copy = *code;
    copy.ranges = ranges;
    copy.module = list->object->module;
    copy.tier = list->object->tier;
    copy.lines = jitscope_arena_copy(arena, code->lines, code->line_count * sizeof *code->lines);
    copy.inline_calls =
        jitscope_arena_copy(arena, code->inline_calls, code->inline_call_count * sizeof *code->inline_calls);
    if (unwind_data->size > 0) {
        copy.eh_frame = jitscope_arena_copy(arena, unwind_data->data, unwind_data->size);
        copy.eh_frame_size = unwind_data->size;
        copy.eh_frame_address = code->ranges[0].address;
    }
    if (!ranges || !copy.lines || !copy.inline_calls || unwind_data->failed ||
        (copy.eh_frame_size && !copy.eh_frame))
        return -ENOMEM;

    /* The code in memory has had its relocations applied, and the object's has not. */
    for (size_t i = 0; i < code->range_count; i++)
        ranges[i].bytes = NULL;
    struct jitscope_code *added = JITSCOPE_ARRAY_PUSH(&list->functions);
    if (!added)
        return -ENOMEM;
    *added = copy;
    return 0;
}

int jitscope_function_list_fill(struct jitscope_function_list *list, const struct jitscope_object *object,
                                const struct jitscope_placement *placement) {
    list->object = object;
    void *bytes = malloc(object->size);
    if (!bytes)
        return -ENOMEM;
    memcpy(bytes, object->bytes, object->size);
    int result = jitscope_elf_open_object(bytes, object->size, placement, NULL, &list->image);
    return result < 0 ? result : jitscope_elf_visit_functions(list->image, add_function, list);
}

void jitscope_function_list_free(struct jitscope_function_list *list) {
    free(list->functions.items);
    jitscope_elf_close(list->image);
    jitscope_arena_free(&list->arena);
    jitscope_buffer_free(&list->unwind_data);
}
