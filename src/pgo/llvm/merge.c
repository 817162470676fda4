#include "pgo/llvm/merge.h"

#include <errno.h>

#include "pgo/llvm/count_motion.h"

/* None of these passes infers attributes, which would be wrong once counts write to memory. Nor does any
 * delete a function that it has not inlined, so the emitter's stay. */
static const char inlining[] = "cgscc(inline,function(sroa,early-cse,simplifycfg))";
/* LLVM's own 225 takes longer to compile and gains nothing; clang's 75 leaves more counters apart. */
static const char inline_threshold[] = "150";

struct merger {
    const struct jitscope_emitter *emitter;
    struct jitscope_merged *merged;
    jitscope_ir_values leaders; /* for each merged counter, the deferred count where it is incremented */
};

static int inline_small_functions(LLVMModuleRef module, const struct jitscope_llvm_log *log) {
    static const char name[] = "function-inline-threshold";
    JITSCOPE_EACH_FUNCTION (function, module)
        LLVMAddTargetDependentFunctionAttr(function, name, inline_threshold);
    int result = jitscope_llvm_optimize(module, inlining, log);
    JITSCOPE_EACH_FUNCTION (function, module)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, sizeof name - 1);
    return result;
}

/* `first` is the first merged counter of the run that the count is in. */
static int merge_count(struct merger *merger, LLVMValueRef count, size_t first) {
    LLVMValueRef step = LLVMGetOperand(count, JITSCOPE_DEFERRED_STEP);
    size_t index = first;
    while (index < merger->leaders.count &&
           LLVMGetOperand(merger->leaders.items[index], JITSCOPE_DEFERRED_STEP) != step)
        index++;
    struct jitscope_merged_share *share = JITSCOPE_ARRAY_PUSH(&merger->merged->shares);
    if (!share)
        return -ENOMEM;
    *share = (struct jitscope_merged_share){
        (uint64_t *)(uintptr_t)jitscope_probe_number(count, JITSCOPE_DEFERRED_COUNTER), index};
    if (index == merger->leaders.count)
        return jitscope_ir_values_add(&merger->leaders, count);
    LLVMInstructionEraseFromParent(count);
    return 0;
}

static int merge_function(struct merger *merger, LLVMValueRef function) {
    /* A hoisted count runs on both paths, which is too dear for an atomic one. */
    if (!(merger->emitter->flags & JITSCOPE_LLVM_ATOMIC_COUNTERS))
        jitscope_counts_hoist(merger->emitter, function);
    jitscope_counts_sink(merger->emitter, function);
    size_t first = merger->leaders.count;
    JITSCOPE_EACH_INSTRUCTION (instruction, function) {
        if (jitscope_counts_run_ends_at(instruction))
            first = merger->leaders.count;
        else if (jitscope_emitter_is_deferred(merger->emitter, instruction) &&
                 merge_count(merger, instruction, first) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int emit_increments(const struct merger *merger) {
    struct jitscope_merged *merged = merger->merged;
    merged->counters = calloc(merger->leaders.count + 1, sizeof *merged->counters);
    merged->collected = calloc(merger->leaders.count + 1, sizeof *merged->collected);
    if (!merged->counters || !merged->collected)
        return -ENOMEM;
    for (size_t i = 0; i < merger->leaders.count; i++) {
        LLVMValueRef leader = merger->leaders.items[i];
        jitscope_emit_increment(merger->emitter, leader, &merged->counters[i],
                                LLVMGetOperand(leader, JITSCOPE_DEFERRED_STEP));
        LLVMInstructionEraseFromParent(leader);
    }
    return 0;
}

static int compare_shares(const void *first, const void *second) {
    const struct jitscope_merged_share *a = first, *b = second;
    return JITSCOPE_COMPARE(a->merged, b->merged);
}

int jitscope_merge_counters(struct jitscope_emitter *emitter, const struct jitscope_llvm_log *log,
                            struct jitscope_merged *merged) {
    if (!emitter->deferred_count)
        return 0;
    struct merger merger = {.emitter = emitter, .merged = merged};
    int result = inline_small_functions(emitter->module, log);
    JITSCOPE_EACH_FUNCTION (function, emitter->module)
        if (result == 0)
            result = merge_function(&merger, function);
    if (result == 0)
        result = emit_increments(&merger);
    free(merger.leaders.items);
    if (result < 0) {
        merged->shares.count = 0;
        return result;
    }
    JITSCOPE_ARRAY_SORT(&merged->shares, compare_shares);
    LLVMDeleteFunction(emitter->deferred_count);
    emitter->deferred_count = NULL;
    return 0;
}

void jitscope_merged_free(struct jitscope_merged *merged) {
    free(merged->shares.items);
    free(merged->counters);
    free(merged->collected);
}

/* Merged counters are not cleared, since a thread that is still counting could undo that. */
void jitscope_merged_collect(struct jitscope_merged *merged) {
    const struct jitscope_merged_share *shares = merged->shares.items;
    uint64_t gain = 0;
    for (size_t i = 0; i < merged->shares.count; i++) {
        size_t index = shares[i].merged;
        if (i == 0 || index != shares[i - 1].merged) {
            gain = __atomic_load_n(&merged->counters[index], __ATOMIC_RELAXED) - merged->collected[index];
            merged->collected[index] += gain;
        }
        if (gain)
            __atomic_fetch_add(shares[i].counter, gain, __ATOMIC_RELAXED);
    }
}
