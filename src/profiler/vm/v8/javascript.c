#include "profiler/vm/v8/javascript.h"

#include "base/must.h"
#include "profiler/vm/v8/exits.h"
#include "profiler/vm/v8/maglev.h"
#include "profiler/vm/v8/symbol.h"
#include "profiler/vm/v8/x86_64.h"

enum { WORD = sizeof(uint64_t), WRAPPER_SHARED = 8, MAX_INLININGS = 2048, MAX_BYTECODE_SIZE = 64 << 20 };

#define UNREADABLE_FUNCTION "[unknown]"

/* As V8 lists them. */
struct inlining {
    uint64_t call_position;
    int32_t literal; /* the index of the function; -1 if the code's own function was inlined into itself */
    int32_t padding;
};

struct draft {
    JITSCOPE_ARRAY(struct jitscope_v8_function)
    functions; /* the code's own, then one for each inlined call */
    JITSCOPE_ARRAY(struct jitscope_inline_call) calls;
    JITSCOPE_ARRAY(uint32_t) call_columns;
    struct jitscope_v8_positions positions;
};

static void free_draft(struct draft *draft) {
    for (size_t i = 0; i < draft->functions.count; i++)
        free(draft->functions.items[i].name);
    free(draft->functions.items);
    free(draft->calls.items);
    free(draft->call_columns.items);
    free(draft->positions.items);
}

static bool start_draft(struct jitscope_v8_javascript *javascript, const struct jitscope_v8_object *shared,
                        struct jitscope_v8_code *code, struct draft *draft) {
    struct jitscope_v8_function function;
    if (!jitscope_v8_function_read(javascript->heap, &javascript->scripts, shared, &function))
        return false;
    JITSCOPE_MUST_APPEND(&draft->functions, function);
    code->shared = jitscope_v8_object_pointer(shared);
    jitscope_v8_code_add_fields(code, shared, 0, javascript->heap->at.shared_script + WORD);
    if (function.script)
        jitscope_v8_code_add_witness(code, function.script_address + JITSCOPE_V8_SCRIPT_ID,
                                     &function.script_id, WORD);
    return true;
}

static void read_positions(struct jitscope_v8_heap *heap, uint64_t pointer, struct draft *draft) {
    struct jitscope_buffer table = {0};
    jitscope_v8_heap_copy_array(heap, pointer, &table);
    draft->positions = jitscope_v8_positions_decode(&heap->at, &table);
    jitscope_buffer_free(&table);
}

static const char *file_of(const struct jitscope_v8_function *function) {
    return function->script ? function->script->file : "";
}

static struct jitscope_v8_place place_of(const struct draft *draft, struct jitscope_v8_position position) {
    return position.inlining < draft->functions.count
               ? jitscope_v8_script_place(draft->functions.items[position.inlining].script,
                                          position.in_script)
               : (struct jitscope_v8_place){0};
}

/* The prologue comes before V8's first position, and counts towards the line of the definition. */
static size_t write_rows(const struct draft *draft, uint32_t size, struct jitscope_line *rows) {
    struct jitscope_v8_place own = draft->functions.items[0].place;
    size_t count = 0;
    rows[count++] = (struct jitscope_line){.line = own.line, .column = own.column};
    for (size_t i = 0; i < draft->positions.count && draft->positions.items[i].offset < size; i++) {
        struct jitscope_v8_position position = draft->positions.items[i];
        struct jitscope_v8_place place = place_of(draft, position);
        struct jitscope_line row = {position.offset, place.line, place.column,
                                    position.inlining < draft->functions.count ? position.inlining : 0, NULL};
        const struct jitscope_line *last = &rows[count - 1];
        if (row.line == last->line && row.column == last->column && row.inline_call == last->inline_call)
            continue;
        count -= last->offset == row.offset;
        rows[count++] = row;
    }
    return count;
}

