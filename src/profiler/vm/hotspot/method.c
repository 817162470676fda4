#include "profiler/vm/hotspot/method.h"

#include "base/must.h"
#include "format/profiler/code.h"
#include "format/profiler/java_name.h"
#include "profiler/vm/hotspot/stream.h"

enum { WORD = sizeof(uint64_t), HAS_LINES = 1, MAX_LINE_BYTES = 1 << 18 };

struct reading {
    const struct jitscope_hotspot_jvm *jvm;
    struct jitscope_hotspot_method *method;
    struct jitscope_arena arena;
    JITSCOPE_ARRAY(struct jitscope_line) rows;
};

static uint64_t read_witness(struct reading *reading, uint64_t address, size_t size) {
    uint64_t value = 0;
    if (!jitscope_vm_read(reading->jvm->memory, address, &value, size))
        return 0;
    jitscope_hotspot_entry_rely(&reading->method->entry, address, &value, size);
    return value;
}

/* Given the place of a pointer to it. Modified UTF-8 has no zero bytes. */
static const char *read_symbol(struct reading *reading, uint64_t place) {
    const struct jitscope_hotspot_jvm *jvm = reading->jvm;
    uint64_t symbol = read_witness(reading, place, WORD), address = symbol + jvm->layout.symbol.text;
    size_t length = symbol ? read_witness(reading, symbol + jvm->layout.symbol.length, sizeof(uint16_t)) : 0;
    char *text = jitscope_must_have(jitscope_arena_allocate(&reading->arena, length + 1, 1));
    if (length == 0 || !jitscope_vm_read(jvm->memory, address, text, length) || strlen(text) < length)
        return NULL;
    jitscope_hotspot_entry_rely(&reading->method->entry, address, text, length);
    return text;
}

static bool read_names(struct reading *reading, uint64_t pool_address, uint64_t name_index,
                       struct jitscope_code *code) {
    const struct jitscope_hotspot_layout *layout = &reading->jvm->layout;
    const struct jitscope_vm_memory *memory = reading->jvm->memory;
    struct jitscope_hotspot_struct pool = {.address = pool_address, .size = layout->pool.size};
    if (!jitscope_vm_read(memory, pool.address, pool.bytes, pool.size))
        return false;
    uint64_t holder = jitscope_hotspot_witness(&pool, layout->pool.holder, WORD, &reading->method->entry);
    uint64_t length = jitscope_hotspot_field(&pool, layout->pool.length, sizeof(uint32_t));
    uint64_t source_index = layout->class.source == JITSCOPE_HOTSPOT_ABSENT
                                ? jitscope_hotspot_field(&pool, layout->pool.source, sizeof(uint16_t))
                                : (uint16_t)jitscope_vm_read_u32(memory, holder + layout->class.source);
    if (name_index == 0 || name_index >= length)
        return false;
    uint64_t slots = pool.address + pool.size;
    const char *class = read_symbol(reading, holder + layout->class.name);
    const char *name = read_symbol(reading, slots + name_index * WORD);
    const char *source =
        source_index && source_index < length ? read_symbol(reading, slots + source_index * WORD) : NULL;
    if (!class || !name)
        return false;
    code->name = jitscope_must_have(jitscope_java_name_method(&reading->arena, class, name));
    code->file = jitscope_must_have(jitscope_java_name_file(&reading->arena, class, source));
    return true;
}

/* While rows are sorted, `column` holds their order in the table. */
static int compare_rows(const void *left, const void *right) {
    const struct jitscope_line *a = left, *b = right;
    return a->offset != b->offset ? JITSCOPE_COMPARE(a->offset, b->offset)
                                  : JITSCOPE_COMPARE(a->column, b->column);
}

/* The table follows the bytecode. Most steps are one byte: five bits for the index, and three for the line.
 */
