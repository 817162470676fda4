#include "profiler/vm/hotspot/chunks.h"

enum { WORD = sizeof(uint64_t), LINK_WORDS = 2, MAX_CHUNKS = 64, MAX_TRIES = 4, MAX_WORDS_TO_ENTRY = 300 };

/* The words of the plan. The JVM sets its variables as it starts, so each is an address until it is read. */
enum variable {
    ENTER_SPECIAL,
    BARRIER,
    OOP_BASE,
    OOP_SHIFT, /* this and the other variables are ints */
    TAIL_OFFSET,
    PARENT_OFFSET,
    SIZE_OFFSET,
    SP_OFFSET,
    BOTTOM_OFFSET,
    ARGUMENTS_OFFSET, /* in the releases that have no `bottom` */
    STACK_OFFSET,
    VARIABLE_COUNT,

    ARE_READ = VARIABLE_COUNT,
    REFERENCES,
    FRAME_WORDS_FIELD,
    ENTRY_SIZE, /* that of enterSpecial's frame */
    CODE_START,
    CODE_SIZE,
};

void jitscope_hotspot_chunks_plan(const struct jitscope_hotspot_jvm *jvm, struct jitscope_vm_plan *plan) {
    static const char *const symbols[VARIABLE_COUNT] = {
        [BARRIER] = "_ZN12StubRoutines19_cont_returnBarrierE",
        [TAIL_OFFSET] = "_ZN28jdk_internal_vm_Continuation12_tail_offsetE",
        [PARENT_OFFSET] = "_ZN26jdk_internal_vm_StackChunk14_parent_offsetE",
        [SIZE_OFFSET] = "_ZN26jdk_internal_vm_StackChunk12_size_offsetE",
        [SP_OFFSET] = "_ZN26jdk_internal_vm_StackChunk10_sp_offsetE",
        [BOTTOM_OFFSET] = "_ZN26jdk_internal_vm_StackChunk14_bottom_offsetE",
        [ARGUMENTS_OFFSET] = "_ZN26jdk_internal_vm_StackChunk15_argsize_offsetE",
        [STACK_OFFSET] = "_ZN23InstanceStackChunkKlass16_offset_of_stackE"};
    uint64_t *words = plan->words;
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        words[i] = symbols[i] ? jitscope_vm_symbol_address(jvm->subject, symbols[i]) : 0;
        if (symbols[i] && !words[i] && i != BOTTOM_OFFSET && i != ARGUMENTS_OFFSET)
            return;
    }
    words[ENTER_SPECIAL] = jvm->enter_special;
    words[OOP_BASE] = jvm->layout.statics.oop_base;
    words[OOP_SHIFT] = jvm->layout.statics.oop_shift;
    words[REFERENCES] = jvm->references;
    words[FRAME_WORDS_FIELD] = jvm->layout.blob.frame_words;
    uint64_t start = UINT64_MAX, end = 0;
    for (size_t i = 0; i < jvm->heap_count; i++) {
        start = JITSCOPE_MIN(start, jvm->heaps[i].start);
        end = JITSCOPE_MAX(end, jvm->heaps[i].start + jvm->heaps[i].size);
    }
    words[CODE_START] = start;
    words[CODE_SIZE] = end - start;
}

/* enterSpecial is made last, for the first virtual thread. */
static bool read_variables(uint64_t *plan, const struct jitscope_vm_memory *memory) {
    if (plan[ARE_READ])
        return true;
    if (!plan[ENTER_SPECIAL] || !jitscope_vm_read_u64(memory, plan[ENTER_SPECIAL]))
        return false;
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        plan[i] =
            i < OOP_SHIFT ? jitscope_vm_read_u64(memory, plan[i]) : jitscope_vm_read_u32(memory, plan[i]);
    plan[ENTRY_SIZE] =
        (uint64_t)jitscope_vm_read_u32(memory, plan[ENTER_SPECIAL] + plan[FRAME_WORDS_FIELD]) * WORD;
    plan[ARE_READ] = true;
    return true;
}

/* The next place from `slot` on that holds the return barrier's address, or 0. */
static uint64_t find_barrier(const uint64_t *plan, const struct jitscope_stack_copy *stack, uint64_t slot) {
    for (uint64_t word; jitscope_stack_copy_read(stack, slot, &word); slot += WORD)
        if (word == plan[BARRIER])
            return slot;
    return 0;
}

bool jitscope_hotspot_chunks_are_in_use(struct jitscope_vm_plan *plan,
                                        const struct jitscope_vm_memory *memory,
                                        const struct jitscope_vm_moment *moment) {
    return read_variables(plan->words, memory) &&
           find_barrier(plan->words, &moment->stack, moment->stack.start);
}

