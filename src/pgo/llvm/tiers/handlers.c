#include "pgo/llvm/tiers/handlers.h"

#include <errno.h>

struct search {
    const struct jitscope_llvm_tiers *tiers;
    jitscope_ir_values targets; /* the functions that a pointer could lead to */
    jitscope_ir_values found;
    struct jitscope_table called_types;
    int result;
};

static void add(struct search *search, LLVMValueRef body) {
    while (LLVMIsAConstantExpr(body))
        body = LLVMGetOperand(body, 0);
    struct jitscope_tier_function *function = jitscope_tiers_find_function(search->tiers, body);
    if (!function || function->may_handle_signal)
        return;
    function->may_handle_signal = true;
    search->result |= jitscope_ir_values_add(&search->found, body);
}

/* That of sa_handler, or of sa_sigaction. */
static bool has_handler_type(LLVMValueRef body) {
    unsigned count = LLVMCountParams(body);
    bool fits = (count == 1 || count == 3) &&
                LLVMTypeOf(LLVMGetParam(body, 0)) == LLVMInt32TypeInContext(jitscope_ir_context(body));
    for (unsigned i = 1; fits && i < count; i++)
        fits = LLVMGetTypeKind(LLVMTypeOf(LLVMGetParam(body, i))) == LLVMPointerTypeKind;
    return fits && LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(body))) == LLVMVoidTypeKind;
}

/* Old C gives handlers of any type: as an argument, or by storing one just before. */
static void add_functions_named_in(struct search *search, LLVMBasicBlockRef block) {
    JITSCOPE_IR_EACH (LLVMValueRef, instruction, LLVMGetFirstInstruction(block), LLVMGetNextInstruction) {
        unsigned count = jitscope_ir_is_call(instruction) ? LLVMGetNumArgOperands(instruction)
                                                          : LLVMIsAStoreInst(instruction) != NULL;
        for (unsigned i = 0; i < count; i++)
            add(search, LLVMGetOperand(instruction, i));
    }
}

static bool add_installed(struct search *search, LLVMModuleRef module) {
    static const char *const installers[] = {"signal",     "sigaction",   "sigset",
                                             "bsd_signal", "sysv_signal", "__sysv_signal"};
    bool installs = false;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(installers); i++) {
        LLVMValueRef installer = LLVMGetNamedFunction(module, installers[i]);
        installs |= installer != NULL;
        JITSCOPE_IR_EACH (LLVMUseRef, use, installer ? LLVMGetFirstUse(installer) : NULL, LLVMGetNextUse)
            if (jitscope_ir_use_is_callee(use))
                add_functions_named_in(search, LLVMGetInstructionParent(LLVMGetUser(use)));
    }
    return installs;
}

static void follow(struct search *search, LLVMValueRef call) {
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAConstant(callee) || LLVMIsAInlineAsm(callee)) {
        add(search, callee);
    } else if (!jitscope_table_get(&search->called_types, (uintptr_t)type)) {
        search->result |= jitscope_table_put(&search->called_types, (uintptr_t)type, true);
        for (size_t i = 0; i < search->targets.count; i++)
            if (LLVMGlobalGetValueType(search->targets.items[i]) == type)
                add(search, search->targets.items[i]);
    }
}

int jitscope_handlers_find(LLVMModuleRef module, const struct jitscope_llvm_tiers *tiers) {
    struct search search = {.tiers = tiers};
    if (!add_installed(&search, module))
        return 0;
    JITSCOPE_EACH_FUNCTION (body, module) {
        if (jitscope_ir_is_local(body) && !jitscope_ir_is_address_taken(body))
            continue;
        search.result |= jitscope_ir_values_add(&search.targets, body);
        if (has_handler_type(body))
            add(&search, body);
    }
    for (size_t i = 0; i < search.found.count; i++)
        JITSCOPE_EACH_INSTRUCTION (instruction, search.found.items[i])
            if (jitscope_ir_is_call(instruction))
                follow(&search, instruction);
    free(search.targets.items);
    free(search.found.items);
    jitscope_table_free(&search.called_types);
    return search.result ? -ENOMEM : 0;
}
