#include "pgo/llvm/tiers/first_tier.h"

#include <errno.h>

#include "base/text.h"
#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/passes.h"
#include "pgo/llvm/probes.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tiers/calibration.h"
#include "pgo/llvm/tiers/counting.h"
#include "pgo/llvm/tiers/gates.h"
#include "pgo/llvm/tiers/handlers.h"
#include "pgo/llvm/tiers/late_calls.h"
#include "pgo/llvm/tiers/loops.h"
#include "pgo/llvm/tiers/on_demand.h"
#include "pgo/llvm/tiers/pins.h"
#include "pgo/llvm/tiers/roles.h"
#include "pgo/llvm/tiers/rounding.h"
#include "pgo/llvm/tiers/settle.h"
#include "pgo/llvm/tiers/source.h"

struct build {
    LLVMModuleRef module;
    const struct jitscope_llvm_tiers_options *options;
    struct jitscope_llvm_tiers *tiers;
    LLVMTargetMachineRef machine;
};

static LLVMValueRef find_global(const struct build *build, size_t index) {
    const char *name = jitscope_strings_text(&build->tiers->names, index + 1);
    LLVMValueRef function = LLVMGetNamedFunction(build->module, name);
    return function ? function : LLVMGetNamedGlobal(build->module, name);
}

static LLVMValueRef body_of(const struct build *build, const struct jitscope_tier_function *function) {
    return LLVMGetNamedFunction(build->module, jitscope_tier_function_name(function));
}

/* What all tiers share */

static void hide_unless_exported(LLVMValueRef global, const char *const *exports) {
    while (*exports && strcmp(*exports, jitscope_ir_name(global)) != 0)
        exports++;
    if (!*exports && !jitscope_ir_is_import(global) && !jitscope_ir_is_reserved(global) &&
        !jitscope_ir_is_local(global))
        jitscope_ir_set_linkage(global, LLVMInternalLinkage);
}

static int hide_all_but_exports(const struct build *build) {
    struct jitscope_table assembly = {0};
    int result = jitscope_pins_find_assembly(build->module, &assembly);
    JITSCOPE_EACH_GLOBAL (global, build->module)
        if (!jitscope_table_get(&assembly, (uintptr_t)global))
            hide_unless_exported(global, build->options->exports);
    JITSCOPE_EACH_ALIAS (alias, build->module)
        hide_unless_exported(alias, build->options->exports);
    jitscope_table_free(&assembly);
    return result;
}

/* Split up, a coroutine is ordinary functions. Variables that are still in memory then would all go in its
 * frame. */
static int split_coroutines(const struct build *build) {
    const char *passes = LLVM_VERSION_MAJOR < 15
                             ? "function(coro-early,sroa),cgscc(coro-split),function(coro-cleanup)"
                             : "coro-early,function(sroa),cgscc(coro-split),coro-cleanup";
    JITSCOPE_EACH_FUNCTION (function, build->module)
        if (jitscope_text_starts_with(jitscope_ir_name(function), "llvm.coro."))
            return jitscope_passes_run(build->module, passes, build->machine, &build->tiers->log);
    return 0;
}

/* Only the optimiser can make such a module valid, by inlining until the constant reaches the assembly. */
static bool lacks_immediates(LLVMModuleRef module) {
    JITSCOPE_EACH_FUNCTION (function, module)
        JITSCOPE_EACH_INSTRUCTION (call, function)
            if (LLVMIsACallInst(call) && jitscope_cxx_lacks_immediate(call))
                return true;
    return false;
}

