#include "profiler/vm/hotspot/scopes.h"

#include "base/arena.h"
#include "base/must.h"
#include "format/profiler/java_rows.h"
#include "profiler/vm/hotspot/method.h"
#include "profiler/vm/hotspot/stream.h"
#include "profiler/vm/hotspot/x86_64.h"

enum { WORD = sizeof(uint64_t), MAX_PART_SIZE = 8 << 20, MAX_DEPTH = 256, MAX_SCOPES = 1 << 17 };

struct decoding {
    struct jitscope_hotspot_jvm *jvm;
    const struct jitscope_hotspot_debug_info *info;
    struct jitscope_range code;
    const uint8_t *pcs, *scopes, *metadata;
    struct jitscope_arena arena;

    struct jitscope_table positions; /* packed, plus one, by the scope's offset */
    struct jitscope_java_rows rows;
};

static const uint8_t *copy_part(struct decoding *decoding, struct jitscope_vm_span span) {
    if (span.size > MAX_PART_SIZE)
        return NULL;
    uint8_t *bytes = jitscope_must_have(jitscope_arena_allocate(&decoding->arena, span.size + 1, 1));
    return !span.size || jitscope_vm_read(decoding->jvm->memory, span.address, bytes, span.size) ? bytes
                                                                                                 : NULL;
}

static const struct jitscope_hotspot_method *method_numbered(struct decoding *decoding, uint32_t number) {
    uint64_t address = 0;
    if (number > 0 && number <= decoding->info->metadata.size / WORD)
        memcpy(&address, decoding->metadata + (size_t)(number - 1) * WORD, WORD);
    return jitscope_hotspot_method_find(decoding->jvm, address);
}

/* What a scope says of itself. */
struct record {
    uint32_t caller;
    const struct jitscope_hotspot_method *method; /* NULL if it cannot be read */
    uint32_t bytecode_index;
};

static struct record read_record(struct decoding *decoding, uint32_t offset) {
    int version = decoding->jvm->layout.version;
    struct jitscope_reader reader = jitscope_reader_over(decoding->scopes, decoding->info->scopes.size);
    jitscope_reader_bytes(&reader, offset);
    uint32_t caller = jitscope_hotspot_stream_unsigned(&reader, version);
    uint32_t number = jitscope_hotspot_stream_unsigned(&reader, version);
    uint32_t index_plus_one =
        jitscope_hotspot_stream_unsigned(&reader, version); /* 0 at the method's entry */
    return (struct record){caller, reader.failed ? NULL : method_numbered(decoding, number),
                           index_plus_one ? index_plus_one - 1 : 0};
}

static bool decode_scope(struct decoding *decoding, uint32_t offset, unsigned depth,
                         struct jitscope_java_position *position_out) {
    uint64_t known = jitscope_table_get(&decoding->positions, offset);
    if (known--) {
        *position_out = (struct jitscope_java_position){(uint32_t)(known >> 32), (uint32_t)known};
        return true;
    }
    if (depth == MAX_DEPTH || decoding->positions.count >= MAX_SCOPES)
        return false;
    struct record record = read_record(decoding, offset);
    struct jitscope_java_position position = {0};
    if (!record.method || (record.caller && !decode_scope(decoding, record.caller, depth + 1, &position)))
        return false;
    const struct jitscope_code *code = &record.method->body->description.code;
    struct jitscope_inline_call callee = {.name = code->name, .file = code->file, .line = code->line};
    if (record.caller)
        position.call = jitscope_java_rows_call(&decoding->rows, position, callee);
    position.line = jitscope_hotspot_method_line(record.method, record.bytecode_index);
    jitscope_must_succeed(jitscope_table_put(&decoding->positions, offset,
                                             jitscope_table_pair(position.call, position.line) + 1));
    *position_out = position;
    return true;
}

static uint8_t read_opcode(void *jvm, const void *method, uint32_t bytecode_index) {
    uint64_t address = ((const struct jitscope_hotspot_method *)method)->bytecode.address + bytecode_index;
    uint8_t opcode;
    return jitscope_vm_read(((struct jitscope_hotspot_jvm *)jvm)->memory, address, &opcode, 1) ? opcode : 0;
}

static uint32_t pc_field(const struct decoding *decoding, size_t index, uint64_t field) {
    uint64_t size = decoding->jvm->layout.pc.size;
    uint32_t value = 0;
    if (field + sizeof value <= size)
        memcpy(&value, decoding->pcs + index * size + field, sizeof value);
    return value;
}

/* Every call that is a safepoint leads into the code cache, which other bytes seldom seem to do. */
static uint32_t size_of_call(const struct decoding *decoding, uint32_t end) {
    uint64_t address = decoding->code.address + end;
    return jitscope_hotspot_heap_of(decoding->jvm, jitscope_hotspot_x86_call_target(&decoding->code, address))
               ? (uint32_t)jitscope_hotspot_x86_call_before(&decoding->code, address)
               : 0;
}

static void add_rows(struct decoding *decoding, struct jitscope_hotspot_blob *blob) {
    const struct jitscope_hotspot_layout *layout = &decoding->jvm->layout;
    for (size_t i = 0; i < decoding->info->pcs.size / layout->pc.size; i++) {
        uint32_t end = pc_field(decoding, i, layout->pc.offset),
                 scope = pc_field(decoding, i, layout->pc.scope);
        if (end <= decoding->rows.end || end > decoding->code.size || scope == 0)
            continue;
        JITSCOPE_MUST_APPEND(&blob->places, end);
        struct jitscope_java_scope found = {.end = end, .call_size = size_of_call(decoding, end)};
        if (decode_scope(decoding, scope, 0, &found.position)) {
            struct record record = read_record(decoding, scope);
            found.method = record.method;
            found.bytecode_index = record.bytecode_index;
        }
        jitscope_java_rows_add(&decoding->rows, found);
    }
}

struct jitscope_vm_body *jitscope_hotspot_scopes_describe(struct jitscope_hotspot_jvm *jvm,
                                                          const struct jitscope_hotspot_debug_info *info,
                                                          const char *tier,
                                                          struct jitscope_hotspot_blob *blob) {
    const struct jitscope_hotspot_method *method = jitscope_hotspot_method_find(jvm, info->method);
    if (!method)
        return NULL;
    struct decoding decoding = {
        .jvm = jvm,
        .info = info,
        .rows = {.is_coarse = blob->is_coarse, .context = jvm, .read_opcode = read_opcode}};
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
        jitscope_must_succeed(jitscope_java_rows_finish(&decoding.rows, decoding.code.size, &code));
        body = jitscope_vm_body_create(&(struct jitscope_vm_description){.code = code});
    }
    jitscope_table_free(&decoding.positions);
    jitscope_java_rows_free(&decoding.rows);
    jitscope_arena_free(&decoding.arena);
    return body;
}
