#include "profiler/vm/v8/lookup.h"

#include "base/clock.h"
#include "profiler/vm/v8/stubs.h"
#include "profiler/vm/v8/x86_64.h"

#define SWEPT_EVERY JITSCOPE_SECOND
#define MISS_KEPT_FOR (10 * JITSCOPE_MILLISECOND)
#define WASM_SOUGHT_AGAIN_AFTER (50 * JITSCOPE_MILLISECOND)
#define WASM_SOUGHT_EVERY (2 * JITSCOPE_SECOND)

enum { MISS_BLOCK = 64 };

enum { MAX_FOOTPRINT = 16 << 20, MAX_FOR_ALL = 40 << 20, LEAST_LIMIT = 1 << 20 };

/* A build or a test runner starts a node for each CPU, and the limit on memory is for all of them. */
static struct { size_t footprint, process_count; } all;

/* One frame of machine code. */
struct query {
    struct jitscope_v8_process *process;
    const struct jitscope_vm_walk *walk;
    const struct jitscope_frame_state *frame;
    uint64_t address;
};

/* Samples of different threads may come out of order. */
static bool is_within(uint64_t time, uint64_t earlier, uint64_t period) {
    return earlier && time - earlier + period < 2 * period;
}

static void count_footprint(struct jitscope_v8_process *process) {
    size_t footprint = process->cache.footprint + process->javascript.scripts.footprint;
    all.process_count += (footprint > 0) - (process->footprint > 0);
    all.footprint += footprint - process->footprint;
    process->footprint = footprint;
}

void jitscope_v8_lookup_tidy(struct jitscope_v8_process *process, uint64_t time) {
    count_footprint(process);
    size_t limit = MAX_FOOTPRINT;
    if (all.footprint > MAX_FOR_ALL)
        limit = JITSCOPE_MAX(JITSCOPE_MIN(limit, MAX_FOR_ALL / all.process_count), LEAST_LIMIT);
    jitscope_v8_cache_trim(&process->cache, time, limit);
    jitscope_v8_heap_forget_objects(&process->heap);
    if (is_within(time, process->swept_at, SWEPT_EVERY))
        return;
    process->swept_at = time;
    jitscope_v8_heap_forget_maps(&process->heap);
    if (process->javascript.scripts.footprint > limit / 2)
        jitscope_v8_scripts_free(&process->javascript.scripts);
}

void jitscope_v8_lookup_forget(struct jitscope_v8_process *process) {
    jitscope_v8_cache_free(&process->cache);
    jitscope_v8_scripts_free(&process->javascript.scripts);
    count_footprint(process);
}

/* Returns whether `*place_out` already holds the answer. Otherwise the caller is to put it there. */
static bool recall_place(struct jitscope_v8_process *process, uint64_t address, uint64_t serial,
                         struct jitscope_return_place **place_out) {
    size_t slot = jitscope_hash_u64(address) % JITSCOPE_COUNT_OF(process->places);
    bool is_known = process->places[slot].address == address && process->places[slot].serial == serial;
    process->places[slot].address = address;
    process->places[slot].serial = serial;
    *place_out = &process->places[slot].place;
    return is_known;
}

struct jitscope_return_place jitscope_v8_lookup_place_in_builtin(struct jitscope_v8_process *process,
                                                                 const struct jitscope_vm_walk *walk,
                                                                 const struct jitscope_v8_builtin *builtin,
                                                                 uint64_t address) {
    const struct jitscope_vm_body *body = builtin->body;
    struct jitscope_return_place *place;
    if (!body)
        return (struct jitscope_return_place){0};
    const struct jitscope_range *code = body->description.code.ranges;
    if (!recall_place(process, address, 0, &place))
        *place = jitscope_v8_x86_place_in_builtin(walk->arch, code, address - code->address);
    return *place;
}

/* Generated code always has a frame when it calls. */
static struct jitscope_return_place place_in(const struct query *query, enum jitscope_v8_code_kind kind,
                                             const struct jitscope_range *code) {
    return query->frame->interrupted
               ? jitscope_v8_x86_place_in_code(query->walk->arch, kind, code, query->address - code->address)
               : (struct jitscope_return_place){0};
}

static struct jitscope_return_place place_in_entry(const struct query *query,
                                                   const struct jitscope_v8_entry *entry) {
    struct jitscope_return_place *place;
    if (!query->frame->interrupted)
        return (struct jitscope_return_place){0};
    if (!recall_place(query->process, query->address, entry->serial, &place))
        *place = place_in(query, entry->code.kind, entry->code.body->description.code.ranges);
    return *place;
}