static int prepare(const struct build *build) {
    struct jitscope_llvm_tiers *tiers = build->tiers;
    LLVMModuleRef module = build->module;
    jitscope_passes_describe_machine(module, build->machine);
    if (!jitscope_gates_are_supported() || !jitscope_target_has_layout(build->machine, module))
        tiers->flags &= ~(uint64_t)JITSCOPE_LLVM_LAZY;
    if (tiers->flags & JITSCOPE_LLVM_LAZY)
        jitscope_cxx_keep_lines_only(module);
    jitscope_llvm_remove_probes(module);
    int result = build->options->exports ? hide_all_but_exports(build) : 0;
    if (result == 0 && (tiers->flags & JITSCOPE_LLVM_LATE_CALLS))
        result = jitscope_late_calls_rewrite(module, tiers);
    JITSCOPE_EACH_ALIAS (alias, module)
        if (!jitscope_ir_is_interposable(alias))
            LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
    /* Code that is always inlined has its caller's target. */
    if (result == 0)
        result = jitscope_passes_run(module, "globaldce,always-inline,inferattrs,globalopt,globaldce",
                                     build->machine, &tiers->log);
    if (result == 0)
        result = split_coroutines(build);
    jitscope_target_settle_vector_width(module);
    if (result == 0)
        result = jitscope_rounding_settle(module, &tiers->log);
    if (result == 0 && lacks_immediates(module))
        result = jitscope_passes_run(module, NULL, build->machine, &tiers->log);
    if (result == 0)
        result = jitscope_roles_assign(module, tiers);
    return result < 0 ? result : jitscope_handlers_find(module, tiers);
}

static int settle_residents(const struct build *build) {
    struct jitscope_llvm_tiers *tiers = build->tiers;
    int result = 0;
    pthread_mutex_lock(&tiers->session->lock);
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers)
        if (result == 0 && function->role == JITSCOPE_ROLE_RESIDENT)
            result = jitscope_settle(body_of(build, function), function);
    if (result == 0 && tiers->deferred_count)
        result = jitscope_on_demand_open(tiers);
    pthread_mutex_unlock(&tiers->session->lock);
    return result;
}

/* What the engine gets */

