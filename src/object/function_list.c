#include "object/function_list.h"

#include <errno.h>
#include <setjmp.h>

#include "object/image_parts.h"

/* When libdw runs out of memory it calls a handler, with no argument, that must not return. */
static _Thread_local jmp_buf *way_out;

__attribute__((noreturn)) static void leave_libdw(void) {
    longjmp(*way_out, 1);
}

static int add_function(struct jitscope_function_list *list, const struct jitscope_code *code) {
    struct jitscope_buffer *unwind_data = &list->unwind_data;
    jitscope_frame_copy(unwind_data, &list->image->frame_entries.index, code->ranges, code->range_count,
                        code->ranges[0].address);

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

static int add_start(struct jitscope_function_list *list, struct jitscope_interval span) {
    struct jitscope_interval *added = JITSCOPE_ARRAY_PUSH(&list->starts);
    if (added)
        *added = span;
    return added ? 0 : -ENOMEM;
}

/* An object may have only symbols, or only DWARF. */
static int add_starts(struct jitscope_function_list *list) {
    struct jitscope_elf *image = list->image;
    int result = jitscope_elf_need(image, JITSCOPE_ELF_UNITS);
    for (size_t i = 0; result == 0 && i < image->symbols.list.count; i++)
        result = add_start(list, image->symbols.list.items[i].span);
    for (size_t i = 0; result == 0 && i < image->units.list.count; i++) {
        struct jitscope_unit *unit = &image->units.list.items[i];
        result = jitscope_units_index(&image->units, unit);
        for (size_t body = 0; result == 0 && body < unit->bodies.count; body++)
            result = add_start(list, unit->bodies.items[body].span);
    }
    JITSCOPE_ARRAY_SORT(&list->starts, jitscope_interval_compare);
    return result;
}

/* A function in several parts is taken at its first. */
static int add_functions(struct jitscope_function_list *list) {
    int result = add_starts(list);
    for (size_t i = 0; result == 0 && i < list->starts.count; i++) {
        if (i > 0 && list->starts.items[i].start == list->starts.items[i - 1].start)
            continue;
        uint64_t start = list->starts.items[i].start + list->image->bias;
        const struct jitscope_code *code;
        result = jitscope_elf_describe(list->image, start, &code);
        if (result == -ENOENT)
            result = 0;
        else if (result == 0 && code->name && code->ranges[0].address == start)
            result = add_function(list, code);
    }
    return result;
}

int jitscope_function_list_fill(struct jitscope_function_list *list, const struct jitscope_object *object,
                                const struct jitscope_placement *placement) {
    list->object = object;
    void *bytes = malloc(object->size);
    if (!bytes)
        return -ENOMEM;
    memcpy(bytes, object->bytes, object->size);
    int result = jitscope_elf_open_object(bytes, object->size, placement, NULL, &list->image);
    if (result < 0)
        return result;

    jmp_buf here;
    way_out = &here;
    list->image->on_no_memory = leave_libdw;
    if (setjmp(here) == 0)
        result = add_functions(list);
    else
        result = -ENOMEM;
    way_out = NULL;
    /* Elsewhere elfutils, short of memory, only finds nothing. Opening the image cleared errno. */
    return errno == ENOMEM ? -ENOMEM : result;
}

void jitscope_function_list_free(struct jitscope_function_list *list) {
    free(list->functions.items);
    free(list->starts.items);
    jitscope_elf_close(list->image);
    jitscope_arena_free(&list->arena);
    jitscope_buffer_free(&list->unwind_data);
}
