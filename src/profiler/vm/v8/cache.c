#include "profiler/vm/v8/cache.h"

#include "base/clock.h"
#include "base/must.h"
#include "base/table.h"

/* For other code to be seen at an address within these times, V8 would have to finish a full collection and
   then compile. The longer is for the same closure, whose address would have had to be reused as well. */
#define TRUSTED_FOR (20 * JITSCOPE_MILLISECOND)
#define LIKELY_FOR (50 * JITSCOPE_MILLISECOND)

static struct jitscope_v8_entry *entry_of(struct jitscope_range_node *node) {
    return (struct jitscope_v8_entry *)node;
}

static size_t footprint_of(const struct jitscope_v8_entry *entry) {
    return sizeof *entry + entry->code.body->footprint;
}

static void remove_entry(struct jitscope_v8_cache *cache, struct jitscope_v8_entry *entry) {
    jitscope_range_tree_remove(&cache->tree, &entry->node);
    cache->footprint -= footprint_of(entry);
    jitscope_vm_body_release(entry->code.body);
    free(entry);
}

void jitscope_v8_cache_free(struct jitscope_v8_cache *cache) {
    while (cache->tree.root)
        remove_entry(cache, entry_of(cache->tree.root));
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

void jitscope_v8_cache_trim(struct jitscope_v8_cache *cache, uint64_t time, size_t limit) {
    if (cache->footprint <= limit)
        return;
    for (uint64_t age = UINT64_C(1) << 36; cache->footprint > limit / 2; age /= 4) {
        struct jitscope_range_node *node;
        for (uint64_t address = 0; (node = jitscope_range_tree_next(&cache->tree, address));) {
            address = node->address + node->size;
            if (distance(entry_of(node)->checked_at, time) >= age)
                remove_entry(cache, entry_of(node));
        }
    }
}

/* Hashes the witnesses, or gives 0 if they are gone. With the same call, it reads the pointer to a function
   at `field`, unless that is 0. */
static uint64_t hear(struct jitscope_v8_heap *heap, const struct jitscope_v8_code *code, uint64_t field,
                     uint64_t *shared_out) {
    uint8_t bytes[JITSCOPE_V8_MAX_WITNESSES * JITSCOPE_V8_MAX_WITNESS_SIZE];
    struct jitscope_vm_piece pieces[JITSCOPE_V8_MAX_WITNESSES + 1] = {0};
    size_t count = 0, size = 0;
    for (; count < code->witness_count; size += code->witnesses[count++].size)
        pieces[count] = (struct jitscope_vm_piece){code->witnesses[count].address, bytes + size,
                                                   code->witnesses[count].size};
    if (field)
        pieces[count++] = (struct jitscope_vm_piece){field, shared_out, sizeof *shared_out};
    if (heap->memory->gather(heap->memory->context, pieces, count) < size)
        return 0;
    uint64_t testimony = 0;
    for (size_t i = 0; i < code->witness_count; i++)
        testimony = jitscope_v8_testimony_add(testimony, pieces[i].bytes, pieces[i].size);
    return testimony;
}

static bool are_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* As after the collector has moved what a function points to. */
static bool is_read_again(const struct jitscope_v8_code *earlier, const struct jitscope_v8_code *later) {
    const struct jitscope_code *a = &earlier->body->description.code, *b = &later->body->description.code;
    if (earlier->start != later->start || earlier->size != later->size || !are_equal(a->name, b->name) ||
        !are_equal(a->file, b->file) || !are_equal(a->tier, b->tier) || a->line != b->line ||
        earlier->body->description.column != later->body->description.column ||
        a->line_count != b->line_count || a->inline_call_count != b->inline_call_count)
        return false;
    for (size_t i = 0; i < a->inline_call_count; i++)
        if (!are_equal(a->inline_calls[i].name, b->inline_calls[i].name) ||
            !are_equal(a->inline_calls[i].file, b->inline_calls[i].file) ||
            a->inline_calls[i].line != b->inline_calls[i].line)
            return false;
    return a->line_count == 0 || memcmp(a->lines, b->lines, a->line_count * sizeof *a->lines) == 0;
}

struct jitscope_v8_entry *jitscope_v8_cache_add(struct jitscope_v8_cache *cache,
                                                const struct jitscope_v8_code *code,
                                                struct jitscope_v8_sighting sighting) {
    struct jitscope_v8_entry *entry = jitscope_must_allocate(1, sizeof *entry);
    *entry = (struct jitscope_v8_entry){.node = {.address = code->start, .size = code->size},
                                        .code = *code,
                                        .serial = ++cache->last_serial,
                                        .checked_at = sighting.time,
                                        .closure = sighting.closure};
    for (struct jitscope_range_node *node;
         (node = jitscope_range_tree_find(&cache->tree, code->start, code->size));) {
        struct jitscope_v8_entry *earlier = entry_of(node);
        if (is_read_again(&earlier->code, &entry->code)) {
            jitscope_vm_body_release(entry->code.body);
            entry->code.body = jitscope_vm_body_retain(earlier->code.body);
        }
        remove_entry(cache, earlier);
    }
    jitscope_range_tree_add(&cache->tree, &entry->node);
    cache->footprint += footprint_of(entry);
    return entry;
}

struct jitscope_v8_entry *jitscope_v8_cache_find(struct jitscope_v8_cache *cache, uint64_t address) {
    return entry_of(jitscope_range_tree_find(&cache->tree, address, 1));
}

enum jitscope_v8_verdict jitscope_v8_entry_check(struct jitscope_v8_entry *entry,
                                                 struct jitscope_v8_heap *heap,
                                                 struct jitscope_v8_sighting sighting) {
    const struct jitscope_v8_code *code = &entry->code;
    uint64_t age = distance(entry->checked_at, sighting.time), closure = code->shared ? sighting.closure : 0;
    bool is_same_closure = closure && closure == entry->closure;
    if (age == 0 || (is_same_closure && age < TRUSTED_FOR))
        return JITSCOPE_V8_VALID;
    uint64_t shared = 0,
             testimony = hear(heap, code, closure ? closure - 1 + heap->at.function_shared : 0, &shared);
    if (closure && shared != code->shared && sighting.feedback &&
        jitscope_vm_read_u64(heap->memory, sighting.feedback - 1 + JITSCOPE_V8_FEEDBACK_SHARED) ==
            code->shared)
        shared = code->shared;
    /* The code may have been moved or freed only since the sample, or the process may have ended. */
    if (testimony != code->testimony) {
        bool nothing_differs = shared == 0 && code->kind != JITSCOPE_V8_CODE_BYTECODE;
        bool is_recent =
            age < LIKELY_FOR && (is_same_closure || nothing_differs || (closure && shared == code->shared));
        return is_recent || (is_same_closure && testimony == 0) ? JITSCOPE_V8_LIKELY : JITSCOPE_V8_STALE;
    }
    /* Witnesses that have died can stay as they were for a while. */
    if (code->is_provisional || (closure && shared != code->shared))
        return JITSCOPE_V8_LIKELY;
    entry->checked_at = sighting.time;
    entry->closure = sighting.closure;
    return JITSCOPE_V8_VALID;
}
