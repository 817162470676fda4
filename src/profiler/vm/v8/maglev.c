#include "profiler/vm/v8/maglev.h"

#include "base/must.h"
#include "base/reader.h"
#include "base/table.h"
#include "profiler/vm/v8/x86_64.h"

enum { STREAM_RELOCATIONS = 16, SAFEPOINT_HEADER = 16, MAX_SAFEPOINTS = 64 * 1024 };

/* A relocation is a byte of a tag and an advance, or else of LONG_TAG and a mode, followed by the advance. */
enum { TAG_BITS = 2, LONG_TAG = 3, SHORT_ADVANCE_BITS = 6 };

/* Modes, counted from the first of an exit's. */
enum { FIRST_WITH_NUMBER = -2, SCRIPT_OFFSET = 0, INLINING = 1, REASON = 2, LONG_ADVANCE = 5 };

struct search {
    struct jitscope_v8_positions exits;
    struct jitscope_v8_points points;
    struct jitscope_table exit_numbers; /* from 1, by offset */
};

static void reverse(struct jitscope_buffer *bytes) {
    for (size_t low = 0, high = bytes->size; low + 1 < high; low++) {
        uint8_t byte = bytes->data[low];
        bytes->data[low] = bytes->data[--high];
        bytes->data[high] = byte;
    }
}

static void read_exits(struct search *search, struct jitscope_reader reader, int first_mode) {
    struct jitscope_v8_position exit = {0};
    while (jitscope_reader_left(&reader)) {
        uint8_t byte = jitscope_reader_u8(&reader);
        int mode = (byte >> TAG_BITS) - first_mode;
        if ((byte & LONG_TAG) != LONG_TAG) {
            exit.offset += byte >> TAG_BITS;
        } else if (mode == LONG_ADVANCE) {
            exit.offset += (uint32_t)jitscope_reader_uleb(&reader) << SHORT_ADVANCE_BITS;
        } else {
            exit.offset += jitscope_reader_u8(&reader);
            uint32_t number = mode == REASON              ? jitscope_reader_u8(&reader)
                              : mode >= FIRST_WITH_NUMBER ? jitscope_reader_u32(&reader)
                                                          : 0;
            if (mode == SCRIPT_OFFSET)
                exit.in_script = (int32_t)number;
            exit.inlining = number + 1;
            if (mode == INLINING && exit.in_script >= 0 && !reader.failed) {
                JITSCOPE_MUST_APPEND(&search->exits, exit);
                jitscope_must_succeed(
                    jitscope_table_put(&search->exit_numbers, exit.offset, search->exits.count));
            }
        }
    }
}

static void add_if_exit(struct search *search, uint32_t offset, uint64_t exit_offset) {
    uint64_t number = jitscope_table_get(&search->exit_numbers, exit_offset);
    if (number)
        jitscope_v8_points_add(&search->points, offset, search->exits.items[number - 1]);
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

struct jitscope_v8_positions jitscope_v8_maglev_positions(struct jitscope_v8_heap *heap,
                                                          const struct jitscope_v8_code *code,
                                                          const struct jitscope_buffer *bytes,
                                                          const struct jitscope_v8_function *functions,
                                                          size_t function_count) {
    struct search search = {.points.checks_at_loop_end = true};
    struct jitscope_buffer relocations = {0};
    jitscope_v8_heap_copy_array(
        heap, jitscope_vm_read_u64(heap->memory, code->start - heap->at.instructions + STREAM_RELOCATIONS),
        &relocations);
    reverse(&relocations);
    read_exits(&search, jitscope_reader_over(relocations.data, relocations.size), heap->at.first_exit_mode);
    add_calls(&search, heap, code);
    jitscope_v8_x86_scan_jumps(bytes, &search.points);
    for (size_t i = 0; i < search.points.jumps.count; i++)
        add_if_exit(&search, search.points.jumps.items[i].end - 1, search.points.jumps.items[i].target);
    jitscope_buffer_free(&relocations);
    jitscope_table_free(&search.exit_numbers);
    free(search.exits.items);
    return jitscope_v8_points_spread(&search.points, functions, function_count);
}
