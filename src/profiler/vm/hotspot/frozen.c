#include "profiler/vm/hotspot/frozen.h"

#include "base/must.h"
#include "profiler/model/terms.h"
#include "profiler/vm/hotspot/code_cache.h"
#include "profiler/vm/hotspot/continuation.h"
#include "profiler/vm/hotspot/method.h"
#include "profiler/vm/hotspot/nmethod.h"

enum { WORD = sizeof(uint64_t), LINK_SIZE = 2 * WORD };

/* A walk over one chunk, whose addresses count from its start. */
struct cursor {
    struct jitscope_hotspot_jvm *jvm;
    struct jitscope_stack_copy chunk;
    uint64_t sp;         /* just above the return address that leads into the frame */
    uint64_t unextended; /* the same, before an interpreted callee took more room */
};

static uint64_t word_at(const struct cursor *cursor, uint64_t address) {
    uint64_t word;
    return jitscope_stack_copy_read(&cursor->chunk, address, &word) ? word : 0;
}

/* A chunk may move, so its pointers into itself are distances in words. */
static struct jitscope_vm_frame step_interpreted(struct cursor *cursor) {
    uint64_t link = cursor->sp - LINK_SIZE, fp = link + word_at(cursor, link) * WORD;
    const struct jitscope_hotspot_method *method =
        jitscope_hotspot_method_find(cursor->jvm, word_at(cursor, fp + JITSCOPE_HOTSPOT_METHOD_SLOT));
    uint64_t bytecode = word_at(cursor, fp + JITSCOPE_HOTSPOT_BYTECODE_SLOT);
    if (!method || fp < cursor->sp || fp >= cursor->chunk.size)
        return (struct jitscope_vm_frame){0};
    bool is_last =
        fp + word_at(cursor, fp + JITSCOPE_HOTSPOT_LOCALS_SLOT) * WORD + WORD >= cursor->chunk.size;
    cursor->sp = is_last ? cursor->chunk.size : fp + LINK_SIZE;
    cursor->unextended = fp + word_at(cursor, fp + JITSCOPE_HOTSPOT_SENDER_SP_SLOT) * WORD;
    return jitscope_hotspot_method_frame(method, bytecode);
}

static struct jitscope_vm_frame step_compiled(struct cursor *cursor, const struct jitscope_hotspot_blob *blob,
                                              uint64_t pc) {
    if (jitscope_hotspot_blob_is_deopt_handler(blob, pc))
        pc = word_at(cursor, cursor->unextended + blob->original_pc_offset);
    uint64_t next = cursor->unextended + blob->frame_size;
    if (!jitscope_vm_span_holds(blob->code, pc) || !jitscope_hotspot_nmethod_has_scope(blob, pc) ||
        next <= cursor->sp)
        return (struct jitscope_vm_frame){0};
    cursor->sp = cursor->unextended = next;
    return (struct jitscope_vm_frame){blob->bodies.items[0], (uint32_t)(pc - 1 - blob->code.address)};
}

static struct jitscope_vm_frame step(struct cursor *cursor) {
    uint64_t pc = word_at(cursor, cursor->sp - WORD);
    const struct jitscope_hotspot_blob *blob = jitscope_hotspot_code_cache_find(cursor->jvm, pc, false);
    if (blob && blob->kind == JITSCOPE_HOTSPOT_INTERPRETER)
        return step_interpreted(cursor);
    return blob && blob->kind == JITSCOPE_HOTSPOT_COMPILED ? step_compiled(cursor, blob, pc)
                                                           : (struct jitscope_vm_frame){0};
}

/* Returns whether the next chunk is to be read. */
static bool name_chunk(struct cursor *cursor, uint64_t time, struct jitscope_vm_heap_stack *stack) {
    while (cursor->sp + LINK_SIZE < cursor->chunk.size) {
        if (stack->count == JITSCOPE_MAX_STACK_DEPTH - 1)
            return false;
        jitscope_hotspot_cache_advance(&cursor->jvm->blobs, time);
        jitscope_hotspot_cache_advance(&cursor->jvm->methods, time);
        struct jitscope_vm_frame frame = step(cursor);
        if (!frame.body)
            return false;
        JITSCOPE_MUST_APPEND(&cursor->jvm->frozen.bodies, jitscope_vm_body_retain(frame.body));
        stack->frames[stack->count++] = (struct jitscope_vm_heap_frame){.frame = frame};
    }
    return true;
}

void jitscope_hotspot_frozen_forget(struct jitscope_hotspot_jvm *jvm) {
    while (jvm->frozen.bodies.count > 0)
        jitscope_vm_body_release(jvm->frozen.bodies.items[--jvm->frozen.bodies.count]);
    jvm->frozen.carrier_sp = 0;
}

void jitscope_hotspot_frozen_name(struct jitscope_hotspot_jvm *jvm, uint64_t time, const uint64_t *words,
                                  size_t word_count, struct jitscope_vm_heap_stack *stack) {
    jitscope_hotspot_frozen_forget(jvm);
    jvm->blobs.delay = jvm->methods.delay = 0; /* only a walk says what it is */
    for (size_t next = 2; next < word_count && words[next] < word_count - next; next += words[next] + 1) {
        struct cursor cursor = {
            jvm, {0, (const uint8_t *)(words + next + 1), words[next] * WORD, 0}, LINK_SIZE, LINK_SIZE};
        if (!name_chunk(&cursor, time, stack))
            break;
    }
    /* A thread that is yielding has just put its whole stack there, which would be shown twice. */
    if (stack->count == 0 || strcmp(jitscope_hotspot_innermost_name(stack->frames[0].frame),
                                    JITSCOPE_HOTSPOT_CONTINUATION "yield0") == 0) {
        stack->count = 0;
        return;
    }
    const char *outermost = stack->frames[stack->count - 1].frame.body->description.code.name;
    if (strcmp(outermost, JITSCOPE_HOTSPOT_CONTINUATION "enter") != 0)
        stack->frames[stack->count++] = (struct jitscope_vm_heap_frame){0};
    stack->hints[0] = jvm->frozen.carrier_sp = words[0];
    stack->hints[1] = words[1];
}

void jitscope_hotspot_frozen_place(struct jitscope_vm_heap_stack *stack,
                                   const struct jitscope_vm_moment *moment,
                                   struct jitscope_vm_native_frame *natives, size_t native_count) {
    (void)moment;
    uint32_t level = JITSCOPE_VM_LEFT_OUT;
    for (size_t i = 1; i + 1 < native_count; i++)
        if (natives[i].address + 1 == stack->hints[1] && natives[i + 1].stack_pointer == stack->hints[0])
            level = (uint32_t)i;
    for (size_t i = 0; i < stack->count; i++)
        stack->frames[i].level = level;
}
