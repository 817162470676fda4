#include "pgo/llvm/ir_build.h"

enum { USUAL_WEIGHT = 2000, RARE_WEIGHT = 1 }; /* those of __builtin_expect */

LLVMValueRef jitscope_ir_build_host_call(LLVMBuilderRef builder, uintptr_t function, LLVMTypeRef result,
                                         LLVMValueRef *arguments, unsigned count) {
    enum { MOST_ARGUMENTS = 3 };
    LLVMTypeRef parameters[MOST_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    return LLVMBuildCall2(builder, type, jitscope_ir_pointer(type, function), arguments, count, "");
}

LLVMValueRef jitscope_ir_build_host_load(LLVMBuilderRef builder, LLVMTypeRef type,
                                         const volatile void *address) {
    LLVMValueRef load = LLVMBuildLoad2(builder, type, jitscope_ir_pointer(type, (uintptr_t)address), "");
    LLVMSetVolatile(load, true);
    return load;
}

LLVMValueRef jitscope_ir_build_host_add(LLVMBuilderRef builder, volatile void *address, LLVMValueRef step) {
    LLVMTypeRef word = LLVMTypeOf(step);
    LLVMValueRef sum = LLVMBuildAdd(builder, jitscope_ir_build_host_load(builder, word, address), step, "");
    LLVMSetVolatile(LLVMBuildStore(builder, sum, jitscope_ir_pointer(word, (uintptr_t)address)), true);
    return sum;
}

LLVMValueRef jitscope_ir_profile_node(LLVMContextRef context, const char *tag,
                                      const jitscope_ir_values *numbers) {
    LLVMValueRef *operands = calloc(numbers->count + 1, sizeof *operands);
    if (!operands)
        return NULL;
    operands[0] = LLVMMDStringInContext(context, tag, strlen(tag));
    memcpy(operands + 1, numbers->items, numbers->count * sizeof *operands);
    LLVMValueRef node = LLVMMDNodeInContext(context, operands, numbers->count + 1);
    free(operands);
    return node;
}

void jitscope_ir_build_likely_branch(LLVMBuilderRef builder, LLVMValueRef condition, LLVMBasicBlockRef usual,
                                     LLVMBasicBlockRef rare) {
    LLVMContextRef context = jitscope_ir_context(condition);
    LLVMTypeRef weight = LLVMInt32TypeInContext(context);
    LLVMValueRef items[] = {LLVMConstInt(weight, USUAL_WEIGHT, false),
                            LLVMConstInt(weight, RARE_WEIGHT, false)};
    jitscope_ir_values weights = {items, .count = JITSCOPE_COUNT_OF(items)};
    LLVMSetMetadata(LLVMBuildCondBr(builder, condition, usual, rare),
                    jitscope_ir_metadata_kind(context, "prof"),
                    jitscope_ir_profile_node(context, "branch_weights", &weights));
}

LLVMValueRef jitscope_ir_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                         unsigned count) {
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMTypeRef type = LLVMTypeOf(arguments[0]);
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, arguments, count, "");
}

void jitscope_ir_build_return(LLVMBuilderRef builder, LLVMValueRef call) {
    if (LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(builder);
    else
        LLVMBuildRet(builder, call);
}

void jitscope_ir_move_before(LLVMBuilderRef builder, LLVMValueRef instruction, LLVMValueRef place) {
    LLVMInstructionRemoveFromParent(instruction);
    LLVMPositionBuilderBefore(builder, place);
    LLVMSetCurrentDebugLocation2(builder, NULL);
    LLVMInsertIntoBuilder(builder, instruction);
}