static int add_counting(const struct build *build) {
    JITSCOPE_EACH_TIER_FUNCTION (function, build->tiers) {
        LLVMValueRef body = body_of(build, function);
        if (function->role == JITSCOPE_ROLE_DEFERRED)
            jitscope_cxx_delete_body(body);
        else if (function->role != JITSCOPE_ROLE_RESIDENT)
            jitscope_ir_erase_calls(body, JITSCOPE_LOOP_MARKER);
        else if (jitscope_counting_add(body, function, JITSCOPE_COUNTING) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* An import that only dead code mentions is better left out, or the engine would look for it. But it is not
 * yet known what is dead in deferred functions. */
static LLVMValueRef choose_entry(const struct build *build, size_t index, bool is_optimised) {
    LLVMValueRef global = find_global(build, index);
    if (global && (!jitscope_ir_is_import(global) || build->tiers->deferred_count ||
                   (is_optimised && LLVMGetFirstUse(global))))
        return global;
    return jitscope_ir_pointer(LLVMInt8TypeInContext(LLVMGetModuleContext(build->module)), 0);
}

/* Being listed keeps a global whole through optimisation: in place, with its layout and calling convention,
 * though not always its name. Afterwards the table is made again, with what it lacked. */
static int list_symbols(const struct build *build) {
    struct jitscope_llvm_tiers *tiers = build->tiers;
    LLVMValueRef old_table = LLVMGetNamedGlobal(build->module, tiers->table_symbol.name);
    LLVMValueRef old = old_table ? LLVMGetInitializer(old_table) : NULL;
    jitscope_ir_values table = {0};
    if (JITSCOPE_ARRAY_RESERVE(&table, tiers->symbols.count) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < tiers->symbols.count; i++) {
        bool is_listed = old && (int)i < LLVMGetNumOperands(old) && !LLVMIsNull(LLVMGetOperand(old, i));
        table.items[table.count++] = is_listed ? LLVMGetOperand(old, i) : choose_entry(build, i, old != NULL);
    }
    if (old_table)
        jitscope_ir_delete(old_table);
    jitscope_ir_add_table(build->module, tiers->table_symbol.name, &table);
    free(table.items);
    return 0;
}

static void set_aside(const struct build *build, bool is_aside) {
    JITSCOPE_EACH_TIER_FUNCTION (function, build->tiers)
        if (function->role == JITSCOPE_ROLE_RESIDENT) {
            LLVMValueRef body = body_of(build, function);
            (is_aside ? jitscope_ir_add_attribute : jitscope_ir_remove_attribute)(body, "optnone");
            (is_aside ? jitscope_ir_add_attribute : jitscope_ir_remove_attribute)(body, "noinline");
        }
}

static int optimize(const struct build *build) {
    const char *passes = build->options->first_passes;
    if (!passes)
        set_aside(build, true);
    int result = jitscope_passes_run(build->module, passes, build->machine, &build->tiers->log);
    if (!passes)
        set_aside(build, false);
    return result;
}

static int replace_by_gate(LLVMValueRef declaration, const struct jitscope_tier_function *function) {
    if (function->is_exported) {
        jitscope_gate_define(declaration, function);
        LLVMSetLinkage(declaration, function->linkage);
        return 0;
    }
    LLVMValueRef gate = jitscope_ir_pointer(LLVMGlobalGetValueType(declaration), (uintptr_t)function->gate);
    JITSCOPE_EACH_USE (use, declaration)
        if (jitscope_ir_use_is_callee(use) && jitscope_ir_call_through(LLVMGetUser(use), gate) < 0)
            return -ENOMEM;
    LLVMReplaceAllUsesWith(declaration, gate);
    LLVMDeleteFunction(declaration);
    return 0;
}

static bool can_show_heat(LLVMValueRef body) {
    static const char *const entry_only[] = {"llvm.localescape"};
    return body && !jitscope_ir_is_import(body) && !jitscope_ir_has_attribute(body, "naked") &&
           !jitscope_probes_excluded(body) &&
           !jitscope_ir_calls_any(body, entry_only, JITSCOPE_COUNT_OF(entry_only));
}

static int finish_functions(const struct build *build) {
    int result = 0;
    JITSCOPE_EACH_TIER_FUNCTION (function, build->tiers) {
        LLVMValueRef body = body_of(build, function);
        if (function->role == JITSCOPE_ROLE_DEFERRED)
            result |= replace_by_gate(body, function);
        else if (function->obstacle && can_show_heat(body))
            result |= jitscope_counting_add_heat(body, function);
    }
    return result ? -ENOMEM : 0;
}

static int build_for_engine(const struct build *build) {
    struct jitscope_llvm_tiers *tiers = build->tiers;
    int result = jitscope_calibration_prepare(build->module, tiers);
    if (result == 0)
        result = add_counting(build);
    if (result == 0)
        result = list_symbols(build);
    if (result == 0)
        result = jitscope_llvm_verify(&tiers->log, build->module, "the first tier");
    jitscope_rounding_leave_to_engine(build->module);
    if (result == 0)
        result = optimize(build);
    jitscope_rounding_fence_products(build->module);
    if (result == 0)
        result = finish_functions(build);
    if (result == 0)
        result = jitscope_calibration_add(build->module, tiers);
    return result < 0 ? result : list_symbols(build);
}

int jitscope_first_tier_build(LLVMModuleRef module, const struct jitscope_llvm_tiers_options *options,
                              struct jitscope_llvm_tiers *tiers) {
    struct build build = {module, options, tiers,
                          jitscope_target_create_host_machine(LLVMCodeGenLevelDefault, &tiers->log)};
    if (!build.machine)
        return -EINVAL;
    tiers->table_symbol = jitscope_ir_unique_symbol("globals");
    int result = prepare(&build);
    if (result == 0)
        result = settle_residents(&build);
    if (result == 0)
        result = jitscope_source_keep(tiers, module);
    if (result == 0)
        result = build_for_engine(&build);
    LLVMDisposeTargetMachine(build.machine);
    return result;
}