struct jitscope_v8_sighting jitscope_v8_lookup_sight(const struct jitscope_v8_process *process,
                                                     const struct jitscope_vm_walk *walk,
                                                     const struct jitscope_frame_state *frame) {
    /* The interpreter also builds a frame of another type, to have a function compiled. */
    uint64_t closure = jitscope_v8_frame_object(walk, frame, JITSCOPE_V8_SLOT_FUNCTION);
    if (!closure || !jitscope_v8_frame_object(walk, frame, JITSCOPE_V8_SLOT_MARKER))
        return (struct jitscope_v8_sighting){.time = walk->time};
    return (struct jitscope_v8_sighting){
        .time = walk->time,
        .closure = closure,
        .feedback = jitscope_v8_frame_object(walk, frame, process->heap.at.feedback_slot),
        .closure_slot = frame->registers[JITSCOPE_REGISTER_FP] - JITSCOPE_V8_SLOT_FUNCTION};
}

static struct jitscope_v8_sighting sighting_of(const struct query *query, enum jitscope_v8_code_kind kind,
                                               struct jitscope_return_place place) {
    const struct jitscope_frame_state *frame = query->frame;
    struct jitscope_v8_sighting sighting = {.time = query->walk->time};
    if (place.kind == JITSCOPE_RETURN_IN_FRAME)
        sighting = jitscope_v8_lookup_sight(query->process, query->walk, frame);
    if (kind != JITSCOPE_V8_CODE_BASELINE)
        sighting.feedback = 0;
    else if (!sighting.closure && jitscope_frame_knows(frame, JITSCOPE_V8_CLOSURE_REGISTER) &&
             jitscope_v8_is_pointer(frame->registers[JITSCOPE_V8_CLOSURE_REGISTER]))
        sighting.closure = frame->registers[JITSCOPE_V8_CLOSURE_REGISTER];
    return sighting;
}

static struct jitscope_v8_found keep(const struct query *query, const struct jitscope_v8_code *code,
                                     struct jitscope_v8_sighting sighting) {
    const struct jitscope_v8_entry *entry = jitscope_v8_cache_add(&query->process->cache, code, sighting);
    return (struct jitscope_v8_found){
        .code = &entry->code, .is_known = true, .place = place_in_entry(query, entry)};
}

static bool describe(const struct query *query, const struct jitscope_v8_object *object,
                     const struct jitscope_buffer *bytes, struct jitscope_v8_sighting sighting,
                     struct jitscope_v8_code *code) {
    struct jitscope_v8_process *process = query->process;
    switch (code->kind) {
    case JITSCOPE_V8_CODE_BASELINE:
    case JITSCOPE_V8_CODE_MAGLEV:
    case JITSCOPE_V8_CODE_TURBOFAN:
        return jitscope_v8_javascript_describe(&process->javascript, object, bytes, sighting, code);
    case JITSCOPE_V8_CODE_REGEXP:
        return jitscope_v8_stubs_describe_regexp(&process->heap, object, bytes, &query->walk->stack,
                                                 query->frame->registers[JITSCOPE_REGISTER_SP], code);
    default:
        return jitscope_v8_stubs_describe(&process->heap, &process->builtins, object, bytes, code);
    }
}

static struct jitscope_v8_found read_from_heap(const struct query *query) {
    struct jitscope_v8_heap *heap = &query->process->heap;
    struct jitscope_v8_object object;
    struct jitscope_v8_code code;
    struct jitscope_buffer bytes = {0};
    struct jitscope_v8_found found = {0};
    if (jitscope_v8_code_find(heap, query->address, &object, &code) &&
        jitscope_v8_heap_copy(heap, code.start, code.size, &bytes)) {
        found.is_known = true;
        found.place = place_in(query, code.kind, &(struct jitscope_range){code.start, code.size, bytes.data});
        struct jitscope_v8_sighting sighting = sighting_of(query, code.kind, found.place);
        if (describe(query, &object, &bytes, sighting, &code))
            found = keep(query, &code, sighting);
    }
    jitscope_buffer_free(&bytes);
    return found;
}

static bool has_frame_type(const struct query *query, uint32_t type) {
    return jitscope_v8_frame_slot(query->walk, query->frame, JITSCOPE_V8_SLOT_MARKER) == (uint64_t)type << 1;
}

