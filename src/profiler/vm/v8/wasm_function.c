#include "profiler/vm/v8/wasm_function.h"

#include "base/must.h"
#include "base/reader.h"
#include "profiler/vm/v8/points.h"
#include "profiler/vm/v8/symbol.h"

enum { MAX_INLININGS = 2048, MAX_DECODED_SIZE = 256 * 1024 };

struct draft {
    JITSCOPE_ARRAY(struct jitscope_v8_function)
    functions; /* the code's own, then one for each inlined call */
    JITSCOPE_ARRAY(struct jitscope_inline_call) calls;
    JITSCOPE_ARRAY(struct jitscope_line) rows;
};

/* A WasmCode points to four tables that lie end to end. Around its own size are their address and sizes. */
static void copy_tables(const struct jitscope_v8_wasm_function *function, struct jitscope_buffer *positions,
                        struct jitscope_buffer *inlinings) {
    struct jitscope_v8_heap *heap = function->heap;
    struct {
        uint64_t address;
        uint32_t code_size, relocations, positions, inlinings;
    } tables;
    memcpy(&tables, function->object->bytes + heap->at.wasm_size - sizeof tables.address, sizeof tables);
    uint32_t protected_size =
        jitscope_v8_object_u32(function->object, heap->at.wasm_index - sizeof(uint32_t));
    uint64_t start = tables.address + protected_size + tables.relocations;
    if (jitscope_v8_heap_copy(heap, start + tables.positions, tables.inlinings, inlinings))
        jitscope_v8_heap_copy(heap, start, tables.positions, positions);
}

static void add_function(const struct jitscope_v8_wasm_function *function, uint32_t index,
                         struct jitscope_v8_position call, struct draft *draft) {
    char *name = jitscope_wasm_module_name_function(function->names, function->heap->memory, index);
    if (draft->functions.count)
        JITSCOPE_MUST_APPEND(&draft->calls,
                             (struct jitscope_inline_call){.name = name, .parent = call.inlining});
    JITSCOPE_MUST_APPEND(&draft->functions, (struct jitscope_v8_function){.name = name, .call = call});
}

static void add_calls(const struct jitscope_v8_wasm_function *function,
                      const struct jitscope_buffer *inlinings, struct draft *draft) {
    struct jitscope_reader reader = jitscope_reader_over(inlinings->data, inlinings->size);
    while (jitscope_reader_left(&reader) && draft->calls.count < MAX_INLININGS) {
        uint32_t index = jitscope_reader_u32(&reader);
        jitscope_reader_u8(&reader); /* whether it was a tail call */
        struct jitscope_v8_position call = jitscope_v8_position_unpack(jitscope_reader_u64(&reader));
        if (reader.failed || call.inlining >= draft->functions.count)
            break;
        add_function(function, index, call, draft);
    }
}

/* V8 has a position for the start of each call, and of each access to memory. */
static struct jitscope_v8_points find_points(const struct jitscope_v8_wasm_function *function,
                                             const struct jitscope_v8_positions *positions) {
    const struct jitscope_buffer *bytes = function->bytes;
    struct jitscope_v8_points points = {0};
    struct jitscope_decoded it;
    size_t next = 0;
    /* With 0 for the address of the code, a target is an offset. */
    for (uint32_t end = 0;
         end < JITSCOPE_MIN(bytes->size, MAX_DECODED_SIZE) &&
         function->arch->decode(&(struct jitscope_range){end, bytes->size - end, bytes->data + end}, &it);) {
        end += it.size;
        for (; next < positions->count && positions->items[next].offset < end; next++)
            jitscope_v8_points_add(&points, end - 1, positions->items[next]);
        if ((it.flow == JITSCOPE_FLOW_BRANCH || it.flow == JITSCOPE_FLOW_JUMP) &&
            it.reference == JITSCOPE_REFERENCE_TARGET && it.address < bytes->size)
            JITSCOPE_MUST_APPEND(&points.jumps, (struct jitscope_v8_jump){end, (uint32_t)it.address,
                                                                          it.flow == JITSCOPE_FLOW_BRANCH});
    }
    return points;
}

static void add_rows(const struct jitscope_v8_wasm_function *function, const struct jitscope_buffer *table,
                     struct draft *draft) {
    struct jitscope_v8_positions known = jitscope_v8_positions_decode(&function->heap->at, table);
    struct jitscope_v8_points points = find_points(function, &known);
    struct jitscope_v8_positions spread =
        jitscope_v8_points_spread(&points, draft->functions.items, draft->functions.count);
    uint32_t last = 0;
    for (size_t i = 0; i < spread.count && spread.items[i].offset < function->bytes->size; i++) {
        uint32_t call = spread.items[i].inlining <= draft->calls.count ? spread.items[i].inlining : 0;
        if (call != last)
            JITSCOPE_MUST_APPEND(
                &draft->rows, (struct jitscope_line){.offset = spread.items[i].offset, .inline_call = call});
        last = call;
    }
    free(known.items);
    free(spread.items);
}

bool jitscope_v8_wasm_function_describe(const struct jitscope_v8_wasm_function *function,
                                        struct jitscope_v8_code *code) {
    struct draft draft = {0};
    struct jitscope_buffer positions = {0}, inlinings = {0};
    add_function(function, function->index, (struct jitscope_v8_position){0}, &draft);
    if (function->heap->at.has_wasm_inlining)
        copy_tables(function, &positions, &inlinings);
    add_calls(function, &inlinings, &draft);
    if (draft.calls.count)
        add_rows(function, &positions, &draft);
    bool is_described = jitscope_v8_code_describe(
        code, function->bytes,
        (struct jitscope_vm_description){
            .code = {.name = draft.functions.items[0].name,
                     .file = function->names->title,
                     .tier = jitscope_v8_tier_name(function->is_optimised ? JITSCOPE_V8_TURBOFAN
                                                                          : JITSCOPE_V8_BASELINE),
                     .lines = draft.rows.items,
                     .line_count = draft.rows.count,
                     .inline_calls = draft.calls.items,
                     .inline_call_count = draft.calls.count}});
    for (size_t i = 0; i < draft.functions.count; i++)
        free(draft.functions.items[i].name);
    free(draft.functions.items);
    free(draft.calls.items);
    free(draft.rows.items);
    jitscope_buffer_free(&positions);
    jitscope_buffer_free(&inlinings);
    return is_described;
}