/* To be freed; NULL if no script names a source map. */
static struct jitscope_vm_origin *list_origins(const struct draft *draft) {
    struct jitscope_vm_origin *origins = NULL;
    for (size_t i = 0; i < draft->functions.count; i++) {
        if (!draft->functions.items[i].origin.script)
            continue;
        if (!origins)
            origins = jitscope_must_allocate(draft->functions.count, sizeof *origins);
        origins[i] = draft->functions.items[i].origin;
    }
    return origins;
}

static bool finish_draft(const struct draft *draft, const struct jitscope_buffer *bytes,
                         struct jitscope_v8_code *code) {
    static const enum jitscope_v8_tier tiers[] = {[JITSCOPE_V8_CODE_BYTECODE] = JITSCOPE_V8_INTERPRETER,
                                                  [JITSCOPE_V8_CODE_BASELINE] = JITSCOPE_V8_BASELINE,
                                                  [JITSCOPE_V8_CODE_MAGLEV] = JITSCOPE_V8_MAGLEV,
                                                  [JITSCOPE_V8_CODE_TURBOFAN] = JITSCOPE_V8_TURBOFAN};
    const struct jitscope_v8_function *own = &draft->functions.items[0];
    struct jitscope_line *rows = jitscope_must_allocate(draft->positions.count + 1, sizeof *rows);
    struct jitscope_vm_origin *origins = list_origins(draft);
    struct jitscope_vm_description details = {
        .code = {.name = own->name,
                 .tier = jitscope_v8_tier_name(tiers[code->kind]),
                 .file = *file_of(own) ? file_of(own) : NULL,
                 .line = own->place.line,
                 .lines = rows,
                 .line_count = draft->positions.count ? write_rows(draft, code->size, rows) : 0,
                 .inline_calls = draft->calls.items,
                 .inline_call_count = draft->calls.count},
        .column = own->place.column,
        .call_columns = draft->call_columns.items,
        .origins = origins,
        .is_interpreted = code->kind == JITSCOPE_V8_CODE_BYTECODE,
        .is_osr = tiers[code->kind] >= JITSCOPE_V8_MAGLEV &&
                  jitscope_v8_x86_is_osr(&(struct jitscope_range){code->start, bytes->size, bytes->data})};
    bool is_described = jitscope_v8_code_describe(code, bytes, details);
    free(origins);
    free(rows);
    return is_described;
}

/* ---- Bytecode and baseline code ---- */

static uint32_t bytecode_size(const struct jitscope_v8_object *bytecode) {
    return (uint32_t)jitscope_v8_integer(jitscope_v8_object_word(bytecode, JITSCOPE_V8_ARRAY_LENGTH));
}

static bool start_from_bytecode(struct jitscope_v8_javascript *javascript,
                                const struct jitscope_v8_object *bytecode,
                                struct jitscope_v8_sighting sighting, struct jitscope_v8_code *code,
                                struct draft *draft) {
    struct jitscope_v8_heap *heap = javascript->heap;
    struct jitscope_v8_object shared;
    if (!jitscope_v8_function_of_bytecode(heap, bytecode, sighting, &shared) ||
        !start_draft(javascript, &shared, code, draft))
        return false;
    read_positions(heap, jitscope_v8_object_word(bytecode, heap->at.bytecode_positions), draft);
    return true;
}

bool jitscope_v8_javascript_read_bytecode(struct jitscope_v8_javascript *javascript, uint64_t pointer,
                                          struct jitscope_v8_sighting sighting,
                                          struct jitscope_v8_code *code_out) {
    struct jitscope_v8_heap *heap = javascript->heap;
    struct jitscope_v8_object bytecode;
    if (!jitscope_v8_heap_read_as(heap, pointer, heap->is.bytecode, &bytecode) ||
        bytecode_size(&bytecode) > MAX_BYTECODE_SIZE)
        return false;
    *code_out = (struct jitscope_v8_code){.kind = JITSCOPE_V8_CODE_BYTECODE,
                                          .start = bytecode.address + heap->at.bytecode_start,
                                          .size = bytecode_size(&bytecode)};
    jitscope_v8_code_add_fields(code_out, &bytecode, 0, 5 * WORD);
    struct draft draft = {0};
    bool is_described = start_from_bytecode(javascript, &bytecode, sighting, code_out, &draft) &&
                        finish_draft(&draft, &(struct jitscope_buffer){0}, code_out);
    free_draft(&draft);
    return is_described;
}

