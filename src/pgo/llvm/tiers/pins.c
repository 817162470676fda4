#include "pgo/llvm/tiers/pins.h"

#include <errno.h>

#include "base/text.h"
#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/thread_local.h"

static int pin(struct jitscope_table *pins, LLVMValueRef value, const char *reason) {
    return jitscope_table_put(pins, (uintptr_t)value, (uintptr_t)reason);
}

static int pin_users(struct jitscope_table *pins, LLVMValueRef value, const char *reason) {
    int result = 0;
    JITSCOPE_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user))
            user = jitscope_ir_function_of(user);
        if (result < 0 || jitscope_table_get(pins, (uintptr_t)user))
            continue;
        result = pin(pins, user, reason);
        if (result == 0 && !LLVMIsAGlobalValue(user))
            result = pin_users(pins, user, reason);
    }
    return result;
}

static int pin_callers(struct jitscope_table *pins, LLVMModuleRef module, const char *prefix,
                       const char *reason) {
    JITSCOPE_EACH_FUNCTION (callee, module)
        if (jitscope_text_starts_with(jitscope_ir_name(callee), prefix) &&
            pin_users(pins, callee, reason) < 0)
            return -ENOMEM;
    return 0;
}

/* Assembly */

/* Returns whether the text names a global or lays out a section, or -ENOMEM. */
static int pin_named(struct jitscope_table *pins, LLVMModuleRef module, const char *text) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    static const char *const directives[] = {".section", ".pushsection", ".data",   ".bss",  ".comm",
                                             ".lcomm",   ".globl",       ".global", ".weak", ".macro"};
    int result = 0;
    while (*text && result >= 0) {
        size_t length = strspn(text, letters);
        char *word = strndup(text, length);
        if (!word)
            return -ENOMEM;
        for (size_t i = 0; i < JITSCOPE_COUNT_OF(directives); i++)
            result |= strcmp(word, directives[i]) == 0;
        LLVMValueRef global = LLVMGetNamedFunction(module, word);
        if (global || (global = LLVMGetNamedGlobal(module, word)))
            result = pin(pins, global, "it is named in assembly") < 0 ? -ENOMEM : true;
        free(word);
        text += length ? length : 1;
    }
    return result;
}

int jitscope_pins_find_assembly(LLVMModuleRef module, struct jitscope_table *pins) {
    size_t shared_length;
    const char *shared = LLVMGetModuleInlineAsm(module, &shared_length);
    int result = shared_length ? pin_named(pins, module, shared) : 0;
    JITSCOPE_EACH_FUNCTION (function, module)
        JITSCOPE_EACH_INSTRUCTION (call, function) {
            LLVMOpcode opcode = LLVMGetInstructionOpcode(call);
            if (result < 0 || (opcode != LLVMCall && opcode != LLVMCallBr && opcode != LLVMInvoke) ||
                !LLVMIsAInlineAsm(LLVMGetCalledValue(call)))
                continue;
            const char *text = jitscope_cxx_assembly_text(LLVMGetCalledValue(call));
            result = pin_named(pins, module, text);
            bool has_symbol_operand = false;
            for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
                has_symbol_operand |=
                    LLVMIsAFunction(LLVMGetOperand(call, i)) || strstr(text, ":c}") || strstr(text, ":P}");
            if (result > 0 || (result == 0 && *text && (shared_length || has_symbol_operand)))
                result = pin(pins, function, "its assembly may depend on the rest of the module");
        }
    return result < 0 ? result : 0;
}

/* The rest */

/* Those of computed gotos are no longer there. */
static int pin_labels(struct jitscope_table *pins, LLVMValueRef function) {
    static const char reason[] = "it uses the address of a label, and not for a computed goto";
    JITSCOPE_EACH_BLOCK (block, function)
        JITSCOPE_EACH_USE (use, LLVMBasicBlockAsValue(block))
            if (LLVMIsABlockAddress(LLVMGetUser(use)) &&
                (pin(pins, function, reason) < 0 || pin_users(pins, LLVMGetUser(use), reason) < 0))
                return -ENOMEM;
    return 0;
}

/* A thread-local variable has no one address for the table, so code asks a function of the engine's. */
static int share_thread_local(struct jitscope_table *pins, LLVMValueRef variable) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(variable));
    jitscope_thread_local_redirect(builder, variable);
    LLVMBuildRet(builder, variable);
    LLVMDisposeBuilder(builder);
    return pin_users(pins, variable, "it has the address of a thread-local variable in a constant");
}

static const char *find_own_reason(LLVMValueRef function) {
    if (jitscope_ir_is_interposable(function))
        return "it is weak, so another definition may take its place";
    if (jitscope_ir_has_attribute(function, "optnone"))
        return "it is marked optnone, as all of -O0 is";
    if (jitscope_ir_has_attribute(function, "naked"))
        return "it is naked";
    return NULL;
}

int jitscope_pins_find(LLVMModuleRef module, struct jitscope_table *pins) {
    int result = pin_callers(pins, module, "llvm.localescape", "it shares its frame with other functions");
    result |= pin_callers(pins, module, "llvm.localrecover", "it shares another function's frame");
    JITSCOPE_EACH_ALIAS (alias, module)
        result |= pin_users(pins, alias, "it uses a weak alias");
    JITSCOPE_IR_EACH (LLVMValueRef, ifunc, LLVMGetFirstGlobalIFunc(module), LLVMGetNextGlobalIFunc)
        result |= pin_users(pins, ifunc, "it uses an ifunc");
    JITSCOPE_EACH_VARIABLE (variable, module)
        if (LLVMIsThreadLocal(variable) && LLVMGetFirstUse(variable))
            result |= share_thread_local(pins, variable);
    JITSCOPE_EACH_FUNCTION (function, module) {
        const char *reason = find_own_reason(function);
        result |= reason ? pin(pins, function, reason) : 0;
        result |= pin_labels(pins, function);
    }
    return result ? -ENOMEM : 0;
}

int jitscope_pins_find_stack_maps(LLVMModuleRef module, struct jitscope_table *pins) {
    static const char reason[] =
        "it has stack maps or statepoints, and the session has no `compile` callback";
    static const char *const intrinsics[] = {"llvm.experimental.stackmap", "llvm.experimental.patchpoint",
                                             "llvm.experimental.gc.", "llvm.experimental.deoptimize",
                                             "llvm.experimental.guard"};
    int result = 0;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(intrinsics); i++)
        result |= pin_callers(pins, module, intrinsics[i], reason);
    JITSCOPE_EACH_FUNCTION (function, module) {
        bool has_maps = LLVMGetGC(function) != NULL;
        /* A call with a "deopt" bundle becomes a statepoint. */
        JITSCOPE_EACH_INSTRUCTION (call, function)
            has_maps |= jitscope_ir_is_call(call) && jitscope_cxx_has_deopt_state(call);
        result |= has_maps ? pin(pins, function, reason) : 0;
    }
    return result ? -ENOMEM : 0;
}
