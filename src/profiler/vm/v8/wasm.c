#include "profiler/vm/v8/wasm.h"

#include "base/must.h"
#include "profiler/vm/v8/image.h"
#include "profiler/vm/v8/wasm_function.h"

enum {
    WORD = sizeof(uint64_t),
    MANAGER_WORDS = 20,
    MODULE_WORDS = 80,
    MAX_TREE_HEIGHT = 48,
    MAX_LISTED = 256 * 1024,
    CODE_ALIGNMENT = 64,
};

enum { KIND_FUNCTION = 0, KIND_TO_C = 1, KIND_TO_JS = 2, TIER_LIFTOFF = 1, TIER_MASK = 3 };

/* A std::map is a header of this shape, whose `key` is the number of nodes. */
struct node {
    uint32_t colour, padding;
    uint64_t parent, left, right;
    uint64_t key, values[2];
};

enum { MAP_WORDS = 5 };

struct wasm_code {
    struct jitscope_v8_object object;
    uint64_t module, start;
    uint32_t size, index, kind, tier;
};

void jitscope_v8_wasm_free(struct jitscope_v8_wasm *wasm) {
    jitscope_table_free(&wasm->starts);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(wasm->modules); i++)
        jitscope_wasm_module_free(&wasm->modules[i].names);
}

static bool may_be_allocated(uint64_t word) {
    return word % WORD == 0 && word > UINT16_MAX && word >> 56 == 0;
}

/* `words` are those at `address`. */
static bool is_map(const struct jitscope_vm_memory *memory, uint64_t address, const uint64_t *words) {
    if ((uint32_t)words[0] != 0 || words[4] > UINT32_MAX)
        return false;
    if (words[4] == 0)
        return words[1] == 0 && words[2] == address && words[3] == address;
    return may_be_allocated(words[1]) &&
           jitscope_vm_read_u64(memory, words[1] + offsetof(struct node, parent)) == address;
}

/* Finds the node with the highest key that is not above `key`. */
static bool search_map(const struct jitscope_vm_memory *memory, uint64_t map, uint64_t key,
                       struct node *node_out) {
    bool is_found = false;
    uint64_t next = jitscope_vm_read_u64(memory, map + offsetof(struct node, parent));
    struct node node;
    for (int height = 0;
         height < MAX_TREE_HEIGHT && next && jitscope_vm_read(memory, next, &node, sizeof node); height++) {
        if (node.key <= key) {
            *node_out = node;
            is_found = true;
        }
        next = node.key <= key ? node.right : node.left;
    }
    return is_found;
}

/* Returns the address of its NativeModule, and its first words; or 0. */
static uint64_t find_module(const struct jitscope_vm_memory *memory, uint64_t spaces, uint64_t address,
                            uint64_t *words) {
    struct node space;
    memset(words, 0, MODULE_WORDS * WORD);
    return spaces && search_map(memory, spaces, address, &space) && address < space.values[0] &&
                   jitscope_vm_read_some(memory, space.values[1], words, MODULE_WORDS * WORD)
               ? space.values[1]
               : 0;
}

static struct jitscope_vm_span find_wire_bytes(const struct jitscope_vm_memory *memory,
                                               const uint64_t *words) {
    for (size_t i = 0; i < MODULE_WORDS; i++) {
        struct jitscope_vm_span bytes;
        char magic[sizeof JITSCOPE_WASM_MAGIC];
        if (may_be_allocated(words[i]) && jitscope_vm_read(memory, words[i], &bytes, sizeof bytes) &&
            bytes.size <= INT32_MAX && jitscope_vm_read(memory, bytes.address, magic, sizeof magic) &&
            memcmp(magic, JITSCOPE_WASM_MAGIC, sizeof magic) == 0)
            return bytes;
    }
    return (struct jitscope_vm_span){0};
}