static bool read_lines(struct reading *reading, uint64_t end) {
    enum { LONG_STEP = 0xff, LINE_BITS = 3 };
    const struct jitscope_hotspot_jvm *jvm = reading->jvm;
    struct jitscope_vm_span bytecode = reading->method->bytecode;
    uint64_t address = bytecode.address + bytecode.size;
    size_t size = JITSCOPE_MIN(end - address, MAX_LINE_BYTES);
    uint8_t *bytes = jitscope_must_have(jitscope_arena_allocate(&reading->arena, size + 1, 1));
    if (!jitscope_vm_read(jvm->memory, address, bytes, size))
        return false;
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    struct jitscope_line row = {0};
    for (uint8_t step; (step = jitscope_reader_u8(&reader)) != 0; row.column++) {
        bool is_long = step == LONG_STEP;
        row.offset += is_long ? jitscope_hotspot_stream_signed(&reader, jvm->layout.version)
                              : (uint32_t)step >> LINE_BITS;
        row.line += is_long ? jitscope_hotspot_stream_signed(&reader, jvm->layout.version)
                            : step & ((1U << LINE_BITS) - 1);
        if (row.offset < bytecode.size)
            JITSCOPE_MUST_APPEND(&reading->rows, row);
    }
    jitscope_hotspot_entry_rely(&reading->method->entry, address, bytes, reader.position);
    JITSCOPE_ARRAY_SORT(&reading->rows, compare_rows);
    for (size_t i = 0; i < reading->rows.count; i++)
        reading->rows.items[i].column = 0;
    return !reader.failed;
}

static struct jitscope_vm_body *read_body(struct reading *reading, uint64_t address) {
    const struct jitscope_hotspot_layout *layout = &reading->jvm->layout;
    struct jitscope_hotspot_method *method = reading->method;
    struct jitscope_hotspot_struct part = {
        .address = read_witness(reading, address + layout->method.constant_part, WORD),
        .size = layout->const_method.size};
    if (!part.address || part.address % WORD ||
        !jitscope_vm_read(reading->jvm->memory, part.address, part.bytes, part.size))
        return NULL;
    uint64_t pool = jitscope_hotspot_witness(&part, layout->const_method.pool, WORD, &method->entry);
    uint64_t name =
        jitscope_hotspot_witness(&part, layout->const_method.name, sizeof(uint16_t), &method->entry);
    uint64_t size = jitscope_hotspot_field(&part, layout->const_method.words, sizeof(uint32_t)) * WORD;
    method->bytecode = (struct jitscope_vm_span){
        part.address + part.size,
        jitscope_hotspot_field(&part, layout->const_method.code_size, sizeof(uint16_t))};
    bool has_lines = jitscope_hotspot_field(&part, layout->const_method.flags, 1) & HAS_LINES;

    struct jitscope_range range = {method->bytecode.address, JITSCOPE_MAX(method->bytecode.size, 1), NULL};
    struct jitscope_code code = {.struct_size = sizeof code,
                                 .ranges = &range,
                                 .range_count = 1,
                                 .module = JITSCOPE_JAVA_MODULE,
                                 .tier = "interpreted"};
    if (size < part.size + method->bytecode.size || !read_names(reading, pool, name, &code) ||
        (has_lines && !read_lines(reading, part.address + size)))
        return NULL;
    code.lines = reading->rows.items;
    code.line_count = reading->rows.count;
    code.line = code.line_count ? code.lines[0].line : 0;
    return jitscope_vm_body_create(&(struct jitscope_vm_description){.code = code, .is_interpreted = true});
}

static void destroy(struct jitscope_hotspot_entry *entry) {
    jitscope_vm_body_release(((struct jitscope_hotspot_method *)entry)->body);
    free(entry);
}

const struct jitscope_hotspot_method *jitscope_hotspot_method_find(struct jitscope_hotspot_jvm *jvm,
                                                                   uint64_t address) {
    struct jitscope_hotspot_method *method = jitscope_hotspot_cache_find(&jvm->methods, address, false);
    if (method || !address || address % WORD)
        return method;
    method = jitscope_must_allocate(1, sizeof *method);
    struct reading reading = {.jvm = jvm, .method = method};
    method->body = read_body(&reading, address);
    jitscope_arena_free(&reading.arena);
    free(reading.rows.items);
    if (!method->body) {
        free(method);
        return NULL;
    }
    method->entry.destroy = destroy;
    method->entry.footprint = sizeof *method + method->body->footprint;
    return jitscope_hotspot_cache_add(&jvm->methods, address, &method->entry) ? method : NULL;
}

struct jitscope_vm_frame jitscope_hotspot_method_frame(const struct jitscope_hotspot_method *method,
                                                       uint64_t bytecode) {
    uint64_t index = bytecode - method->bytecode.address;
    return (struct jitscope_vm_frame){method->body, index < method->bytecode.size ? (uint32_t)index : 0};
}

uint32_t jitscope_hotspot_method_line(const struct jitscope_hotspot_method *method, uint32_t bytecode_index) {
    const struct jitscope_code *code = &method->body->description.code;
    const struct jitscope_line *row = jitscope_code_line_at(code, bytecode_index);
    return row ? row->line : code->line;
}