static bool draft_baseline(struct jitscope_v8_javascript *javascript, const struct jitscope_v8_object *object,
                           struct jitscope_v8_sighting sighting, struct jitscope_v8_code *code,
                           struct draft *draft) {
    struct jitscope_v8_heap *heap = javascript->heap;
    struct jitscope_v8_object bytecode;
    if (!jitscope_v8_function_find_bytecode(heap, jitscope_v8_object_word(object, heap->at.code_data),
                                            &bytecode) ||
        !start_from_bytecode(javascript, &bytecode, sighting, code, draft))
        return false;
    jitscope_v8_code_add_fields(code, &bytecode, heap->at.bytecode_positions, WORD);
    struct jitscope_buffer bytecodes = {0}, table = {0};
    jitscope_v8_heap_copy(heap, bytecode.address + heap->at.bytecode_start, bytecode_size(&bytecode),
                          &bytecodes);
    jitscope_v8_heap_copy_array(heap, jitscope_v8_object_word(object, heap->at.code_positions), &table);
    jitscope_v8_positions_to_baseline(&draft->positions, &javascript->bytecode_sizes, &bytecodes, &table);
    jitscope_buffer_free(&bytecodes);
    jitscope_buffer_free(&table);
    return true;
}

uint64_t jitscope_v8_javascript_find_baseline(struct jitscope_v8_javascript *javascript, uint64_t closure) {
    struct jitscope_v8_heap *heap = javascript->heap;
    struct jitscope_v8_object shared, code;
    return jitscope_v8_function_of_closure(heap, closure, &shared) &&
                   jitscope_v8_heap_read_as(heap, jitscope_v8_object_word(&shared, JITSCOPE_V8_SHARED_DATA),
                                            heap->is.code, &code)
               ? jitscope_v8_code_start(heap, &code)
               : 0;
}

/* ---- Optimised code ---- */

static bool read_shared(struct jitscope_v8_heap *heap, uint64_t pointer, struct jitscope_v8_object *shared) {
    if (!jitscope_v8_heap_read(heap, pointer, shared))
        return false;
    if (shared->type == heap->is.shared_wrapper &&
        !jitscope_v8_heap_read(heap, jitscope_v8_object_word(shared, WRAPPER_SHARED), shared))
        return false;
    return shared->type == heap->is.shared;
}

static void add_call(struct jitscope_v8_javascript *javascript, uint64_t shared_pointer,
                     struct jitscope_v8_position call, struct draft *draft) {
    struct jitscope_v8_object shared;
    struct jitscope_v8_function function;
    if (!read_shared(javascript->heap, shared_pointer, &shared) ||
        !jitscope_v8_function_read(javascript->heap, &javascript->scripts, &shared, &function))
        function = (struct jitscope_v8_function){.name = jitscope_must_have(strdup(UNREADABLE_FUNCTION))};
    struct jitscope_v8_place place = place_of(draft, call);
    function.call = call;
    JITSCOPE_MUST_APPEND(&draft->calls, (struct jitscope_inline_call){.name = function.name,
                                                                      .file = file_of(&function),
                                                                      .line = function.place.line,
                                                                      .parent = call.inlining,
                                                                      .call_line = place.line,
                                                                      .call_column = place.column});
    JITSCOPE_MUST_APPEND(&draft->call_columns, function.place.column);
    JITSCOPE_MUST_APPEND(&draft->functions, function);
}

