#include "pgo/llvm/roles.h"

#include <errno.h>

#include "base/text.h"
#include "pgo/llvm/probes.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/thread_local.h"

/* Pinning: a function or an initializer that mentions what only the first tier has stays in that tier. */

static int pin_users(struct jitscope_table *pinned, LLVMValueRef value) {
    int result = 0;
    JITSCOPE_EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsAInstruction(user))
            user = jitscope_ir_function_of(user);
        if (result < 0 || jitscope_table_get(pinned, (uintptr_t)user))
            continue;
        result = jitscope_table_put(pinned, (uintptr_t)user, true);
        if (result == 0 && !LLVMIsAGlobalValue(user))
            result = pin_users(pinned, user);
    }
    return result;
}

/* The labels of a computed goto may be stored anywhere, and lead into the first tier for ever. */
static int pin_labels(struct jitscope_table *pinned, LLVMValueRef function) {
    JITSCOPE_EACH_BLOCK (block, function)
        JITSCOPE_EACH_USE (use, LLVMBasicBlockAsValue(block))
            if (LLVMIsABlockAddress(LLVMGetUser(use)) &&
                (jitscope_table_put(pinned, (uintptr_t)function, true) < 0 ||
                 pin_users(pinned, LLVMGetUser(use)) < 0))
                return -ENOMEM;
    return 0;
}

static int resolve_aliases(struct jitscope_table *pinned, LLVMModuleRef module) {
    JITSCOPE_EACH_ALIAS (alias, module) {
        if (!jitscope_ir_is_interposable(alias))
            LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        else if (pin_users(pinned, alias) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* A thread-local variable has no one address for the table, so code asks a function of the first tier. */
static int share_thread_local(struct jitscope_table *pinned, LLVMValueRef variable) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(variable));
    jitscope_thread_local_redirect(builder, variable);
    LLVMBuildRet(builder, variable);
    LLVMDisposeBuilder(builder);
    return pin_users(pinned, variable);
}

static int find_pinned(struct jitscope_table *pinned, LLVMModuleRef module) {
    int result = resolve_aliases(pinned, module);
    JITSCOPE_EACH_VARIABLE (variable, module)
        if (result == 0 && LLVMIsThreadLocal(variable) && LLVMGetFirstUse(variable))
            result = share_thread_local(pinned, variable);
    JITSCOPE_EACH_FUNCTION (function, module)
        if (result == 0)
            result = pin_labels(pinned, function);
    return result;
}

/* Roles */

/* Whether the first tier could pass a call on without the function noticing. */
static bool can_hand_over(LLVMValueRef function) {
    static const char *const frame_readers[] = {"llvm.coro.", "llvm.returnaddress",
                                                "llvm.addressofreturnaddress", "llvm.frameaddress",
                                                "llvm.localescape"};
    return !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) &&
           !jitscope_ir_has_attribute(function, "naked") && !jitscope_ir_has_attribute(function, "optnone") &&
           !jitscope_ir_calls_any(function, frame_readers, JITSCOPE_COUNT_OF(frame_readers));
}

/* A profile teaches nothing about straight code, so it runs uninstrumented and, if it is called through a
 * pointer, without a detour. But the calls that it makes can only be inlined by recompiling it, or its
 * callers. */
static bool is_worth_counting(LLVMValueRef function, bool has_own_address) {
    if (jitscope_probes_excluded(function))
        return false;
    if (LLVMCountBasicBlocks(function) > 1)
        return true;
    JITSCOPE_EACH_INSTRUCTION (instruction, function) {
        if (!jitscope_ir_is_call(instruction))
            continue;
        const char *callee = jitscope_ir_callee_name(instruction);
        bool is_intrinsic = jitscope_text_starts_with(callee, "llvm.");
        bool has_value_site = !*callee || jitscope_text_starts_with(callee, "llvm.mem");
        if (has_value_site || (has_own_address && !is_intrinsic))
            return true;
    }
    return false;
}

/* A later tier may be unable to learn what the engine made of such a function's target, and must then call
 * it.
 */
static bool is_called_from_another_target(LLVMValueRef function) {
    JITSCOPE_EACH_USE (use, function)
        if (jitscope_target_changes_at(LLVMGetUser(use)))
            return true;
    return false;
}

static int give_role(struct jitscope_program *program, LLVMValueRef global, bool is_pinned) {
    if (!*jitscope_ir_name(global))
        jitscope_ir_rename(global, "jitscope.nameless");
    bool is_opaque = is_pinned || jitscope_ir_is_interposable(global);
    if (LLVMIsAGlobalVariable(global)) {
        is_opaque |= !LLVMIsGlobalConstant(global) || LLVMIsExternallyInitialized(global);
        return jitscope_program_add_symbol(program, global,
                                           is_opaque ? JITSCOPE_ROLE_OPAQUE : JITSCOPE_ROLE_VISIBLE);
    }
    if (is_opaque || !can_hand_over(global))
        return jitscope_program_add_symbol(program, global, JITSCOPE_ROLE_OPAQUE);
    bool has_own_address = !jitscope_ir_is_discardable(global) || jitscope_ir_is_address_taken(global);
    if (is_worth_counting(global, has_own_address))
        return jitscope_program_add_symbol(program, global, JITSCOPE_ROLE_COUNTED);
    bool is_listed = has_own_address || is_called_from_another_target(global);
    return is_listed ? jitscope_program_add_symbol(program, global, JITSCOPE_ROLE_VISIBLE) : 0;
}

int jitscope_roles_assign(LLVMModuleRef module, struct jitscope_program *program) {
    struct jitscope_table pinned = {0};
    int result = find_pinned(&pinned, module);
    JITSCOPE_EACH_GLOBAL (global, module)
        if (result == 0 && !jitscope_ir_is_import(global) && jitscope_ir_has_address(global))
            result = give_role(program, global, jitscope_table_get(&pinned, (uintptr_t)global));
    jitscope_table_free(&pinned);
    return result;
}
