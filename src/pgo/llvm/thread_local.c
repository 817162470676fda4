#include "pgo/llvm/thread_local.h"

#include "base/text.h"
#include "pgo/llvm/ir.h"

enum { MOST_INDEXES = 16 };

static LLVMValueRef add_accessor(LLVMValueRef variable) {
    static const char *const attributes[] = {"noinline", "nounwind", "willreturn", "noprofile",
                                             LLVM_VERSION_MAJOR < 16 ? "readnone" : "memory"};
    LLVMValueRef accessor = LLVMAddFunction(LLVMGetGlobalParent(variable), "jitscope.thread_local",
                                            LLVMFunctionType(LLVMTypeOf(variable), NULL, 0, false));
    LLVMSetLinkage(accessor, LLVMInternalLinkage);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(attributes); i++)
        jitscope_ir_add_attribute(accessor, attributes[i]);
    return accessor;
}

/* Before LLVM 16, a field of the variable, or the variable as another type, is a constant. */
static bool is_derived_address(LLVMValueRef value) {
    return LLVMIsAConstantExpr(value) && LLVMGetNumOperands(value) <= MOST_INDEXES &&
           (LLVMGetConstOpcode(value) == LLVMBitCast || LLVMGetConstOpcode(value) == LLVMGetElementPtr);
}

static LLVMValueRef build_address(LLVMBuilderRef builder, LLVMValueRef constant, LLVMValueRef accessor) {
    if (!is_derived_address(constant))
        return LLVMBuildCall2(builder, LLVMGlobalGetValueType(accessor), accessor, NULL, 0, "");
    LLVMValueRef base = build_address(builder, LLVMGetOperand(constant, 0), accessor);
    if (LLVMGetConstOpcode(constant) == LLVMBitCast)
        return LLVMBuildBitCast(builder, base, LLVMTypeOf(constant), "");
    LLVMValueRef indexes[MOST_INDEXES];
    unsigned count = LLVMGetNumOperands(constant) - 1;
    for (unsigned i = 0; i < count; i++)
        indexes[i] = LLVMGetOperand(constant, i + 1);
    return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), base, indexes, count, "");
}

static void redirect_use(LLVMBuilderRef builder, LLVMUseRef use, LLVMValueRef accessor) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMPositionBuilderBefore(builder, user);
    LLVMValueRef address = build_address(builder, LLVMGetUsedValue(use), accessor);
    if (jitscope_text_starts_with(jitscope_ir_callee_name(user), "llvm.threadlocal.address")) {
        LLVMReplaceAllUsesWith(user, address);
        LLVMInstructionEraseFromParent(user);
        return;
    }
    for (int i = 0; i < LLVMGetNumOperands(user); i++)
        if (LLVMGetOperandUse(user, i) == use)
            LLVMSetOperand(user, i, address);
}

static void redirect_uses(LLVMBuilderRef builder, LLVMValueRef constant, LLVMValueRef accessor) {
    JITSCOPE_EACH_USE (use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        if (is_derived_address(user))
            redirect_uses(builder, user, accessor);
        else if (LLVMIsAInstruction(user) && !LLVMIsAPHINode(user))
            redirect_use(builder, use, accessor);
    }
}

void jitscope_thread_local_redirect(LLVMBuilderRef builder, LLVMValueRef variable) {
    LLVMValueRef accessor = add_accessor(variable);
    redirect_uses(builder, variable, accessor);
    LLVMPositionBuilderAtEnd(builder,
                             LLVMAppendBasicBlockInContext(jitscope_ir_context(variable), accessor, ""));
    LLVMSetCurrentDebugLocation2(builder, NULL);
}
