#include "pgo/llvm/tiers/loop_resume.h"

#include <errno.h>

#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/ir_build.h"

static LLVMTypeRef state_type(LLVMValueRef marker) {
    LLVMTypeRef fields[JITSCOPE_LOOP_MOST_VALUES];
    unsigned count = jitscope_loop_value_count(marker);
    for (unsigned i = 0; i < count; i++)
        fields[i] = LLVMTypeOf(jitscope_loop_value(marker, i));
    return LLVMStructTypeInContext(jitscope_ir_context(marker), fields, count, false);
}

static LLVMTypeRef resume_type(LLVMValueRef marker) {
    LLVMTypeRef state = LLVMPointerType(state_type(marker), 0);
    LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(jitscope_ir_function_of(marker)));
    return LLVMFunctionType(result, &state, 1, false);
}

void jitscope_loop_build_leaving(LLVMBuilderRef builder, LLVMValueRef marker, LLVMValueRef address,
                                 bool is_in_frame) {
    LLVMBasicBlockRef block = LLVMGetInsertBlock(builder);
    LLVMTypeRef type = resume_type(marker), fields = state_type(marker);
    LLVMValueRef state = LLVMBuildAlloca(builder, fields, "");
    for (unsigned i = 0; i < jitscope_loop_value_count(marker); i++)
        LLVMBuildStore(builder, jitscope_loop_value(marker, i),
                       LLVMBuildStructGEP2(builder, fields, state, i, ""));
    LLVMValueRef resume = LLVMBuildIntToPtr(builder, address, LLVMPointerType(type, 0), "");
    jitscope_ir_build_return(builder, LLVMBuildCall2(builder, type, resume, &state, 1, ""));
    if (is_in_frame)
        jitscope_ir_move_before(builder, state,
                                jitscope_ir_first_instruction(LLVMGetBasicBlockParent(block)));
}

/* What a function promises about its arguments and memory is no longer true, but how to compile it still is.
 */
static bool guides_compilation(LLVMAttributeRef attribute) {
    static const char *const names[] = {
        "nounwind",  "uwtable", "optsize",   "minsize",         "strictfp",     "ssp",
        "sspstrong", "sspreq",  "noredzone", "noimplicitfloat", "mustprogress", "null_pointer_is_valid"};
    if (LLVMIsStringAttribute(attribute))
        return true;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(names); i++)
        if (LLVMGetEnumAttributeKind(attribute) == jitscope_ir_attribute_kind(names[i]))
            return true;
    return false;
}

/* Debug data and the entry count go with the blocks. */
static void move_body(LLVMValueRef from, LLVMValueRef to) {
    JITSCOPE_EACH_BLOCK (block, from) {
        LLVMRemoveBasicBlockFromParent(block);
        LLVMAppendExistingBasicBlock(to, block);
    }
    if (LLVMHasPersonalityFn(from))
        LLVMSetPersonalityFn(to, LLVMGetPersonalityFn(from));
    size_t count;
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(from, &count);
    for (unsigned i = 0; i < count; i++)
        LLVMGlobalSetMetadata(to, LLVMValueMetadataEntriesGetKind(entries, i),
                              LLVMValueMetadataEntriesGetMetadata(entries, i));
    LLVMDisposeValueMetadataEntries(entries);
    LLVMGlobalClearMetadata(from);
}

static LLVMValueRef load_before(LLVMBuilderRef builder, LLVMValueRef slot, LLVMValueRef place) {
    LLVMPositionBuilderBefore(builder, place);
    return LLVMBuildLoad2(builder, LLVMGetAllocatedType(slot), slot, "");
}

static void reload_in_phi(LLVMBuilderRef builder, LLVMValueRef phi, LLVMValueRef value, LLVMValueRef slot) {
    unsigned count = LLVMCountIncoming(phi);
    for (unsigned i = 0; i < count; i++) {
        LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
        if (LLVMGetIncomingValue(phi, i) != value || from == LLVMGetInstructionParent(value))
            continue;
        /* All edges from one block must bring the same value. */
        LLVMValueRef load = load_before(builder, slot, LLVMGetBasicBlockTerminator(from));
        for (unsigned same = i; same < count; same++)
            if (LLVMGetIncomingBlock(phi, same) == from)
                LLVMSetOperand(phi, same, load);
    }
}

static void reload(LLVMBuilderRef builder, LLVMValueRef user, LLVMValueRef value, LLVMValueRef slot) {
    if (LLVMIsAPHINode(user)) {
        reload_in_phi(builder, user, value, slot);
        return;
    }
    if (LLVMGetInstructionParent(user) == LLVMGetInstructionParent(value))
        return;
    for (int i = 0; i < LLVMGetNumOperands(user); i++)
        if (LLVMGetOperand(user, i) == value)
            LLVMSetOperand(user, i, load_before(builder, slot, user));
}

