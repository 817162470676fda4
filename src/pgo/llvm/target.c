#include "pgo/llvm/target.h"

#include <errno.h>

#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/log.h"

static LLVMAttributeRef find_attribute(LLVMValueRef function, const char *name) {
    return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
}

struct jitscope_target jitscope_target_of(LLVMValueRef function) {
    return (struct jitscope_target){find_attribute(function, JITSCOPE_TARGET_CPU),
                                    find_attribute(function, JITSCOPE_TARGET_FEATURES)};
}

static void give_target(struct jitscope_target target, LLVMValueRef function) {
    if (target.cpu)
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, target.cpu);
    if (target.features)
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, target.features);
}

bool jitscope_target_changes_at(LLVMValueRef call) {
    LLVMValueRef callee = jitscope_ir_is_call(call) ? LLVMIsAFunction(LLVMGetCalledValue(call)) : NULL;
    if (!callee || LLVMIsDeclaration(callee))
        return false;
    struct jitscope_target from = jitscope_target_of(jitscope_ir_function_of(call));
    struct jitscope_target to = jitscope_target_of(callee);
    return !jitscope_target_equals(from, to) &&
           (jitscope_target_is_open(from) || jitscope_target_is_open(to));
}

LLVMTargetMachineRef jitscope_target_create_host_machine(LLVMCodeGenOptLevel level,
                                                         const struct jitscope_llvm_log *log) {
    LLVMTargetRef target;
    char *reason;
    if (LLVMGetTargetFromTriple(LLVM_HOST_TRIPLE, &target, &reason)) {
        jitscope_llvm_say(log, JITSCOPE_LLVM_ERROR, "%s; call LLVMInitializeNativeTarget first", reason);
        LLVMDisposeMessage(reason);
        return NULL;
    }
    char *cpu = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, LLVM_HOST_TRIPLE, cpu, features, level,
                                                           LLVMRelocPIC, LLVMCodeModelDefault);
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
    return machine;
}

bool jitscope_target_has_layout(LLVMTargetMachineRef machine, LLVMModuleRef module) {
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    char *text = LLVMCopyStringRepOfTargetData(layout);
    bool is_same = strcmp(text, LLVMGetDataLayoutStr(module)) == 0;
    LLVMDisposeMessage(text);
    LLVMDisposeTargetData(layout);
    return is_same;
}

/* Closes every function's target with this machine's CPU and features, as a default LLJIT would. */
static void name_host(LLVMModuleRef module) {
    char *cpu = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    JITSCOPE_EACH_FUNCTION (function, module) {
        if (LLVMIsDeclaration(function))
            continue;
        struct jitscope_target target = jitscope_target_of(function);
        if (!target.cpu)
            LLVMAddTargetDependentFunctionAttr(function, JITSCOPE_TARGET_CPU, cpu);
        if (!target.features)
            LLVMAddTargetDependentFunctionAttr(function, JITSCOPE_TARGET_FEATURES, features);
    }
    LLVMDisposeMessage(cpu);
    LLVMDisposeMessage(features);
}

/* Only a vector of over 256 bits, or what holds one, is so aligned. */
static bool is_wide(LLVMTypeRef type, LLVMTargetDataRef layout) {
    enum { AVX_ALIGNMENT = 32 };
    return LLVMTypeIsSized(type) && LLVMABIAlignmentOfType(layout, type) > AVX_ALIGNMENT;
}

static bool passes_wide_vector(LLVMValueRef function, LLVMTargetDataRef layout) {
    bool passes = is_wide(LLVMGetReturnType(LLVMGlobalGetValueType(function)), layout);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        passes |= is_wide(LLVMTypeOf(LLVMGetParam(function, i)), layout);
    JITSCOPE_EACH_INSTRUCTION (call, function) {
        if (!jitscope_ir_is_call(call))
            continue;
        passes |= is_wide(LLVMTypeOf(call), layout);
        for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
            passes |= is_wide(LLVMTypeOf(LLVMGetOperand(call, i)), layout);
    }
    return passes;
}

void jitscope_target_settle_vector_width(LLVMModuleRef module) {
    static const char name[] = "min-legal-vector-width";
    JITSCOPE_EACH_FUNCTION (function, module)
        if (find_attribute(function, name) && passes_wide_vector(function, LLVMGetModuleDataLayout(module)))
            LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, sizeof name - 1);
}

void jitscope_llvm_target_host(LLVMModuleRef module) {
    name_host(module);
    jitscope_target_settle_vector_width(module);
}

static LLVMModuleRef create_multiply_add(struct jitscope_target target, LLVMContextRef context) {
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("", context);
    LLVMSetTarget(module, LLVM_HOST_TRIPLE);
    LLVMTypeRef real = LLVMDoubleTypeInContext(context), parameters[] = {real, real, real};
    LLVMValueRef operands[JITSCOPE_COUNT_OF(parameters)];
    LLVMValueRef function = LLVMAddFunction(
        module, "f", LLVMFunctionType(real, parameters, JITSCOPE_COUNT_OF(parameters), false));
    give_target(target, function);
    LLVMGetParams(function, operands);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMBuildRet(builder,
                 jitscope_ir_build_intrinsic(builder, "llvm.fmuladd", operands, JITSCOPE_COUNT_OF(operands)));
    LLVMDisposeBuilder(builder);
    return module;
}

/* LLVM-C cannot list what a CPU's name implies, so this reads what the code generator makes of it. */
int jitscope_target_fuses(struct jitscope_target target, LLVMContextRef context,
                          const struct jitscope_llvm_log *log, bool *fuses_out) {
    static const char mnemonic[] = "fmadd";
    LLVMTargetMachineRef machine = jitscope_target_create_host_machine(LLVMCodeGenLevelNone, log);
    if (!machine)
        return -EINVAL;
    LLVMModuleRef module = create_multiply_add(target, context);
    LLVMMemoryBufferRef assembly;
    char *reason;
    int result = 0;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMAssemblyFile, &reason, &assembly)) {
        result = JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s; call LLVMInitializeNativeAsmPrinter first", reason);
        LLVMDisposeMessage(reason);
    } else {
        *fuses_out =
            memmem(LLVMGetBufferStart(assembly), LLVMGetBufferSize(assembly), mnemonic, sizeof mnemonic - 1);
        LLVMDisposeMemoryBuffer(assembly);
    }
    LLVMDisposeModule(module);
    LLVMDisposeTargetMachine(machine);
    return result;
}
