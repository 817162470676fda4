#include "pgo/llvm/count_motion.h"

/* About as many as LLVM will run for nothing in order to save a branch. */
#define MOST_INSTRUCTIONS 3
/* Without a limit, the copies in a chain of `else if` would grow with the square of its length. */
#define MOST_SUNK_COUNTS 32

static bool call_has(LLVMValueRef call, const char *attribute) {
    LLVMValueRef callee = LLVMIsAFunction(LLVMGetCalledValue(call));
    return (callee && jitscope_ir_has_attribute(callee, attribute)) ||
           LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex,
                                        jitscope_ir_attribute_kind(attribute));
}

bool jitscope_counts_run_ends_at(LLVMValueRef instruction) {
    /* A call may throw, exit, or return twice. */
    if (LLVMIsACallInst(instruction))
        return !call_has(instruction, "willreturn") || !call_has(instruction, "nounwind");
    return LLVMIsATerminatorInst(instruction);
}

static LLVMValueRef conditional_branch_of(LLVMBasicBlockRef block) {
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(block));
    return branch && LLVMIsConditional(branch) ? branch : NULL;
}

/* For a block that is some branch's arm: whether nothing else leads to it. */
static bool has_one_way_in(LLVMBasicBlockRef block) {
    return !LLVMGetNextUse(LLVMGetFirstUse(LLVMBasicBlockAsValue(block)));
}

/* Hoisting */

static bool is_free(LLVMValueRef instruction) {
    return LLVMIsABranchInst(instruction) || LLVMIsADbgInfoIntrinsic(instruction) ||
           LLVMIsABitCastInst(instruction);
}

static bool is_cheap(LLVMValueRef instruction) {
    return LLVMIsABinaryOperator(instruction) || LLVMIsACastInst(instruction) ||
           LLVMIsACmpInst(instruction) || LLVMIsASelectInst(instruction) ||
           LLVMIsAGetElementPtrInst(instruction);
}

struct arm {
    LLVMBasicBlockRef block; /* NULL if it is not short, or is entered from elsewhere too */
    LLVMBasicBlockRef join;
    unsigned load_count;
};

static struct arm examine_arm(const struct jitscope_emitter *emitter, LLVMBasicBlockRef block) {
    struct arm none = {.join = block}, arm = {.block = block};
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    if (!has_one_way_in(block) || !LLVMIsABranchInst(end) || LLVMIsConditional(end))
        return none;
    unsigned count = 0;
    JITSCOPE_IR_EACH (LLVMValueRef, instruction, LLVMGetFirstInstruction(block), LLVMGetNextInstruction) {
        if (jitscope_emitter_is_deferred(emitter, instruction)) {
            if (!LLVMIsAConstantInt(LLVMGetOperand(instruction, JITSCOPE_DEFERRED_STEP)))
                return none;
        } else if (LLVMIsALoadInst(instruction) && !LLVMGetVolatile(instruction)) {
            arm.load_count++;
        } else if (!is_free(instruction) && (!is_cheap(instruction) || ++count > MOST_INSTRUCTIONS)) {
            return none;
        }
    }
    arm.join = LLVMGetSuccessor(end, 0);
    return arm;
}

static void hoist_arm(const struct jitscope_emitter *emitter, LLVMValueRef branch, LLVMBasicBlockRef block,
                      bool is_taken_on) {
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef zero = LLVMConstNull(emitter->word), step = NULL, new_step = NULL;
    LLVMPositionBuilderBefore(builder, branch);
    JITSCOPE_IR_EACH (LLVMValueRef, count, LLVMGetFirstInstruction(block), LLVMGetNextInstruction) {
        if (!jitscope_emitter_is_deferred(emitter, count))
            continue;
        /* Counts are merged only if they have the very same step. */
        if (step != LLVMGetOperand(count, JITSCOPE_DEFERRED_STEP)) {
            step = LLVMGetOperand(count, JITSCOPE_DEFERRED_STEP);
            new_step = LLVMBuildSelect(builder, LLVMGetCondition(branch), is_taken_on ? step : zero,
                                       is_taken_on ? zero : step, "");
        }
        LLVMSetOperand(count, JITSCOPE_DEFERRED_STEP, new_step);
        LLVMInstructionRemoveFromParent(count);
        LLVMInsertIntoBuilder(builder, count);
    }
}

void jitscope_counts_hoist(const struct jitscope_emitter *emitter, LLVMValueRef function) {
    JITSCOPE_EACH_BLOCK (block, function) {
        LLVMValueRef branch = conditional_branch_of(block);
        if (!branch)
            continue;
        struct arm on_true = examine_arm(emitter, LLVMGetSuccessor(branch, 0));
        struct arm on_false = examine_arm(emitter, LLVMGetSuccessor(branch, 1));
        /* A load may fault, so LLVM takes it out of an arm only together with one from the other. */
        if (on_true.join != on_false.join || on_true.load_count != on_false.load_count ||
            on_true.load_count > 1)
            continue;
        if (on_true.block)
            hoist_arm(emitter, branch, on_true.block, true);
        if (on_false.block)
            hoist_arm(emitter, branch, on_false.block, false);
    }
}

/* Sinking */

static bool counts_one(const struct jitscope_emitter *emitter, LLVMValueRef instruction) {
    return jitscope_emitter_is_deferred(emitter, instruction) &&
           LLVMGetOperand(instruction, JITSCOPE_DEFERRED_STEP) == jitscope_ir_word(emitter->context, 1);
}

static bool first_run_counts(const struct jitscope_emitter *emitter, LLVMBasicBlockRef block) {
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (!jitscope_counts_run_ends_at(instruction) && !counts_one(emitter, instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return counts_one(emitter, instruction);
}

static void sink_last_run(const struct jitscope_emitter *emitter, LLVMValueRef branch) {
    LLVMValueRef counts[MOST_SUNK_COUNTS];
    size_t found = 0;
    for (LLVMValueRef instruction = LLVMGetPreviousInstruction(branch);
         instruction && !jitscope_counts_run_ends_at(instruction);
         instruction = LLVMGetPreviousInstruction(instruction)) {
        if (!counts_one(emitter, instruction))
            continue;
        if (found == MOST_SUNK_COUNTS)
            return;
        counts[found++] = instruction;
    }
    for (size_t i = 0; i < found; i++) {
        for (unsigned arm = 0; arm < 2; arm++) {
            LLVMPositionBuilderBefore(emitter->builder,
                                      jitscope_ir_block_start(LLVMGetSuccessor(branch, arm)));
            LLVMInsertIntoBuilder(emitter->builder, LLVMInstructionClone(counts[i]));
        }
        LLVMInstructionEraseFromParent(counts[i]);
    }
}

void jitscope_counts_sink(const struct jitscope_emitter *emitter, LLVMValueRef function) {
    JITSCOPE_EACH_BLOCK (block, function) {
        LLVMValueRef branch = conditional_branch_of(block);
        if (!branch)
            continue;
        LLVMBasicBlockRef on_true = LLVMGetSuccessor(branch, 0), on_false = LLVMGetSuccessor(branch, 1);
        if (has_one_way_in(on_true) && has_one_way_in(on_false) &&
            (first_run_counts(emitter, on_true) || first_run_counts(emitter, on_false)))
            sink_last_run(emitter, branch);
    }
}
