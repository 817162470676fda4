#include "profiler/vm/v8/builtins.h"

#include "base/must.h"
#include "base/table.h"
#include "base/text.h"

enum {
    MAX_BUILTINS = 4096,
    MAX_BUILTIN_SIZE = 1 << 18,
    MAX_BLOB_SIZE = 16 << 20,
    NAME_SIZE = 96,
    PAGE = 4096,
    PAGE_SAMPLE = 256,
};

#define FIRST_HANDLER "WideHandler"

static enum jitscope_v8_role role_of(const char *name) {
    /* The others enter the interpreter in mid-function, after a deoptimisation or an exception. */
    if (jitscope_text_starts_with(name, "InterpreterEnt") ||
        jitscope_text_starts_with(name, "BaselineOrInterpreterEnter"))
        return JITSCOPE_V8_ROLE_INTERPRETER;
    if (strcmp(name, "BaselineOutOfLinePrologue") == 0)
        return JITSCOPE_V8_ROLE_BASELINE_PROLOGUE;
    return strcmp(name, "BaselineLeaveFrame") == 0 ? JITSCOPE_V8_ROLE_BASELINE_EPILOGUE
                                                   : JITSCOPE_V8_ROLE_PLAIN;
}

struct tables {
    struct jitscope_v8_builtin_name rows[MAX_BUILTINS];
    uint8_t places[MAX_BUILTINS * JITSCOPE_V8_MAX_ROW_SIZE];
    struct jitscope_vm_piece pieces[MAX_BUILTINS];
    char names[MAX_BUILTINS][NAME_SIZE];
};

/* Returns how many names it read, which may be more than there are builtins. */
static size_t read_tables(const struct jitscope_v8_builtins *builtins, struct tables *tables) {
    const struct jitscope_vm_memory *memory = &builtins->subject->memory;
    size_t count = jitscope_vm_read_some(memory, builtins->names, tables->rows, sizeof tables->rows) /
                   sizeof *tables->rows;
    jitscope_vm_read_some(memory, builtins->blob.rows, tables->places, sizeof tables->places);
    for (size_t i = 0; i < count; i++)
        tables->pieces[i] = (struct jitscope_vm_piece){tables->rows[i].name, tables->names[i], NAME_SIZE - 1};
    return memory->gather(memory->context, tables->pieces, count) / (NAME_SIZE - 1);
}

static int compare_offsets(const void *left, const void *right) {
    const struct jitscope_v8_builtin *a = left, *b = right;
    return JITSCOPE_COMPARE(a->offset, b->offset);
}

/* Nothing says how many there are, but the bytecode handlers come last, and are of one kind. */
static bool list_builtins(struct jitscope_v8_builtins *builtins, const struct tables *tables, size_t count) {
    const struct jitscope_v8_builtin_name *first_handler = NULL;
    for (uint32_t id = 0; id < count; id++) {
        uint32_t place[2];
        memcpy(place, tables->places + id * builtins->blob.row_size, sizeof place);
        if (strcmp(tables->names[id], FIRST_HANDLER) == 0)
            first_handler = &tables->rows[id];
        if ((first_handler && tables->rows[id].kind != first_handler->kind) || place[0] > MAX_BLOB_SIZE ||
            place[1] > MAX_BUILTIN_SIZE)
            break;
        JITSCOPE_MUST_APPEND(&builtins->list, (struct jitscope_v8_builtin){
                                                  .offset = place[0],
                                                  .size = place[1],
                                                  .id = id,
                                                  .role = first_handler ? JITSCOPE_V8_ROLE_HANDLER
                                                                        : role_of(tables->names[id])});
        builtins->size = JITSCOPE_MAX(builtins->size, place[0] + place[1]);
    }
    JITSCOPE_ARRAY_SORT(&builtins->list, compare_offsets);
    return first_handler != NULL;
}

bool jitscope_v8_builtins_init(struct jitscope_v8_builtins *builtins,
                               const struct jitscope_vm_subject *subject,
                               const struct jitscope_v8_blob *blob) {
    *builtins = (struct jitscope_v8_builtins){.subject = subject,
                                              .blob = *blob,
                                              .names = jitscope_v8_image_find_names(subject, blob),
                                              .have_symbols =
                                                  jitscope_vm_symbol_address(subject, "Builtins_JSEntry")};
    struct tables *tables = jitscope_must_allocate(1, sizeof *tables);
    bool is_whole = list_builtins(builtins, tables, read_tables(builtins, tables));
    free(tables);
    return is_whole;
}