/* A live value now comes either from the state or, if an outer loop comes round, from its definition. It goes
 * through a stack slot, and LLVM works out the phis. */
static int demote(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef first_value) {
    jitscope_ir_values users = {0};
    JITSCOPE_EACH_USE (use, value)
        if (jitscope_ir_values_add(&users, LLVMGetUser(use)) < 0) {
            free(users.items);
            return -ENOMEM;
        }
    LLVMValueRef slot = LLVMBuildAlloca(builder, LLVMTypeOf(value), "");
    LLVMBuildStore(builder, first_value, slot);
    for (size_t i = 0; i < users.count; i++)
        reload(builder, users.items[i], value, slot);
    LLVMPositionBuilderBefore(builder, jitscope_ir_after_definition(value));
    LLVMBuildStore(builder, value, slot);
    free(users.items);
    return 0;
}

/* The arrays of a scope that began in the old frame stay until the call returns. Its end can free only what
 * the new frame has added. */
static bool starts_a_scope(LLVMValueRef value) {
    if (!jitscope_ir_calls(value, "llvm.stacksave"))
        return false;
    JITSCOPE_EACH_USE (use, value)
        if (jitscope_ir_calls(LLVMGetUser(use), "llvm.stackrestore"))
            return true;
    return false;
}

static int load_state(LLVMBuilderRef builder, LLVMBasicBlockRef entry, LLVMValueRef marker) {
    LLVMTypeRef type = state_type(marker);
    LLVMValueRef state = LLVMGetParam(LLVMGetBasicBlockParent(entry), 0);
    int result = 0;
    for (unsigned i = 0; i < jitscope_loop_value_count(marker) && result == 0; i++) {
        LLVMValueRef value = jitscope_loop_value(marker, i);
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(entry));
        LLVMValueRef field = starts_a_scope(value)
                                 ? LLVMBuildCall2(builder, LLVMGetCalledFunctionType(value),
                                                  LLVMGetCalledValue(value), NULL, 0, "")
                                 : LLVMBuildLoad2(builder, LLVMTypeOf(value),
                                                  LLVMBuildStructGEP2(builder, type, state, i, ""), "");
        if (LLVMIsAArgument(value))
            LLVMReplaceAllUsesWith(value, field);
        else if (LLVMGetInstructionParent(value) == LLVMGetInstructionParent(marker))
            LLVMAddIncoming(value, &field, &entry, 1);
        else
            result = demote(builder, value, field);
    }
    return result;
}

static bool is_handed_over(LLVMValueRef value, LLVMValueRef marker) {
    JITSCOPE_EACH_USE (use, value)
        if (LLVMGetUser(use) == marker)
            return true;
    return false;
}

/* What is only valid in the frame, or with the prototype, that the call began with. */
static void leave_first_frame(LLVMValueRef function) {
    jitscope_ir_erase_calls(function, "llvm.lifetime.");
    jitscope_ir_erase_calls(function, "llvm.va_start"); /* settling has put the only one at the entry */
    JITSCOPE_EACH_INSTRUCTION (call, function)
        if (LLVMIsACallInst(call) && LLVMIsTailCall(call))
            LLVMSetTailCall(call, true); /* and no longer `musttail` */
}

LLVMValueRef jitscope_loop_resume(LLVMValueRef marker) {
    LLVMValueRef function = jitscope_ir_function_of(marker);
    LLVMContextRef context = jitscope_ir_context(function);
    LLVMValueRef resume =
        LLVMAddFunction(LLVMGetGlobalParent(function), "jitscope.resume", resume_type(marker));
    if (jitscope_ir_copy_attributes(function, resume, LLVMAttributeFunctionIndex, guides_compilation) < 0)
        return NULL;
    leave_first_frame(function);
    LLVMBasicBlockRef old_entry = LLVMGetEntryBasicBlock(function);
    LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, resume, "");
    move_body(function, resume);

    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, entry);
    LLVMValueRef start = LLVMBuildBr(builder, LLVMGetInstructionParent(marker));
    JITSCOPE_IR_EACH (LLVMValueRef, variable, LLVMGetFirstInstruction(old_entry), LLVMGetNextInstruction)
        if (LLVMIsAAllocaInst(variable) && LLVMIsAConstant(LLVMGetOperand(variable, 0)) &&
            !is_handed_over(variable, marker))
            jitscope_ir_move_before(builder, variable, start);
    int result = load_state(builder, entry, marker);
    LLVMDisposeBuilder(builder);

    /* Only blocks that can no longer be reached use the other arguments. */
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        LLVMReplaceAllUsesWith(LLVMGetParam(function, i),
                               LLVMGetUndef(LLVMTypeOf(LLVMGetParam(function, i))));
    jitscope_cxx_delete_body(function);
    return result < 0 ? NULL : resume;
}
