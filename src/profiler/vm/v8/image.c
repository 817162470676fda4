#include "profiler/vm/v8/image.h"

#include "base/must.h"

enum {
    WORD = sizeof(uint64_t),
    MAX_VARIABLES = 4 << 20,
    WINDOW = 256 * 1024,
    OVERLAP = 1024,
    MAX_SEARCH = 4 << 20, /* each way: V8's constants lie together, and the blob's rows are among them */
    BLOB_HASHES = 24,
    CODE_ALIGNMENT = 32,
};

static struct jitscope_vm_span section(const struct jitscope_vm_subject *subject, const char *name) {
    return subject->find_section(subject->context, name);
}

uint64_t *jitscope_v8_image_read_variables(const struct jitscope_vm_subject *subject, size_t *count_out) {
    struct jitscope_vm_span bss = section(subject, ".bss");
    size_t count = JITSCOPE_MIN(bss.size, MAX_VARIABLES) / WORD;
    uint64_t *words = jitscope_must_allocate(count + 1, WORD);
    *count_out = jitscope_vm_read_some(&subject->memory, bss.address & -WORD, words, count * WORD) / WORD;
    return words;
}

/* The first builtin enters the deoptimiser, and is some hundreds of bytes at the start of the code. The
   second follows it. Returns 0 if these are not such rows. */
static size_t measure_row(const struct jitscope_vm_subject *subject, uint64_t address) {
    uint32_t numbers[JITSCOPE_V8_MAX_ROW_SIZE / sizeof(uint32_t) + 1];
    if (!jitscope_vm_read(&subject->memory, address, numbers, sizeof numbers) || numbers[0] != 0 ||
        numbers[1] < 256 || numbers[1] >= 4096)
        return 0;
    for (size_t i = 2; i < JITSCOPE_COUNT_OF(numbers); i++)
        if (numbers[i])
            return i > 2 && numbers[i] - numbers[1] <= 2 * CODE_ALIGNMENT ? i * sizeof *numbers : 0;
    return 0;
}

/* V8 keeps pointers to the blob's code and data in neighbouring variables. */
bool jitscope_v8_image_find_blob(const struct jitscope_vm_subject *subject,
                                 struct jitscope_v8_blob *blob_out) {
    struct jitscope_vm_span text = section(subject, ".text"), constants = section(subject, ".rodata");
    size_t count;
    uint64_t *words = jitscope_v8_image_read_variables(subject, &count);
    bool is_found = false;
    for (size_t code = 2; code + 2 < count && !is_found; code++) {
        if (!jitscope_vm_span_holds(text, words[code]) || words[code] % CODE_ALIGNMENT)
            continue;
        for (size_t data = code - 2; data <= code + 2 && !is_found; data++) {
            if (!jitscope_vm_span_holds(constants, words[data]) || words[data] % WORD)
                continue;
            uint64_t rows = words[data] + BLOB_HASHES;
            *blob_out = (struct jitscope_v8_blob){words[code], rows, measure_row(subject, rows)};
            is_found = blob_out->row_size > 0;
        }
    }
    free(words);
    return is_found;
}

/* Returns the offset of what it looks for in some bytes, or their size. */
typedef size_t (*finder)(const struct jitscope_vm_subject *subject, const uint8_t *bytes, size_t size);

/* Searches a section outwards from an address in it. */
static uint64_t search(const struct jitscope_vm_subject *subject, struct jitscope_vm_span span,
                       uint64_t centre, finder find) {
    uint8_t *bytes = jitscope_must_allocate(WINDOW + OVERLAP, 1);
    uint64_t found = 0;
    for (size_t turn = 0; !found && turn < 2 * MAX_SEARCH / WINDOW; turn++) {
        uint64_t start = turn % 2 ? centre - (turn / 2 + 1) * WINDOW : centre + turn / 2 * WINDOW;
        if (!jitscope_vm_span_holds(span, start) && !jitscope_vm_span_holds(span, start + WINDOW))
            continue;
        start = JITSCOPE_MAX(start, span.address) & -WORD;
        size_t size = jitscope_vm_read_some(&subject->memory, start, bytes, WINDOW + OVERLAP);
        size_t offset = find(subject, bytes, size);
        found = offset < size ? start + offset : 0;
    }
    free(bytes);
    return found;
}

