#include "profiler/vm/hotspot/scopes.h"

#include "base/arena.h"
#include "base/must.h"
#include "profiler/vm/hotspot/method.h"
#include "profiler/vm/hotspot/stream.h"
#include "profiler/vm/hotspot/x86_64.h"

enum { WORD = sizeof(uint64_t), MAX_PART_SIZE = 8 << 20, MAX_DEPTH = 256, MAX_SCOPES = 1 << 17 };

/* A place in the source: a line of the method itself, or of one of its inlined calls. */
struct position {
    uint32_t call;
    uint32_t line;
};

struct decoding {
    struct jitscope_hotspot_jvm *jvm;
    const struct jitscope_hotspot_debug_info *info;
    struct jitscope_range code;
    const uint8_t *pcs, *scopes, *metadata;
    struct jitscope_arena arena;

    struct jitscope_table positions;    /* packed, plus one, by the scope's offset */
    struct jitscope_table call_numbers; /* by a hash of the caller's position and the callee */
    JITSCOPE_ARRAY(struct jitscope_line) rows;
    JITSCOPE_ARRAY(struct jitscope_inline_call) calls;
};

static const uint8_t *copy_part(struct decoding *decoding, struct jitscope_vm_span span) {
    if (span.size > MAX_PART_SIZE)
        return NULL;
    uint8_t *bytes = jitscope_must_have(jitscope_arena_allocate(&decoding->arena, span.size + 1, 1));
    return !span.size || jitscope_vm_read(decoding->jvm->memory, span.address, bytes, span.size) ? bytes
                                                                                                 : NULL;
}

static uint32_t call_from(struct decoding *decoding, struct position caller,
                          const struct jitscope_hotspot_method *callee) {
    const uint64_t identity[] = {caller.call, caller.line, (uintptr_t)callee};
    uint64_t key = jitscope_hash_bytes(identity, sizeof identity);
    uint32_t number = (uint32_t)jitscope_table_get(&decoding->call_numbers, key);
    if (number)
        return number;
    const struct jitscope_code *code = &callee->body->description.code;
    JITSCOPE_MUST_APPEND(&decoding->calls, (struct jitscope_inline_call){.name = code->name,
                                                                         .file = code->file,
                                                                         .line = code->line,
                                                                         .parent = caller.call,
                                                                         .call_line = caller.line});
    jitscope_must_succeed(jitscope_table_put(&decoding->call_numbers, key, decoding->calls.count));
    return (uint32_t)decoding->calls.count;
}

static const struct jitscope_hotspot_method *method_numbered(struct decoding *decoding, uint32_t number) {
    uint64_t address = 0;
    if (number > 0 && number <= decoding->info->metadata.size / WORD)
        memcpy(&address, decoding->metadata + (size_t)(number - 1) * WORD, WORD);
    return jitscope_hotspot_method_find(decoding->jvm, address);
}

static bool decode_scope(struct decoding *decoding, uint32_t offset, unsigned depth,
                         struct position *position_out) {
    uint64_t known = jitscope_table_get(&decoding->positions, offset);
    if (known--) {
        *position_out = (struct position){(uint32_t)(known >> 32), (uint32_t)known};
        return true;
    }
    int version = decoding->jvm->layout.version;
    struct jitscope_reader reader = jitscope_reader_over(decoding->scopes, decoding->info->scopes.size);
    jitscope_reader_bytes(&reader, offset);
    uint32_t caller = jitscope_hotspot_stream_unsigned(&reader, version);
    uint32_t number = jitscope_hotspot_stream_unsigned(&reader, version);
    uint32_t index_plus_one =
        jitscope_hotspot_stream_unsigned(&reader, version); /* 0 at the method's entry */
    if (reader.failed || depth == MAX_DEPTH || decoding->positions.count >= MAX_SCOPES)
        return false;
    const struct jitscope_hotspot_method *method = method_numbered(decoding, number);
    struct position position = {0};
    if (!method || (caller && !decode_scope(decoding, caller, depth + 1, &position)))
        return false;
    position.call = caller ? call_from(decoding, position, method) : 0;
    position.line = jitscope_hotspot_method_line(method, index_plus_one ? index_plus_one - 1 : 0);
    jitscope_must_succeed(jitscope_table_put(&decoding->positions, offset,
                                             jitscope_table_pair(position.call, position.line) + 1));
    *position_out = position;
    return true;
}