/* Generational ZGC keeps an address above its colour, of which one of four bits says how far above. */
static uint64_t read_reference(const uint64_t *plan, const struct jitscope_vm_memory *memory,
                               uint64_t field) {
    enum { REMAPPED_SHIFT = 12, REMAPPED_MASK = 15, LARGEST_SHIFT = 8 };
    if (plan[REFERENCES] == JITSCOPE_HOTSPOT_COMPRESSED) {
        uint64_t narrow = jitscope_vm_read_u32(memory, field);
        return narrow && plan[OOP_SHIFT] <= LARGEST_SHIFT ? plan[OOP_BASE] + (narrow << plan[OOP_SHIFT]) : 0;
    }
    uint64_t pointer = jitscope_vm_read_u64(memory, field);
    if (plan[REFERENCES] == JITSCOPE_HOTSPOT_PLAIN)
        return pointer;
    return pointer >> (REMAPPED_SHIFT + __builtin_ffs((int)(pointer >> REMAPPED_SHIFT & REMAPPED_MASK)));
}

/* Returns how many words it wrote. */
static size_t copy_chunks(const uint64_t *plan, const struct jitscope_vm_memory *memory,
                          uint64_t continuation, uint64_t *words, size_t room) {
    size_t used = 0;
    uint64_t chunk = read_reference(plan, memory, continuation + plan[TAIL_OFFSET]);
    for (size_t i = 0; chunk && i < MAX_CHUNKS && room - used > LINK_WORDS + 1; i++) {
        uint32_t size = 0, sp = 0, limit = 0;
        const struct jitscope_vm_piece fields[] = {
            {chunk + plan[SIZE_OFFSET], &size, sizeof size},
            {chunk + plan[SP_OFFSET], &sp, sizeof sp},
            {chunk + (plan[BOTTOM_OFFSET] ? plan[BOTTOM_OFFSET] : plan[ARGUMENTS_OFFSET]), &limit,
             sizeof limit}};
        memory->gather(memory->context, fields, JITSCOPE_COUNT_OF(fields));
        if (sp < LINK_WORDS || sp > size || limit > size)
            break;
        uint32_t bottom = plan[BOTTOM_OFFSET] ? limit : size - limit;
        if (sp < bottom) {
            size_t wanted = (size_t)bottom - sp + LINK_WORDS, count = JITSCOPE_MIN(wanted, room - used - 1);
            if (!jitscope_vm_read(memory, chunk + plan[STACK_OFFSET] + (uint64_t)(sp - LINK_WORDS) * WORD,
                                  words + used + 1, count * WORD))
                break;
            words[used] = count;
            used += count + 1;
        }
        chunk = read_reference(plan, memory, chunk + plan[PARENT_OFFSET]);
    }
    return used;
}

/* enterSpecial's frame lies beyond the arguments of the frame that returns to the barrier. It starts with a
   ContinuationEntry, whose second and third words are an outer entry and the Continuation. Returns the
   frame's end, or 0. */
static uint64_t find_entry_end(const uint64_t *plan, const struct jitscope_stack_copy *stack,
                               uint64_t barrier) {
    uint64_t word, slot = barrier + plan[ENTRY_SIZE];
    for (size_t i = 0; i < MAX_WORDS_TO_ENTRY && jitscope_stack_copy_read(stack, slot, &word);
         i++, slot += WORD)
        if (word - plan[CODE_START] < plan[CODE_SIZE] && slot % (2 * WORD) == WORD)
            return slot + WORD;
    return 0;
}

/* The barrier's address may also be left over in a frame's unused slot. */
size_t jitscope_hotspot_chunks_capture(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                                       const struct jitscope_vm_moment *moment, uint64_t *words) {
    const struct jitscope_stack_copy *stack = &moment->stack;
    uint64_t slot = stack->start, continuation;
    if (!read_variables(plan->words, memory))
        return 0;
    for (size_t tries = 0; tries < MAX_TRIES && (slot = find_barrier(plan->words, stack, slot));
         slot += WORD) {
        uint64_t end = find_entry_end(plan->words, stack, slot), entry = end - plan->words[ENTRY_SIZE],
                 parent;
        if (!end || !jitscope_stack_copy_read(stack, entry + WORD, &parent) || parent ||
            !jitscope_stack_copy_read(stack, entry + 2 * WORD, &continuation) || !continuation)
            continue;
        tries++;
        size_t count =
            copy_chunks(plan->words, memory, continuation, words + 2, JITSCOPE_VM_CAPTURE_WORDS - 2);
        if (count) {
            words[0] = end;
            words[1] = plan->words[BARRIER];
            return count + 2;
        }
    }
    return 0;
}