/* One of V8's variables points to the manager of all such code. */
bool jitscope_v8_wasm_discover(struct jitscope_v8_wasm *wasm, const struct jitscope_vm_subject *subject,
                               uint64_t address) {
    const struct jitscope_vm_memory *memory = &subject->memory;
    size_t count;
    uint64_t *variables = jitscope_v8_image_read_variables(subject, &count);
    for (size_t i = 0; i < count && !wasm->spaces; i++) {
        uint64_t manager[MANAGER_WORDS], module[MODULE_WORDS];
        if (!may_be_allocated(variables[i]) ||
            !jitscope_vm_read(memory, variables[i], manager, sizeof manager))
            continue;
        for (size_t word = 0; word + MAP_WORDS <= MANAGER_WORDS; word++) {
            uint64_t map = variables[i] + word * WORD;
            if (is_map(memory, map, &manager[word]) && find_module(memory, map, address, module) &&
                find_wire_bytes(memory, module).address)
                wasm->spaces = map;
        }
    }
    free(variables);
    return wasm->spaces != 0;
}

/* Succeeds if there is a WasmCode at `pointer` that is of `code->module`, and holds the address. */
static bool read_code(struct jitscope_v8_heap *heap, uint64_t pointer, uint64_t address,
                      struct wasm_code *code) {
    struct jitscope_v8_object *object = &code->object;
    *object = (struct jitscope_v8_object){.address = pointer};
    jitscope_vm_read_some(heap->memory, pointer, object->bytes, sizeof object->bytes);
    uint32_t flags = object->bytes[heap->at.wasm_flags];
    code->start = jitscope_v8_object_word(object, WORD);
    code->size = jitscope_v8_object_u32(object, heap->at.wasm_size);
    code->index = jitscope_v8_object_u32(object, heap->at.wasm_index);
    code->kind = flags & ((1U << heap->at.wasm_kind_bits) - 1);
    code->tier = flags >> heap->at.wasm_kind_bits & TIER_MASK;
    return jitscope_v8_object_word(object, 0) == code->module && address - code->start < code->size;
}

/* Returns the WasmCode in a vector that starts closest below the address, or 0. */
static uint64_t search_vector(struct jitscope_v8_wasm *wasm, const struct jitscope_vm_memory *memory,
                              const uint64_t *ends, uint64_t address) {
    size_t count = (ends[1] - ends[0]) / WORD;
    if (!may_be_allocated(ends[0]) || count == 0 || count > MAX_LISTED)
        return 0;
    uint64_t *codes = jitscope_must_allocate(count, WORD), best = 0, best_start = 0;
    count = jitscope_vm_read_some(memory, ends[0], codes, count * WORD) / WORD;
    for (size_t i = 0; i < count && may_be_allocated(codes[i]); i++) {
        uint64_t start = jitscope_table_get(&wasm->starts, codes[i]);
        if (!start && (start = jitscope_vm_read_u64(memory, codes[i] + WORD)))
            jitscope_must_succeed(jitscope_table_put(&wasm->starts, codes[i], start));
        if (start <= address && start > best_start) {
            best = codes[i];
            best_start = start;
        }
    }
    free(codes);
    return best;
}

/* A module has a map of its code, and then a vector of what it has yet to put into that. */
static bool find_code(struct jitscope_v8_wasm *wasm, struct jitscope_v8_heap *heap, const uint64_t *words,
                      uint64_t address, struct wasm_code *code) {
    for (size_t i = 0; i + MAP_WORDS + 2 <= MODULE_WORDS; i++) {
        struct node node;
        if (!is_map(heap->memory, code->module + i * WORD, &words[i]))
            continue;
        if ((search_map(heap->memory, code->module + i * WORD, address, &node) &&
             read_code(heap, node.values[0], address, code)) ||
            read_code(heap, search_vector(wasm, heap->memory, &words[i + MAP_WORDS], address), address, code))
            return true;
    }
    return false;
}