static bool discover_wasm(const struct query *query) {
    struct jitscope_v8_process *process = query->process;
    /* A function that has no frame shows its caller's, and optimised JavaScript calls with no wrapper. */
    bool is_likely = has_frame_type(query, process->heap.is.frame_wasm) ||
                     has_frame_type(query, process->heap.is.frame_js_to_wasm);
    uint64_t period = is_likely ? WASM_SOUGHT_AGAIN_AFTER : WASM_SOUGHT_EVERY;
    if (process->wasm.spaces || is_within(query->walk->time, process->wasm_sought_at, period))
        return false;
    process->wasm_sought_at = query->walk->time;
    return jitscope_v8_wasm_discover(&process->wasm, process->subject, query->address);
}

static struct jitscope_v8_found read_afresh(const struct query *query) {
    struct jitscope_v8_process *process = query->process;
    struct jitscope_v8_sighting sighting = {.time = query->walk->time};
    struct jitscope_v8_code code;
    if (jitscope_v8_wasm_read(&process->wasm, &process->heap, query->walk->arch, query->address, &code))
        return keep(query, &code, sighting);
    struct jitscope_v8_found found = read_from_heap(query);
    if (!found.is_known)
        found.builtin = jitscope_v8_builtins_detect_copy(&process->builtins, query->address);
    if (found.is_known || found.builtin)
        return found;
    if ((discover_wasm(query) &&
         jitscope_v8_wasm_read(&process->wasm, &process->heap, query->walk->arch, query->address, &code)) ||
        (has_frame_type(query, process->heap.is.frame_wasm_to_js) &&
         jitscope_v8_wasm_read_import_wrapper(&process->heap, query->address, &code)))
        return keep(query, &code, sighting);
    return found;
}

/* Another JIT may run in the same process, and a search that fails is slow. */
static struct jitscope_v8_found read_unless_missed(const struct query *query) {
    struct jitscope_v8_process *process = query->process;
    uint64_t block = query->address / MISS_BLOCK;
    size_t slot = jitscope_hash_u64(block) % JITSCOPE_COUNT_OF(process->misses);
    if (process->misses[slot].block == block &&
        is_within(query->walk->time, process->misses[slot].time, MISS_KEPT_FOR))
        return (struct jitscope_v8_found){0};
    struct jitscope_v8_found found = read_afresh(query);
    if (!found.is_known && !found.builtin) {
        process->misses[slot].block = block;
        process->misses[slot].time = query->walk->time;
    }
    return found;
}

struct jitscope_v8_found jitscope_v8_lookup_machine_code(struct jitscope_v8_process *process,
                                                         const struct jitscope_vm_walk *walk,
                                                         const struct jitscope_frame_state *frame) {
    struct query query = {process, walk, frame, jitscope_frame_address(frame)};
    struct jitscope_v8_entry *entry = jitscope_v8_cache_find(&process->cache, query.address);
    if (!entry || entry->code.kind == JITSCOPE_V8_CODE_BYTECODE)
        return read_unless_missed(&query);
    struct jitscope_v8_found cached = {
        .code = &entry->code, .is_known = true, .place = place_in_entry(&query, entry)};
    enum jitscope_v8_verdict verdict =
        jitscope_v8_entry_check(entry, &process->heap, sighting_of(&query, entry->code.kind, cached.place));
    if (verdict == JITSCOPE_V8_VALID)
        return cached;
    struct jitscope_v8_found found = read_unless_missed(&query);
    return found.code || found.builtin || verdict == JITSCOPE_V8_STALE ? found : cached;
}

const struct jitscope_v8_code *jitscope_v8_lookup_bytecode(struct jitscope_v8_process *process,
                                                           uint64_t bytecode,
                                                           struct jitscope_v8_sighting sighting) {
    uint64_t start = bytecode - 1 + process->heap.at.bytecode_start;
    struct jitscope_v8_entry *entry = jitscope_v8_cache_find(&process->cache, start);
    enum jitscope_v8_verdict verdict =
        entry && entry->code.kind == JITSCOPE_V8_CODE_BYTECODE && entry->code.start == start
            ? jitscope_v8_entry_check(entry, &process->heap, sighting)
            : JITSCOPE_V8_STALE;
    struct jitscope_v8_code code;
    if (verdict != JITSCOPE_V8_VALID &&
        jitscope_v8_javascript_read_bytecode(&process->javascript, bytecode, sighting, &code))
        return &jitscope_v8_cache_add(&process->cache, &code, sighting)->code;
    return verdict == JITSCOPE_V8_STALE ? NULL : &entry->code;
}
