#include "profiler/vm/v8/exits.h"

#include "base/must.h"
#include "base/reader.h"
#include "profiler/vm/v8/x86_64.h"

enum { CODE_RELOCATIONS = 8, STREAM_RELOCATIONS = 16 };

/* A relocation is a byte of a tag and an advance, or else of LONG_TAG and a mode, followed by the advance. */
enum { TAG_BITS = 2, LONG_TAG = 3, SHORT_ADVANCE_BITS = 6 };

/* The modes that are followed by data, counted from the first of an exit's. */
enum { SCRIPT_OFFSET, INLINING, REASON, EXIT_ID, NODE_ID };

/* V8 writes them from the end. */
static void copy_relocations(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *object,
                             struct jitscope_buffer *bytes) {
    uint64_t stream = jitscope_v8_code_start(heap, object) - heap->at.instructions;
    bool are_in_code = heap->at.code_data != CODE_RELOCATIONS;
    jitscope_v8_heap_copy_array(heap,
                                are_in_code ? jitscope_v8_object_word(object, CODE_RELOCATIONS)
                                            : jitscope_vm_read_u64(heap->memory, stream + STREAM_RELOCATIONS),
                                bytes);
    for (size_t low = 0, high = bytes->size; low + 1 < high; low++) {
        uint8_t byte = bytes->data[low];
        bytes->data[low] = bytes->data[--high];
        bytes->data[high] = byte;
    }
}

/* Adds its advance to `*offset`. Returns its mode as counted above, or a negative number. */
static int read_relocation(const struct jitscope_v8_offsets *format, struct jitscope_reader *reader,
                           uint64_t *offset, uint32_t *data_out) {
    uint8_t byte = jitscope_reader_u8(reader);
    if ((byte & LONG_TAG) != LONG_TAG) {
        *offset += byte >> TAG_BITS;
        return -1;
    }
    if (byte >> TAG_BITS == format->long_advance_mode) {
        *offset += (uint64_t)(uint32_t)jitscope_reader_uleb(reader) << SHORT_ADVANCE_BITS;
        return -1;
    }
    int mode = (byte >> TAG_BITS) - format->first_exit_mode;
    *offset += jitscope_reader_u8(reader);
    if (mode >= SCRIPT_OFFSET && mode <= NODE_ID)
        *data_out = mode == REASON ? jitscope_reader_u8(reader) : jitscope_reader_u32(reader);
    return mode;
}

struct jitscope_v8_positions jitscope_v8_exits_read(struct jitscope_v8_heap *heap,
                                                    const struct jitscope_v8_object *object,
                                                    const struct jitscope_buffer *bytes) {
    struct jitscope_v8_positions exits = {0};
    struct jitscope_buffer relocations = {0};
    copy_relocations(heap, object, &relocations);
    struct jitscope_reader reader = jitscope_reader_over(relocations.data, relocations.size);
    struct jitscope_range code = {.size = bytes->size, .bytes = bytes->data};
    uint64_t offset = 0;
    for (uint32_t data = 0, in_script = 0; jitscope_reader_left(&reader);) {
        int mode = read_relocation(&heap->at, &reader, &offset, &data);
        if (mode == SCRIPT_OFFSET)
            in_script = data;
        if (mode != INLINING)
            continue;
        uint64_t start = offset - heap->at.exit_to_relocation;
        reader.failed |= start >= code.size || !jitscope_v8_x86_is_deoptimisation_exit(&code, start);
        JITSCOPE_MUST_APPEND(&exits,
                             (struct jitscope_v8_position){(uint32_t)start, (int32_t)in_script, data + 1});
    }
    if (reader.failed)
        exits.count = 0;
    jitscope_buffer_free(&relocations);
    return exits;
}