/* A module may be freed, and another be given the same memory. */
static const struct jitscope_wasm_module *find_names(struct jitscope_v8_wasm *wasm,
                                                     const struct jitscope_vm_memory *memory,
                                                     struct jitscope_vm_span bytes) {
    struct {
        struct jitscope_vm_span bytes;
        uint8_t first[2048], last[2048];
    } summary = {.bytes = bytes};
    size_t size = JITSCOPE_MIN(bytes.size, sizeof summary.first);
    jitscope_vm_read(memory, bytes.address, summary.first, size);
    jitscope_vm_read(memory, bytes.address + bytes.size - size, summary.last, size);
    uint64_t identity = jitscope_hash_bytes(&summary, sizeof summary);
    for (size_t i = 0; i < JITSCOPE_MIN(wasm->module_count, JITSCOPE_COUNT_OF(wasm->modules)); i++)
        if (wasm->modules[i].identity == identity)
            return &wasm->modules[i].names;
    size_t slot = wasm->module_count++ % JITSCOPE_COUNT_OF(wasm->modules);
    jitscope_wasm_module_free(&wasm->modules[slot].names);
    jitscope_wasm_module_read(&wasm->modules[slot].names, memory, bytes);
    wasm->modules[slot].identity = identity;
    return &wasm->modules[slot].names;
}

static bool describe_stub(const struct wasm_code *found, const struct jitscope_buffer *bytes,
                          struct jitscope_v8_code *code) {
    const char *name = found->kind == KIND_TO_JS  ? "wasm-to-js"
                       : found->kind == KIND_TO_C ? "wasm-to-c"
                                                  : "wasm-jump-table";
    if (found->kind > KIND_TO_JS)
        code->kind = JITSCOPE_V8_CODE_JUMP_TABLE;
    return jitscope_v8_code_describe(code, bytes,
                                     (struct jitscope_vm_description){.code.name = name, .is_runtime = true});
}

bool jitscope_v8_wasm_read(struct jitscope_v8_wasm *wasm, struct jitscope_v8_heap *heap,
                           const struct jitscope_arch *arch, uint64_t address,
                           struct jitscope_v8_code *code_out) {
    uint64_t words[MODULE_WORDS];
    struct wasm_code found = {.module = find_module(heap->memory, wasm->spaces, address, words)};
    if (!found.module)
        return false;
    bool is_found = find_code(wasm, heap, words, address, &found);
    if (!is_found || wasm->starts.count > MAX_LISTED) { /* what was remembered may have been freed */
        jitscope_table_free(&wasm->starts);
        wasm->starts = (struct jitscope_table){0};
    }
    if (!is_found && !find_code(wasm, heap, words, address, &found))
        return false;
    *code_out =
        (struct jitscope_v8_code){.kind = JITSCOPE_V8_CODE_WASM, .start = found.start, .size = found.size};
    jitscope_v8_code_add_fields(code_out, &found.object, 0, heap->at.wasm_index + sizeof found.index);

    struct jitscope_buffer bytes = {0};
    jitscope_v8_heap_copy(heap, found.start, found.size, &bytes);
    struct jitscope_vm_span wire_bytes = find_wire_bytes(heap->memory, words);
    bool is_described = false;
    if (found.kind != KIND_FUNCTION)
        is_described = describe_stub(&found, &bytes, code_out);
    else if (wire_bytes.address)
        is_described = jitscope_v8_wasm_function_describe(
            &(struct jitscope_v8_wasm_function){.heap = heap,
                                                .arch = arch,
                                                .names = find_names(wasm, heap->memory, wire_bytes),
                                                .object = &found.object,
                                                .bytes = &bytes,
                                                .index = found.index,
                                                .is_optimised = found.tier != TIER_LIFTOFF},
            code_out);
    jitscope_buffer_free(&bytes);
    return is_described;
}

bool jitscope_v8_wasm_read_import_wrapper(struct jitscope_v8_heap *heap, uint64_t address,
                                          struct jitscope_v8_code *code_out) {
    uint8_t bytes[CODE_ALIGNMENT];
    *code_out = (struct jitscope_v8_code){
        .kind = JITSCOPE_V8_CODE_WASM, .start = address - address % sizeof bytes, .size = sizeof bytes};
    if (!jitscope_vm_read(heap->memory, code_out->start, bytes, sizeof bytes))
        return false;
    jitscope_v8_code_add_witness(code_out, code_out->start, bytes, sizeof bytes);
    /* They may start in mid-instruction, and so are not for showing. */
    return describe_stub(&(struct wasm_code){.kind = KIND_TO_JS}, &(struct jitscope_buffer){0}, code_out);
}