void jitscope_v8_builtins_free(struct jitscope_v8_builtins *builtins) {
    for (size_t i = 0; i < builtins->list.count; i++)
        jitscope_vm_body_release(builtins->list.items[i].body);
    free(builtins->list.items);
    free(builtins->page_hashes);
}

static int compare_with_builtin(const void *key, const void *item) {
    const struct jitscope_v8_builtin *builtin = item;
    uint64_t offset = *(const uint64_t *)key;
    return offset < builtin->offset ? -1 : offset - builtin->offset >= builtin->size;
}

struct jitscope_v8_builtin *jitscope_v8_builtins_find(struct jitscope_v8_builtins *builtins,
                                                      uint64_t address) {
    uint64_t offset = address - builtins->blob.code;
    return offset < builtins->size ? bsearch(&offset, builtins->list.items, builtins->list.count,
                                             sizeof *builtins->list.items, compare_with_builtin)
                                   : NULL;
}

uint64_t jitscope_v8_builtins_recall_copy(const struct jitscope_v8_builtins *builtins, uint64_t address) {
    for (size_t i = 0; i < JITSCOPE_MIN(builtins->copy_count, JITSCOPE_V8_BLOB_COPIES); i++)
        if (address - builtins->copies[i] < builtins->size)
            return builtins->blob.code + (address - builtins->copies[i]);
    return 0;
}

static uint64_t hash_of_page(const struct jitscope_v8_builtins *builtins, uint64_t address) {
    uint8_t bytes[PAGE_SAMPLE];
    return jitscope_vm_read(&builtins->subject->memory, address, bytes, sizeof bytes)
               ? jitscope_hash_bytes(bytes, sizeof bytes)
               : 0;
}

/* A copy starts at a page, and its code is the same wherever it lies. */
uint64_t jitscope_v8_builtins_detect_copy(struct jitscope_v8_builtins *builtins, uint64_t address) {
    size_t page_count = (builtins->size + PAGE - 1) / PAGE;
    if (!builtins->page_hashes) {
        builtins->page_hashes = jitscope_must_allocate(page_count + 1, sizeof *builtins->page_hashes);
        for (size_t i = 0; i < page_count; i++)
            builtins->page_hashes[i] = hash_of_page(builtins, builtins->blob.code + i * PAGE);
    }
    uint64_t page = address - address % PAGE, hash = hash_of_page(builtins, page);
    for (size_t i = 0; hash && i < page_count; i++) {
        if (builtins->page_hashes[i] == hash &&
            hash_of_page(builtins, page - i * PAGE) == builtins->page_hashes[0]) {
            builtins->copies[builtins->copy_count++ % JITSCOPE_V8_BLOB_COPIES] = page - i * PAGE;
            return jitscope_v8_builtins_recall_copy(builtins, address);
        }
    }
    return 0;
}

char *jitscope_v8_builtins_name(const struct jitscope_v8_builtins *builtins, uint32_t id) {
    const struct jitscope_vm_memory *memory = &builtins->subject->memory;
    char name[NAME_SIZE] = "";
    if (id < builtins->list.count)
        jitscope_vm_read_some(
            memory,
            jitscope_vm_read_u64(memory, builtins->names + id * sizeof(struct jitscope_v8_builtin_name)),
            name, sizeof name - 1);
    return *name ? jitscope_must_format("Builtins_%s", name) : NULL;
}

struct jitscope_vm_body *jitscope_v8_builtins_body(const struct jitscope_v8_builtins *builtins,
                                                   struct jitscope_v8_builtin *builtin) {
    if (builtin->body)
        return builtin->body;
    char *name = jitscope_v8_builtins_name(builtins, builtin->id);
    void *bytes = jitscope_must_allocate(builtin->size, 1);
    struct jitscope_range range = {builtins->blob.code + builtin->offset, builtin->size, bytes};
    if (name && jitscope_vm_read(&builtins->subject->memory, range.address, bytes, range.size))
        builtin->body = jitscope_vm_body_create(
            &(struct jitscope_vm_description){.code = {.struct_size = sizeof(struct jitscope_code),
                                                       .name = name,
                                                       .ranges = &range,
                                                       .range_count = 1},
                                              .is_runtime = true});
    free(bytes);
    free(name);
    return builtin->body;
}