static size_t find_names(const struct jitscope_vm_subject *subject, const uint8_t *bytes, size_t size) {
    static const char first_name[] = "DeoptimizationEntry_Eager";
    struct jitscope_vm_span constants = section(subject, ".rodata");
    struct jitscope_v8_builtin_name rows[2];
    for (size_t offset = 0; offset + sizeof rows <= size; offset += WORD) {
        char name[sizeof first_name];
        memcpy(rows, bytes + offset, sizeof rows);
        if (jitscope_vm_span_holds(constants, rows[0].name) &&
            jitscope_vm_span_holds(constants, rows[1].name) && rows[0].kind == rows[1].kind &&
            rows[0].kind > 4 && rows[0].kind < 16 &&
            jitscope_vm_read(&subject->memory, rows[0].name, name, sizeof name) &&
            memcmp(name, first_name, sizeof name) == 0)
            return offset;
    }
    return size;
}

uint64_t jitscope_v8_image_find_names(const struct jitscope_vm_subject *subject,
                                      const struct jitscope_v8_blob *blob) {
    uint64_t address =
        jitscope_vm_symbol_address(subject, "_ZN2v88internal12_GLOBAL__N_1L16builtin_metadataE");
    /* It holds pointers, so its section depends on whether the binary is relocated. */
    struct jitscope_vm_span relocated = section(subject, ".data.rel.ro");
    if (!address)
        address = search(subject, relocated, relocated.address, find_names);
    return address ? address : search(subject, section(subject, ".rodata"), blob->rows, find_names);
}

/* Each row starts with the four prefixes, and then the debugger's bytecodes with 0, 1, 2 and 3 operands. */
static const uint8_t size_rows[3][8] = {
    {1, 1, 1, 1, 1, 2, 3, 4}, {1, 1, 1, 1, 1, 3, 5, 7}, {1, 1, 1, 1, 1, 5, 9, 13}};

/* Given bytes that may start with the table. Returns 0 if they do not. */
static size_t count_bytecodes(const uint8_t *bytes, size_t size) {
    for (size_t count = 128; count <= 256 && 3 * count <= size; count++)
        if (memcmp(bytes, size_rows[0], WORD) == 0 && memcmp(bytes + count, size_rows[1], WORD) == 0 &&
            memcmp(bytes + 2 * count, size_rows[2], WORD) == 0)
            return count;
    return 0;
}

static size_t find_sizes(const struct jitscope_vm_subject *subject, const uint8_t *bytes, size_t size) {
    (void)subject;
    for (const uint8_t *at = bytes; (at = memmem(at, size - (size_t)(at - bytes), size_rows[0], WORD)); at++)
        if (count_bytecodes(at, size - (size_t)(at - bytes)))
            return (size_t)(at - bytes);
    return size;
}

void jitscope_v8_image_find_bytecode_sizes(const struct jitscope_vm_subject *subject,
                                           const struct jitscope_v8_blob *blob,
                                           struct jitscope_v8_bytecode_sizes *sizes_out) {
    uint64_t address =
        jitscope_vm_symbol_address(subject, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE");
    if (!address)
        address = search(subject, section(subject, ".rodata"), blob->rows, find_sizes);
    uint8_t table[sizeof sizes_out->sizes];
    *sizes_out = (struct jitscope_v8_bytecode_sizes){0};
    sizes_out->count =
        count_bytecodes(table, jitscope_vm_read_some(&subject->memory, address, table, sizeof table));
    for (size_t row = 0; row < JITSCOPE_COUNT_OF(sizes_out->sizes); row++)
        memcpy(sizes_out->sizes[row], table + row * sizes_out->count, sizes_out->count);
}
