#include "profiler/vm/v8/code.h"

#include "base/table.h"

enum {
    WORD = sizeof(uint64_t),
    PAGE = 4096,
    HEADER_ALIGNMENT = 16,
    MAX_CODE_SIZE = 4 << 20,
    STREAM_CODE = 8,
    KIND_MASK = 15,
    MAX_TRAMPOLINE_SIZE = 64,
};

uint64_t jitscope_v8_testimony_add(uint64_t testimony, const void *bytes, size_t size) {
    return jitscope_hash_u64(testimony ^ jitscope_hash_bytes(bytes, size));
}

void jitscope_v8_code_add_witness(struct jitscope_v8_code *code, uint64_t address, const void *bytes,
                                  size_t size) {
    if (code->witness_count == JITSCOPE_V8_MAX_WITNESSES || size > JITSCOPE_V8_MAX_WITNESS_SIZE)
        return;
    code->witnesses[code->witness_count++] = (struct jitscope_vm_span){address, size};
    code->testimony = jitscope_v8_testimony_add(code->testimony, bytes, size);
}

static bool has_streams(const struct jitscope_v8_heap *heap) {
    return heap->at.code_stream != 0;
}

uint64_t jitscope_v8_code_start(const struct jitscope_v8_heap *heap,
                                const struct jitscope_v8_object *object) {
    uint64_t holder =
        has_streams(heap) ? jitscope_v8_object_word(object, heap->at.code_stream) - 1 : object->address;
    return holder + heap->at.instructions;
}

static enum jitscope_v8_code_kind kind_of(const struct jitscope_v8_heap *heap,
                                          const struct jitscope_v8_object *object, uint32_t size) {
    uint32_t kind = jitscope_v8_object_u32(object, heap->at.code_flags) & KIND_MASK;
    if (kind >= heap->is.kind_baseline && kind - heap->is.kind_baseline < 3)
        return JITSCOPE_V8_CODE_BASELINE + (kind - heap->is.kind_baseline);
    if (kind == heap->at.kind_builtin && size > MAX_TRAMPOLINE_SIZE)
        return JITSCOPE_V8_CODE_INTERPRETER;
    return kind == heap->at.kind_builtin + 1U ? JITSCOPE_V8_CODE_REGEXP : JITSCOPE_V8_CODE_STUB;
}

/* Instructions can hold a pointer to a map too, but then no Code points back. */
static bool read_header(struct jitscope_v8_heap *heap, uint64_t address, const uint64_t *words,
                        struct jitscope_v8_object *object_out) {
    if (!jitscope_v8_is_pointer(words[0]) ||
        jitscope_v8_heap_type_of_map(heap, words[0]) != (has_streams(heap) ? heap->is.stream : heap->is.code))
        return false;
    return jitscope_v8_heap_read_as(heap, has_streams(heap) ? words[STREAM_CODE / WORD] : address + 1,
                                    heap->is.code, object_out) &&
           jitscope_v8_code_start(heap, object_out) == address + heap->at.instructions;
}

/* A function's own pointer to its code will not do: it lacks code that was entered in mid-loop, or replaced
   while it ran. So this goes back from the address to the nearest header. Returns its address, or 0. */
static uint64_t find_header(struct jitscope_v8_heap *heap, uint64_t address,
                            struct jitscope_v8_object *object_out) {
    uint64_t words[PAGE / WORD];
    for (uint64_t page = address - address % PAGE; address - page < MAX_CODE_SIZE; page -= PAGE) {
        if (!jitscope_vm_read(heap->memory, page, words, sizeof words))
            return 0;
        uint64_t all_bits = 0;
        for (size_t offset = PAGE; offset > 0;) {
            offset -= HEADER_ALIGNMENT;
            all_bits |= words[offset / WORD];
            if (page + offset < address &&
                read_header(heap, page + offset, &words[offset / WORD], object_out))
                return page + offset;
        }
        if (all_bits == 0)
            return 0;
    }
    return 0;
}

bool jitscope_v8_code_find(struct jitscope_v8_heap *heap, uint64_t address,
                           struct jitscope_v8_object *object_out, struct jitscope_v8_code *code_out) {
    uint64_t header = find_header(heap, address, object_out);
    if (!header)
        return false;
    uint64_t start = header + heap->at.instructions;
    uint32_t size = jitscope_v8_object_u32(object_out, heap->at.code_size);
    if (size > MAX_CODE_SIZE || address - start >= size)
        return false;
    *code_out =
        (struct jitscope_v8_code){.kind = kind_of(heap, object_out, size), .start = start, .size = size};
    /* A stream that is freed keeps its pointer to its Code, but one that takes its place has another. */
    uint64_t pointer = jitscope_v8_object_pointer(object_out);
    if (has_streams(heap))
        jitscope_v8_code_add_witness(code_out, header + STREAM_CODE, &pointer, sizeof pointer);
    jitscope_v8_code_add_fields(code_out, object_out, 0, heap->at.code_flags);
    jitscope_v8_code_add_fields(code_out, object_out, heap->at.code_size, sizeof size);
    return true;
}

bool jitscope_v8_code_describe(struct jitscope_v8_code *code, const struct jitscope_buffer *bytes,
                               struct jitscope_vm_description details) {
    struct jitscope_range range = {code->start, code->size, bytes->size == code->size ? bytes->data : NULL};
    details.code.struct_size = sizeof details.code;
    details.code.ranges = &range;
    details.code.range_count = 1;
    details.is_threads_own = true;
    code->body = jitscope_vm_body_create(&details);
    return code->body != NULL;
}
