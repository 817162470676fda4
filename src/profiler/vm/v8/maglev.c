#include "profiler/vm/v8/maglev.h"

#include "base/must.h"
#include "base/reader.h"
#include "base/table.h"
#include "profiler/vm/v8/x86_64.h"

enum { SAFEPOINT_HEADER = 16, MAX_SAFEPOINTS = 64 * 1024 };

struct search {
    const struct jitscope_v8_positions *exits;
    struct jitscope_v8_points points;
    struct jitscope_table exit_numbers; /* from 1, by offset */
};

static void add_if_exit(struct search *search, uint32_t offset, uint64_t exit_offset) {
    uint64_t number = jitscope_table_get(&search->exit_numbers, exit_offset);
    if (number)
        jitscope_v8_points_add(&search->points, offset, search->exits->items[number - 1]);
}

static uint32_t read_number(struct jitscope_reader *reader, unsigned size) {
    uint32_t number = 0;
    jitscope_reader_copy(reader, &number, JITSCOPE_MIN(size, sizeof number));
    return number;
}

/* The table of safepoints follows the instructions, and gives the exit for each return address. */
static void add_calls(struct search *search, struct jitscope_v8_heap *heap,
                      const struct jitscope_v8_code *code) {
    uint64_t start = code->start + code->size;
    struct {
        uint32_t count, sizes;
    } header;
    if (!jitscope_vm_read(heap->memory, start + heap->at.safepoint_count, &header, sizeof header) ||
        header.count > MAX_SAFEPOINTS || !(header.sizes & 1))
        return;
    unsigned registers_size = header.sizes >> 1 & 7, offset_size = header.sizes >> 4 & 7,
             index_size = header.sizes >> 7 & 7;
    struct jitscope_buffer table = {0};
    jitscope_v8_heap_copy(heap, start + SAFEPOINT_HEADER,
                          header.count * (2 * offset_size + index_size + 1 + registers_size), &table);
    for (struct jitscope_reader reader = jitscope_reader_over(table.data, table.size);
         jitscope_reader_left(&reader);) {
        uint32_t return_offset = read_number(&reader, offset_size);
        jitscope_reader_bytes(&reader, index_size);
        uint32_t exit_plus_one = read_number(&reader, offset_size);
        jitscope_reader_bytes(&reader, 1 + registers_size);
        if (return_offset - 1 < code->size)
            add_if_exit(search, return_offset - 1, exit_plus_one - 1);
    }
    jitscope_buffer_free(&table);
}

struct jitscope_v8_positions
jitscope_v8_maglev_positions(struct jitscope_v8_heap *heap, const struct jitscope_v8_code *code,
                             const struct jitscope_buffer *bytes, const struct jitscope_v8_positions *exits,
                             const struct jitscope_v8_function *functions, size_t function_count) {
    struct search search = {.exits = exits, .points.checks_at_loop_end = true};
    for (size_t i = 0; i < exits->count; i++)
        if (exits->items[i].in_script >= 0)
            jitscope_must_succeed(jitscope_table_put(&search.exit_numbers, exits->items[i].offset, i + 1));
    add_calls(&search, heap, code);
    jitscope_v8_x86_scan_jumps(bytes, &search.points);
    for (size_t i = 0; i < search.points.jumps.count; i++)
        add_if_exit(&search, search.points.jumps.items[i].end - 1, search.points.jumps.items[i].target);
    jitscope_table_free(&search.exit_numbers);
    return jitscope_v8_points_spread(&search.points, functions, function_count);
}
