#include "pgo/llvm/tiers/roles.h"

#include <errno.h>

#include "base/text.h"
#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/probes.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/gates.h"
#include "pgo/llvm/tiers/labels.h"
#include "pgo/llvm/tiers/pins.h"

enum { SMALL_LEAF = 64 }; /* instructions */

struct assignment {
    struct jitscope_llvm_tiers *tiers;
    struct jitscope_table pins, stack_maps;
    struct jitscope_table functions; /* by body */
};

/* A profile teaches nothing about straight code that calls nothing. Optimised from the start, it can be
 * called through a pointer without a detour. */
static bool is_leaf(LLVMValueRef body) {
    if (LLVMCountBasicBlocks(body) > 1)
        return false;
    JITSCOPE_EACH_INSTRUCTION (call, body)
        if (jitscope_ir_is_call(call) &&
            (jitscope_counts_kind(call) != JITSCOPE_COUNTED_NOTHING || !jitscope_ir_calls(call, "llvm.")))
            return false;
    return true;
}

/* Whether all that uses the constant could as well use a number that lies far from the module. */
static bool is_used_as_number(LLVMValueRef constant) {
    JITSCOPE_EACH_USE (use, constant) {
        LLVMValueRef user = LLVMGetUser(use);
        bool is_plain = LLVMIsAConstantExpr(user) ? LLVMGetConstOpcode(user) != LLVMSub
                                                  : LLVMIsAConstantArray(user) || LLVMIsAConstantStruct(user);
        if (!LLVMIsAInstruction(user) && !(LLVMIsAGlobalVariable(user) && !jitscope_ir_is_reserved(user)) &&
            !(is_plain && is_used_as_number(user)))
            return false;
    }
    return true;
}

/* Whether it is sure to compile apart from the engine, and asks nothing of its address that a gate lacks. */
static bool can_defer(LLVMValueRef body) {
    struct jitscope_target target = jitscope_target_of(body);
    unsigned convention = LLVMGetFunctionCallConv(body);
    const char *section = LLVMGetSection(body);
    return !target.cpu == !target.features &&
           (convention == LLVMCCallConv || convention == LLVMFastCallConv) &&
           (!section || !*section || jitscope_text_starts_with(section, ".text")) &&
           LLVMGetAlignment(body) <= JITSCOPE_GATE_SIZE && !jitscope_cxx_has_own_bytes(body) &&
           is_used_as_number(body);
}

static enum jitscope_role choose_role(const struct assignment *assignment, LLVMValueRef body,
                                      struct jitscope_tier_function *function) {
    const struct jitscope_llvm_tiers *tiers = assignment->tiers;
    bool is_lazy = tiers->flags & JITSCOPE_LLVM_LAZY;
    const char *stack_maps = jitscope_table_get_pointer(&assignment->stack_maps, (uintptr_t)body);
    function->has_stack_maps = stack_maps != NULL;
    function->obstacle = jitscope_table_get_pointer(&assignment->pins, (uintptr_t)body);
    if (!function->obstacle && !tiers->session->options.compile)
        function->obstacle = stack_maps;
    if (function->obstacle)
        return JITSCOPE_ROLE_OPAQUE;
    if (jitscope_ir_is_import(body) || jitscope_probes_excluded(body))
        return JITSCOPE_ROLE_VISIBLE;
    bool needs_own_address = function->size <= SMALL_LEAF && jitscope_ir_is_address_taken(body);
    if (is_leaf(body) && (!is_lazy || needs_own_address))
        return JITSCOPE_ROLE_VISIBLE;
    if (is_lazy && !stack_maps && can_defer(body))
        return JITSCOPE_ROLE_DEFERRED;
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(body)) && jitscope_ir_takes_copies(body))
        function->obstacle = "it is variadic and takes a structure by value";
    return function->obstacle ? JITSCOPE_ROLE_OPAQUE : JITSCOPE_ROLE_RESIDENT;
}

static int give_role(const struct assignment *assignment, LLVMValueRef global) {
    struct jitscope_llvm_tiers *tiers = assignment->tiers;
    struct jitscope_tier_symbol *symbol = jitscope_tiers_add_symbol(tiers, global);
    if (!symbol)
        return -ENOMEM;
    if (LLVMIsDeclaration(global))
        return 0;
    if (LLVMIsAGlobalVariable(global)) {
        if (LLVMIsGlobalConstant(global) && !LLVMIsExternallyInitialized(global) &&
            !jitscope_ir_is_interposable(global) && !jitscope_table_get(&assignment->pins, (uintptr_t)global))
            symbol->role = JITSCOPE_ROLE_VISIBLE;
        return 0;
    }
    struct jitscope_tier_function *function =
        jitscope_table_get_pointer(&assignment->functions, (uintptr_t)global);
    if (!function)
        return 0; /* it gives a thread-local variable's address */
    symbol->function = function;
    function->symbol = tiers->symbols.count;
    function->size = jitscope_ir_count_instructions(global);
    function->linkage = LLVMGetLinkage(global);
    function->is_exported = !jitscope_ir_is_local(global) && !jitscope_ir_is_import(global);
    symbol->role = function->role = choose_role(assignment, global, function);
    function->is_inlinable = function->role != JITSCOPE_ROLE_OPAQUE && !function->has_stack_maps &&
                             !function->label_count && !jitscope_ir_has_attribute(global, "noinline") &&
                             !LLVMIsFunctionVarArg(LLVMGlobalGetValueType(global));
    function->tier = function->role == JITSCOPE_ROLE_DEFERRED ? JITSCOPE_BASELINE : JITSCOPE_COUNTING;
    tiers->deferred_count += function->role == JITSCOPE_ROLE_DEFERRED;
    return 0;
}

static int add_records(struct assignment *assignment, LLVMModuleRef module) {
    struct jitscope_llvm_tiers *tiers = assignment->tiers;
    size_t count = 0;
    JITSCOPE_EACH_FUNCTION (body, module)
        count += !LLVMIsDeclaration(body);
    tiers->functions = tiers->functions_end = calloc(count + 1, sizeof *tiers->functions);
    if (!tiers->functions)
        return -ENOMEM;
    JITSCOPE_EACH_FUNCTION (body, module) {
        if (LLVMIsDeclaration(body))
            continue;
        struct jitscope_tier_function *function = tiers->functions_end++;
        function->tiers = tiers;
        if (jitscope_table_put(&assignment->functions, (uintptr_t)body, (uintptr_t)function) < 0 ||
            (!jitscope_table_get(&assignment->pins, (uintptr_t)body) &&
             jitscope_labels_number(body, function) < 0))
            return -ENOMEM;
    }
    return 0;
}

int jitscope_roles_assign(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers) {
    struct assignment assignment = {.tiers = tiers};
    int result = jitscope_pins_find_assembly(module, &assignment.pins);
    if (result == 0)
        result = add_records(&assignment, module);
    if (result == 0)
        result = jitscope_pins_find(module, &assignment.pins);
    if (result == 0)
        result = jitscope_pins_find_stack_maps(module, &assignment.stack_maps);
    JITSCOPE_EACH_GLOBAL (global, module)
        if (result == 0 && jitscope_ir_has_address(global))
            result = give_role(&assignment, global);
    jitscope_table_free(&assignment.pins);
    jitscope_table_free(&assignment.stack_maps);
    jitscope_table_free(&assignment.functions);
    return result;
}
