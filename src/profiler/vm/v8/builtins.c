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

#define FIRST_HANDLER "Builtins_WideHandler"

static enum jitscope_v8_role role_of(const char *name) {
    /* The others enter the interpreter in mid-function, after a deoptimisation or an exception. */
    if (jitscope_text_starts_with(name, "Builtins_InterpreterEnt") ||
        jitscope_text_starts_with(name, "Builtins_BaselineOrInterpreterEnter"))
        return JITSCOPE_V8_ROLE_INTERPRETER;
    if (strcmp(name, "Builtins_BaselineOutOfLinePrologue") == 0)
        return JITSCOPE_V8_ROLE_BASELINE_PROLOGUE;
    return strcmp(name, "Builtins_BaselineLeaveFrame") == 0 ? JITSCOPE_V8_ROLE_BASELINE_EPILOGUE
                                                            : JITSCOPE_V8_ROLE_PLAIN;
}

struct tables {
    struct jitscope_v8_builtin_name rows[MAX_BUILTINS];
    uint8_t places[MAX_BUILTINS * JITSCOPE_V8_MAX_ROW_SIZE];
};

static char *read_name(const struct jitscope_v8_builtins *builtins, uint64_t address) {
    char name[NAME_SIZE] = "";
    jitscope_vm_read_some(&builtins->subject->memory, address, name, sizeof name - 1);
    return *name ? jitscope_must_format("Builtins_%s", name) : NULL;
}

static bool is_first_handler(const struct jitscope_v8_builtins *builtins,
                             const struct jitscope_v8_builtin_name *row) {
    char *name = read_name(builtins, row->name);
    bool is_first = name && strcmp(name, FIRST_HANDLER) == 0;
    free(name);
    return is_first;
}

static int compare_offsets(const void *left, const void *right) {
    const struct jitscope_v8_builtin *a = left, *b = right;
    return JITSCOPE_COMPARE(a->offset, b->offset);
}

/* Nothing says how many there are, but the bytecode handlers come last, and are of one kind. */
static bool list_builtins(struct jitscope_v8_builtins *builtins, const struct tables *tables) {
    uint32_t kinds_seen = 0;
    const struct jitscope_v8_builtin_name *first_handler = NULL;
    for (uint32_t id = 0; id < MAX_BUILTINS; id++) {
        uint32_t place[2];
        memcpy(place, tables->places + id * builtins->blob.row_size, sizeof place);
        uint32_t kind_bit = 1U << tables->rows[id].kind % 32;
        if (!first_handler && !(kinds_seen & kind_bit) && is_first_handler(builtins, &tables->rows[id]))
            first_handler = &tables->rows[id];
        kinds_seen |= kind_bit;
        if ((first_handler && tables->rows[id].kind != first_handler->kind) || place[0] > MAX_BLOB_SIZE ||
            place[1] > MAX_BUILTIN_SIZE)
            break;
        JITSCOPE_MUST_APPEND(&builtins->list,
                             (struct jitscope_v8_builtin){.offset = place[0],
                                                          .size = place[1],
                                                          .id = id,
                                                          .role = first_handler ? JITSCOPE_V8_ROLE_HANDLER
                                                                                : JITSCOPE_V8_ROLE_UNREAD});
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
    jitscope_vm_read_some(&subject->memory, builtins->names, tables->rows, sizeof tables->rows);
    jitscope_vm_read_some(&subject->memory, blob->rows, tables->places, MAX_BUILTINS * blob->row_size);
    bool is_whole = list_builtins(builtins, tables);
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

static void read_builtin(const struct jitscope_v8_builtins *builtins, struct jitscope_v8_builtin *builtin) {
    char *name = jitscope_v8_builtins_name(builtins, builtin->id);
    void *bytes = jitscope_must_allocate(builtin->size, 1);
    struct jitscope_range range = {builtins->blob.code + builtin->offset, builtin->size, bytes};
    if (name && builtin->role == JITSCOPE_V8_ROLE_UNREAD)
        builtin->role = role_of(name);
    if (name && jitscope_vm_read(&builtins->subject->memory, range.address, bytes, range.size))
        builtin->body = jitscope_vm_body_create(
            &(struct jitscope_vm_description){.code = {.struct_size = sizeof(struct jitscope_code),
                                                       .name = name,
                                                       .ranges = &range,
                                                       .range_count = 1},
                                              .is_runtime = true});
    free(bytes);
    free(name);
}

const struct jitscope_v8_builtin *jitscope_v8_builtins_find(struct jitscope_v8_builtins *builtins,
                                                            uint64_t address) {
    uint64_t offset = address - builtins->blob.code;
    if (offset >= builtins->size)
        return NULL;
    struct jitscope_v8_builtin *builtin = bsearch(&offset, builtins->list.items, builtins->list.count,
                                                  sizeof *builtins->list.items, compare_with_builtin);
    if (builtin && !builtin->body)
        read_builtin(builtins, builtin);
    return builtin;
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
    uint64_t row = builtins->names + id * sizeof(struct jitscope_v8_builtin_name);
    return id < builtins->list.count
               ? read_name(builtins, jitscope_vm_read_u64(&builtins->subject->memory, row))
               : NULL;
}