static void add_row(struct decoding *decoding, uint32_t offset, struct position position) {
    const struct jitscope_line *last =
        decoding->rows.count ? &decoding->rows.items[decoding->rows.count - 1] : NULL;
    if (!last || last->line != position.line || last->inline_call != position.call)
        JITSCOPE_MUST_APPEND(
            &decoding->rows,
            (struct jitscope_line){.offset = offset, .line = position.line, .inline_call = position.call});
}

/* Where `position` lies in the innermost function that `other` lies in too. A call comes after its parent. */
static struct position within_common_call(const struct decoding *decoding, struct position position,
                                          struct position other) {
    while (position.call != other.call) {
        struct position *deeper = position.call > other.call ? &position : &other;
        const struct jitscope_inline_call *call = &decoding->calls.items[deeper->call - 1];
        *deeper = (struct position){call->parent, call->call_line};
    }
    return position;
}

/* With only safepoints to go by, the code before a loop's poll is that loop's. But the next call may be far
 * off, or never made, so the code before it goes to an inlined method only if the last safepoint did too. */
static void add_coarse_rows(struct decoding *decoding, uint32_t start, uint32_t end, struct position previous,
                            struct position position) {
    size_t call_size = jitscope_hotspot_x86_call_before(&decoding->code, decoding->code.address + end);
    if (call_size && call_size < end - start) {
        add_row(decoding, start, within_common_call(decoding, position, previous));
        start = end - (uint32_t)call_size;
    }
    add_row(decoding, start, position);
}

static uint32_t pc_field(const struct decoding *decoding, size_t index, uint64_t field) {
    uint64_t size = decoding->jvm->layout.pc.size;
    uint32_t value = 0;
    if (field + sizeof value <= size)
        memcpy(&value, decoding->pcs + index * size + field, sizeof value);
    return value;
}

static void add_rows(struct decoding *decoding, struct jitscope_hotspot_blob *blob) {
    const struct jitscope_hotspot_layout *layout = &decoding->jvm->layout;
    struct position previous = {0};
    uint32_t start = 0;
    for (size_t i = 0; i < decoding->info->pcs.size / layout->pc.size; i++) {
        uint32_t end = pc_field(decoding, i, layout->pc.offset),
                 scope = pc_field(decoding, i, layout->pc.scope);
        if (end <= start || end > decoding->code.size || scope == 0)
            continue;
        JITSCOPE_MUST_APPEND(&blob->places, end);
        struct position position;
        if (!decode_scope(decoding, scope, 0, &position))
            position = (struct position){0};
        if (blob->is_coarse)
            add_coarse_rows(decoding, start, end, previous, position);
        else
            add_row(decoding, start, position);
        previous = position;
        start = end;
    }
    if (start && start < decoding->code.size)
        add_row(decoding, start, (struct position){0});
}

struct jitscope_vm_body *jitscope_hotspot_scopes_describe(struct jitscope_hotspot_jvm *jvm,
                                                          const struct jitscope_hotspot_debug_info *info,
                                                          const char *tier,
                                                          struct jitscope_hotspot_blob *blob) {
    const struct jitscope_hotspot_method *method = jitscope_hotspot_method_find(jvm, info->method);
    if (!method)
        return NULL;
    struct decoding decoding = {.jvm = jvm, .info = info};
    decoding.code =
        (struct jitscope_range){blob->code.address, blob->code.size, copy_part(&decoding, blob->code)};
    decoding.pcs = copy_part(&decoding, info->pcs);
    decoding.scopes = copy_part(&decoding, info->scopes);
    decoding.metadata = copy_part(&decoding, info->metadata);
    struct jitscope_vm_body *body = NULL;
    if (decoding.code.bytes && decoding.pcs && decoding.scopes && decoding.metadata) {
        add_rows(&decoding, blob);
        struct jitscope_code code = method->body->description.code;
        code.tier = tier;
        code.ranges = &decoding.code;
        code.lines = decoding.rows.items;
        code.line_count = decoding.rows.count;
        code.inline_calls = decoding.calls.items;
        code.inline_call_count = decoding.calls.count;
        body = jitscope_vm_body_create(&(struct jitscope_vm_description){.code = code});
    }
    jitscope_table_free(&decoding.positions);
    jitscope_table_free(&decoding.call_numbers);
    free(decoding.rows.items);
    free(decoding.calls.items);
    jitscope_arena_free(&decoding.arena);
    return body;
}
