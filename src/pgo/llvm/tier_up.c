#include "pgo/llvm/tier_up.h"

#include <errno.h>

#include <llvm-c/DebugInfo.h>

#include "pgo/llvm/loops.h"

static void move_instruction(LLVMBuilderRef builder, LLVMValueRef instruction, LLVMBasicBlockRef to) {
    LLVMInstructionRemoveFromParent(instruction);
    LLVMPositionBuilderAtEnd(builder, to);
    LLVMSetCurrentDebugLocation2(builder, NULL); /* or it would take the place of the instruction's own */
    LLVMInsertIntoBuilder(builder, instruction);
}

static LLVMValueRef build_next_tier_load(LLVMBuilderRef builder, LLVMTypeRef type,
                                         atomic_uintptr_t *next_tier) {
    LLVMTypeRef pointer = LLVMPointerType(type, 0);
    LLVMValueRef load =
        LLVMBuildLoad2(builder, pointer, jitscope_ir_pointer(pointer, (uintptr_t)next_tier), "");
    LLVMSetOrdering(load, LLVMAtomicOrderingAcquire);
    LLVMSetAlignment(load, sizeof *next_tier);
    return load;
}

static bool takes_copies(LLVMValueRef function) {
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (LLVMGetEnumAttributeAtIndex(function, i + 1, jitscope_ir_attribute_kind("byval")))
            return true;
    return false;
}

/* if (next_tier) return next_tier(arguments); */
static int check_at_entry(LLVMBuilderRef builder, LLVMValueRef body,
                          struct jitscope_program_function *function) {
    LLVMValueRef *arguments = calloc(LLVMCountParams(body) + 1, sizeof *arguments);
    if (!arguments)
        return -ENOMEM;
    LLVMGetParams(body, arguments);
    LLVMContextRef context = jitscope_ir_context(body);
    LLVMBasicBlockRef old_entry = LLVMGetEntryBasicBlock(body);
    LLVMBasicBlockRef entry = LLVMInsertBasicBlockInContext(context, old_entry, "");
    LLVMBasicBlockRef leave = LLVMInsertBasicBlockInContext(context, old_entry, "");
    JITSCOPE_IR_EACH (LLVMValueRef, instruction, LLVMGetFirstInstruction(old_entry), LLVMGetNextInstruction)
        if (LLVMIsAAllocaInst(instruction) && LLVMIsAConstant(LLVMGetOperand(instruction, 0)))
            move_instruction(builder, instruction, entry);

    LLVMTypeRef type = LLVMGlobalGetValueType(body);
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMValueRef next_tier = build_next_tier_load(builder, type, &function->next_tier);
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, next_tier, ""), old_entry, leave);

    LLVMPositionBuilderAtEnd(builder, leave);
    LLVMValueRef call = LLVMBuildCall2(builder, type, next_tier, arguments, LLVMCountParams(body), "");
    LLVMSetTailCall(call, !takes_copies(body));
    jitscope_ir_build_return(builder, call);
    free(arguments);
    return jitscope_ir_copy_convention(body, call);
}

/* Moves a block's phis, and the edges that lead to it, to a new block before it that has no terminator. */
static LLVMBasicBlockRef split_off_phis(LLVMBuilderRef builder, LLVMBasicBlockRef block) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    LLVMBasicBlockRef top = LLVMInsertBasicBlockInContext(jitscope_ir_context(terminator), block, "");
    while (LLVMIsAPHINode(LLVMGetFirstInstruction(block)))
        move_instruction(builder, LLVMGetFirstInstruction(block), top);
    /* Replacing a block also renames it in the phis of its successors, unless it has none at the time. */
    LLVMInstructionRemoveFromParent(terminator);
    LLVMReplaceAllUsesWith(LLVMBasicBlockAsValue(block), LLVMBasicBlockAsValue(top));
    LLVMPositionBuilderAtEnd(builder, block);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMInsertIntoBuilder(builder, terminator);
    return top;
}

/* Threads may lose each other's trips, which only delays the tier-up. */
static void build_trip_count(LLVMBuilderRef builder, LLVMContextRef context,
                             struct jitscope_program_loop *loop) {
    LLVMValueRef one = jitscope_ir_word(context, 1);
    LLVMValueRef trips = jitscope_ir_pointer(LLVMTypeOf(one), (uintptr_t)&loop->trips);
    LLVMValueRef load = LLVMBuildLoad2(builder, LLVMTypeOf(one), trips, "");
    LLVMSetVolatile(load, true);
    LLVMSetVolatile(LLVMBuildStore(builder, LLVMBuildAdd(builder, load, one, ""), trips), true);
}

/* trips++; if (next_tier) return next_tier(&(state){live values}); */
static void check_at_loop(LLVMBuilderRef builder, LLVMValueRef marker, struct jitscope_program_loop *loop) {
    LLVMContextRef context = jitscope_ir_context(marker);
    LLVMBasicBlockRef stay = LLVMGetInstructionParent(marker);
    LLVMBasicBlockRef leave = LLVMInsertBasicBlockInContext(context, stay, "");
    LLVMTypeRef type = jitscope_loop_resume_type(marker), state_type = jitscope_loop_state_type(marker);

    LLVMPositionBuilderAtEnd(builder, split_off_phis(builder, stay));
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(marker));
    build_trip_count(builder, context, loop);
    LLVMValueRef next_tier = build_next_tier_load(builder, type, &loop->next_tier);
    jitscope_ir_build_likely_branch(builder, LLVMBuildIsNull(builder, next_tier, ""), stay, leave);

    /* Allocated here, the state takes no room in the frames of calls that never hand over. */
    LLVMPositionBuilderAtEnd(builder, leave);
    LLVMValueRef state = LLVMBuildAlloca(builder, state_type, "");
    for (unsigned i = 0; i < jitscope_loop_value_count(marker); i++)
        LLVMBuildStore(builder, jitscope_loop_value(marker, i),
                       LLVMBuildStructGEP2(builder, state_type, state, i, ""));
    jitscope_ir_build_return(builder, LLVMBuildCall2(builder, type, next_tier, &state, 1, ""));
    LLVMInstructionEraseFromParent(marker);
}

int jitscope_tier_up_add_checks(LLVMValueRef body, struct jitscope_program_function *function,
                                struct jitscope_program *program) {
    /* The later tier goes on using this frame's variables, whenever their lives were to begin. */
    if (function->loop_count > 0)
        jitscope_ir_erase_calls(body, "llvm.lifetime.");
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(body));
    JITSCOPE_EACH_INSTRUCTION (instruction, body)
        if (strcmp(jitscope_ir_callee_name(instruction), JITSCOPE_LOOP_MARKER) == 0)
            check_at_loop(builder, instruction, &program->loops.items[jitscope_loop_number(instruction)]);
    int result = check_at_entry(builder, body, function);
    LLVMDisposeBuilder(builder);
    return result;
}
