#include "profiler/vm/cpython/code.h"

#include "base/array.h"
#include "base/table.h"

enum { MAX_PIECES = 3 * JITSCOPE_CPYTHON_CODES_AT_ONCE };

/* Reads of which any may fail or fall short, without harm to the others. */
struct batch {
    size_t count;
    struct jitscope_vm_piece pieces[MAX_PIECES];
    size_t *sizes_out[MAX_PIECES];
};

static void add_piece(struct batch *batch, struct jitscope_vm_piece piece, size_t *size_out) {
    batch->pieces[batch->count] = piece;
    batch->sizes_out[batch->count++] = size_out;
}

static void read_batch(struct batch *batch, const struct jitscope_vm_memory *memory) {
    for (size_t next = 0; next < batch->count;) {
        size_t left = memory->gather(memory->context, &batch->pieces[next], batch->count - next);
        for (bool is_whole = true; is_whole && next < batch->count; next++) {
            is_whole = left >= batch->pieces[next].size;
            *batch->sizes_out[next] = JITSCOPE_MIN(left, batch->pieces[next].size);
            left -= *batch->sizes_out[next];
        }
    }
    batch->count = 0;
}

static size_t measure_code(const struct jitscope_cpython_layout *layout) {
    const uint32_t offsets[] = {layout->object.type, layout->object.size,     layout->code.name,
                                layout->code.file,   layout->code.first_line, layout->code.line_table,
                                layout->code.copies, layout->code.executors};
    size_t last = 0;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(offsets); i++)
        last = JITSCOPE_MAX(last, offsets[i]);
    return last + sizeof(uint64_t);
}

/* The symbol PyCode_Type will not do: a program that embeds libpython may have moved it by a copy relocation.
 */
static bool is_code_type(const struct jitscope_cpython_layout *layout,
                         const struct jitscope_vm_memory *memory, uint64_t type, uint64_t *code_type) {
    char name[sizeof "code"];
    if (!*code_type &&
        jitscope_vm_read(memory, jitscope_vm_read_u64(memory, type + layout->object.type_name), name,
                         sizeof name) &&
        memcmp(name, "code", sizeof name) == 0)
        *code_type = type;
    return type && type == *code_type;
}

/* The strings of the codes, each once. */
struct wanted_strings {
    struct jitscope_cpython_string *items;
    size_t count;
};

static const struct jitscope_cpython_string *want_string(struct wanted_strings *strings, struct batch *batch,
                                                         uint64_t address) {
    for (size_t i = 0; i < strings->count; i++)
        if (strings->items[i].address == address)
            return &strings->items[i];
    struct jitscope_cpython_string *string = &strings->items[strings->count++];
    string->address = address;
    add_piece(batch, (struct jitscope_vm_piece){address, string->head, sizeof string->head},
              &string->head_size);
    return string;
}

static void take_fields(struct jitscope_cpython_code *code, const struct jitscope_cpython_layout *layout,
                        const uint8_t *object) {
    code->identity = JITSCOPE_CPYTHON_UNREADABLE;
    code->first_line = jitscope_cpython_u32_at(object, layout->code.first_line);
    code->line_table = jitscope_cpython_u64_at(object, layout->code.line_table);
    code->has_executors = layout->code.executors && jitscope_cpython_u64_at(object, layout->code.executors);
    if (layout->code.bytecode) {
        code->bytecode = code->address + layout->code.bytecode;
        code->unit_count = jitscope_cpython_u64_at(object, layout->object.size);
    }
}

static uint64_t identify(const struct jitscope_cpython_code *code) {
    if (!code->name->size || !code->file->size)
        return JITSCOPE_CPYTHON_UNREADABLE;
    /* From 3.13, _Py_InitCleanup stands between a class's caller and its __init__. */
    if (code->name == code->file && strcmp(code->name->text, "__init__") == 0)
        return JITSCOPE_CPYTHON_SHIM;
    const uint64_t parts[] = {code->address,
                              code->unit_count,
                              code->line_table,
                              code->first_line,
                              jitscope_hash_bytes(code->name->text, code->name->size),
                              jitscope_hash_bytes(code->file->text, code->file->size)};
    uint64_t hash = jitscope_hash_bytes(parts, sizeof parts);
    return JITSCOPE_MAX(hash, JITSCOPE_CPYTHON_FIRST_IDENTITY);
}

void jitscope_cpython_codes_read(struct jitscope_cpython_codes *codes,
                                 const struct jitscope_cpython_layout *layout,
                                 const struct jitscope_vm_memory *memory, uint64_t *code_type) {
    uint8_t objects[JITSCOPE_CPYTHON_CODES_AT_ONCE][JITSCOPE_CPYTHON_CODE_SIZE];
    size_t sizes[JITSCOPE_CPYTHON_CODES_AT_ONCE] = {0}, size = measure_code(layout), ignored;
    struct batch batch;
    batch.count = 0;
    for (size_t i = 0; i < codes->count; i++)
        add_piece(&batch, (struct jitscope_vm_piece){codes->items[i].address, objects[i], size}, &sizes[i]);
    read_batch(&batch, memory);

    struct wanted_strings strings = {codes->strings, 0};
    for (size_t i = 0; i < codes->count; i++) {
        struct jitscope_cpython_code *code = &codes->items[i];
        *code = (struct jitscope_cpython_code){.address = code->address, .copy_index = code->copy_index};
        if (sizes[i] < size ||
            !is_code_type(layout, memory, jitscope_cpython_u64_at(objects[i], layout->object.type),
                          code_type))
            continue;
        take_fields(code, layout, objects[i]);
        code->name = want_string(&strings, &batch, jitscope_cpython_u64_at(objects[i], layout->code.name));
        code->file = want_string(&strings, &batch, jitscope_cpython_u64_at(objects[i], layout->code.file));
        /* The array of copies starts with its length. */
        uint64_t entry = jitscope_cpython_u64_at(objects[i], layout->code.copies) +
                         (1 + (uint64_t)code->copy_index) * sizeof(uint64_t);
        if (code->copy_index)
            add_piece(&batch, (struct jitscope_vm_piece){entry, &code->copy, sizeof code->copy}, &ignored);
    }
    read_batch(&batch, memory);

    for (size_t i = 0; i < strings.count; i++)
        jitscope_cpython_string_decode(&strings.items[i], layout, memory);
    for (size_t i = 0; i < codes->count; i++)
        if (codes->items[i].name)
            codes->items[i].identity = identify(&codes->items[i]);
}

size_t jitscope_cpython_code_describe(const struct jitscope_cpython_code *code,
                                      const struct jitscope_cpython_layout *layout,
                                      const struct jitscope_vm_memory *memory, uint64_t *words, size_t room) {
    uint64_t table_size;
    if (!jitscope_vm_read(memory, code->line_table + layout->object.size, &table_size, sizeof table_size) ||
        table_size > room * sizeof *words)
        return 0;
    const struct jitscope_cpython_description header = {.identity = code->identity,
                                                        .address = code->address,
                                                        .first_line = code->first_line,
                                                        .name_size = (uint32_t)code->name->size,
                                                        .file_size = (uint32_t)code->file->size,
                                                        .line_table_size = (uint32_t)table_size};
    size_t word_count = jitscope_cpython_description_words(&header);
    if (word_count > room)
        return 0;
    words[word_count - 1] = 0;
    char *end = mempcpy(words, &header, sizeof header);
    end = mempcpy(end, code->name->text, code->name->size);
    end = mempcpy(end, code->file->text, code->file->size);
    return jitscope_vm_read(memory, code->line_table + layout->object.bytes, end, table_size) ? word_count
                                                                                              : 0;
}