static void read_calls(struct jitscope_v8_javascript *javascript, const struct jitscope_v8_object *data,
                       uint64_t own_shared, struct draft *draft) {
    struct jitscope_v8_heap *heap = javascript->heap;
    struct jitscope_v8_object literals;
    struct jitscope_buffer list = {0};
    if (jitscope_v8_heap_read_array(heap, jitscope_v8_heap_item(heap, data, heap->at.deopt_literals),
                                    &literals))
        jitscope_v8_heap_copy_array(heap, jitscope_v8_heap_item(heap, data, heap->at.deopt_id + 2U), &list);
    for (size_t i = 0; i < JITSCOPE_MIN(list.size / sizeof(struct inlining), MAX_INLININGS); i++) {
        struct inlining inlining;
        memcpy(&inlining, list.data + i * sizeof inlining, sizeof inlining);
        add_call(javascript,
                 inlining.literal < 0 ? own_shared
                                      : jitscope_v8_heap_item(heap, &literals, (size_t)inlining.literal),
                 jitscope_v8_position_unpack(inlining.call_position), draft);
    }
    jitscope_buffer_free(&list);
}

static bool draft_optimised(struct jitscope_v8_javascript *javascript,
                            const struct jitscope_v8_object *object, struct jitscope_v8_sighting sighting,
                            struct jitscope_v8_code *code, struct draft *draft) {
    struct jitscope_v8_heap *heap = javascript->heap;
    struct jitscope_v8_object data, shared, in_frame;
    bool has_closure = jitscope_v8_function_of_closure(heap, sighting.closure, &in_frame);
    /* Code that cannot be deoptimised, or already has been, may lack this data. */
    bool has_data =
        jitscope_v8_heap_read_array(heap, jitscope_v8_object_word(object, heap->at.code_data), &data) &&
        read_shared(heap, jitscope_v8_heap_item(heap, &data, heap->at.deopt_id + 1U), &shared);
    /* If the two differ, this code may have taken the place of the code that was sampled. */
    if (has_data ? has_closure && in_frame.address != shared.address : !has_closure)
        return false;
    if (!start_draft(javascript, has_data ? &shared : &in_frame, code, draft))
        return false;
    if (has_data) {
        jitscope_v8_code_add_fields(code, &data, JITSCOPE_V8_ARRAY_ITEMS + heap->at.deopt_id * WORD, WORD);
        read_calls(javascript, &data, code->shared, draft);
    }
    read_positions(heap, jitscope_v8_object_word(object, heap->at.code_positions), draft);
    return true;
}

static void complete_positions(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *object,
                               const struct jitscope_buffer *bytes, const struct jitscope_v8_code *code,
                               struct draft *draft) {
    struct jitscope_v8_positions exits = jitscope_v8_exits_read(heap, object, bytes),
                                 *positions = &draft->positions;
    if (code->kind == JITSCOPE_V8_CODE_MAGLEV && heap->at.needs_maglev_points) {
        free(positions->items);
        *positions = jitscope_v8_maglev_positions(heap, code, bytes, &exits, draft->functions.items,
                                                  draft->functions.count);
    }
    while (exits.count && positions->count &&
           positions->items[positions->count - 1].offset > exits.items[0].offset)
        positions->count--;
    for (size_t i = 0; i < exits.count; i++)
        JITSCOPE_MUST_APPEND(positions, exits.items[i]);
    free(exits.items);
}

bool jitscope_v8_javascript_describe(struct jitscope_v8_javascript *javascript,
                                     const struct jitscope_v8_object *object,
                                     const struct jitscope_buffer *bytes,
                                     struct jitscope_v8_sighting sighting, struct jitscope_v8_code *code) {
    struct draft draft = {0};
    bool is_drafted = code->kind == JITSCOPE_V8_CODE_BASELINE
                          ? draft_baseline(javascript, object, sighting, code, &draft)
                          : draft_optimised(javascript, object, sighting, code, &draft);
    if (is_drafted && code->kind != JITSCOPE_V8_CODE_BASELINE)
        complete_positions(javascript->heap, object, bytes, code, &draft);
    bool is_described = is_drafted && finish_draft(&draft, bytes, code);
    free_draft(&draft);
    return is_described;
}
