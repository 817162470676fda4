#include "pgo/llvm/thread_local.h"

#include <dlfcn.h>

#include <jitscope/llvm.h>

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
    if (jitscope_ir_calls(user, "llvm.threadlocal.address")) {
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

/* dlsym gives the calling thread's copy. */
static void bind_to_process(LLVMValueRef variable) {
    LLVMContextRef context = jitscope_ir_context(variable);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    jitscope_thread_local_redirect(builder, variable);
    LLVMValueRef arguments[] = {jitscope_ir_word(context, (uintptr_t)RTLD_DEFAULT),
                                LLVMBuildGlobalString(builder, jitscope_ir_name(variable), "")};
    LLVMTypeRef parameters[] = {LLVMTypeOf(arguments[0]), LLVMTypeOf(arguments[1])};
    LLVMTypeRef type =
        LLVMFunctionType(LLVMTypeOf(variable), parameters, JITSCOPE_COUNT_OF(parameters), false);
    LLVMBuildRet(builder, LLVMBuildCall2(builder, type, jitscope_ir_pointer(type, (uintptr_t)dlsym),
                                         arguments, JITSCOPE_COUNT_OF(arguments), ""));
    LLVMDisposeBuilder(builder);
}

void jitscope_llvm_bind_thread_locals(LLVMModuleRef module) {
    JITSCOPE_EACH_VARIABLE (variable, module) {
        const char *name = jitscope_ir_name(variable);
        if (LLVMIsDeclaration(variable) && LLVMIsThreadLocal(variable) &&
            dlsym(RTLD_DEFAULT, name + (*name == '\1')))
            bind_to_process(variable);
    }
}
