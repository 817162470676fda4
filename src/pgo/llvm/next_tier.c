/* While it is optimised, a function stands for the first tier's, so a pointer to it means what it always has,
 * and a guard that tests for it matches pointers taken earlier. Only afterwards do the calls part from the
 * address. */
#include "pgo/llvm/next_tier.h"

#include <dlfcn.h>
#include <errno.h>

#include <jitscope/profile.h>

#include "base/text.h"
#include "pgo/llvm/annotate.h"
#include "pgo/llvm/apply.h"
#include "pgo/llvm/calibration.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/loops.h"
#include "pgo/llvm/promote.h"

struct build {
    LLVMModuleRef module;
    const struct jitscope_program *program;
    const struct jitscope_order *order;
    const struct jitscope_llvm_log *log;
    jitscope_ir_values entries; /* the code for each function of the order */
    struct jitscope_table is_entry;
};

static int find_entries(struct build *build) {
    for (size_t i = 0; i < build->order->function_count; i++) {
        const char *name = jitscope_program_function_name(build->program, build->order->functions[i]);
        LLVMValueRef entry = LLVMGetNamedFunction(build->module, name);
        if (jitscope_ir_values_add(&build->entries, entry) < 0 ||
            jitscope_table_put(&build->is_entry, (uintptr_t)entry, true) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int list_globals(LLVMModuleRef module, jitscope_ir_values *globals) {
    JITSCOPE_EACH_GLOBAL (global, module)
        if (jitscope_ir_values_add(globals, global) < 0)
            return -ENOMEM;
    return 0;
}

/* Unlike a plain loop, this does not meet the globals that `visit` adds. */
static int visit_globals(struct build *build, int (*visit)(struct build *build, LLVMValueRef global)) {
    jitscope_ir_values globals = {0};
    int result = list_globals(build->module, &globals);
    for (size_t i = 0; i < globals.count && result == 0; i++)
        result = visit(build, globals.items[i]);
    free(globals.items);
    return result;
}

/* The profile */

/* Code that never ran is not worth compiling again. */
static int drop_unwanted_body(struct build *build, LLVMValueRef global) {
    uint32_t number = jitscope_program_find_symbol(build->program, global);
    if (!number || jitscope_ir_is_import(global) || jitscope_table_get(&build->is_entry, (uintptr_t)global))
        return 0;
    const struct jitscope_program_function *function = jitscope_program_find_function(build->program, global);
    bool is_opaque = build->program->symbols.items[number - 1].role == JITSCOPE_ROLE_OPAQUE;
    if (!is_opaque && (!function || jitscope_program_function_heat(function) > 0))
        return 0;
    LLVMValueRef declaration = jitscope_ir_redeclare(global);
    if (!declaration)
        return -ENOMEM;
    jitscope_ir_rename(declaration, jitscope_program_import_name(number).name);
    return 0;
}

static int apply_profile(struct build *build) {
    struct jitscope_profile *profile = NULL;
    int result = jitscope_llvm_snapshot(build->program->runtime, build->log, &profile);
    if (result == 0)
        result = jitscope_llvm_annotate(build->module, profile, build->log);
    jitscope_profile_destroy(profile);
    /* A loop's function has been recompiled before, and its calls were remarked on then. */
    static const struct jitscope_table none;
    return result < 0 ? result
                      : jitscope_llvm_promote(build->module, build->order->loop ? &none : &build->is_entry,
                                              build->log);
}

/* Loops */

static LLVMValueRef find_marker(const struct build *build) {
    size_t wanted = build->order->loop - build->program->loops.items;
    JITSCOPE_EACH_USE (use, LLVMGetNamedFunction(build->module, JITSCOPE_LOOP_MARKER))
        if (jitscope_loop_number(LLVMGetUser(use)) == wanted)
            return LLVMGetUser(use);
    return NULL;
}

static int start_at_loop(struct build *build) {
    int result = jitscope_llvm_optimize(build->module, "function(break-crit-edges)", build->log);
    if (result < 0)
        return result;
    LLVMValueRef function = build->entries.items[0];
    LLVMValueRef resume = jitscope_loop_resume(find_marker(build));
    LLVMValueRef declaration = resume ? jitscope_ir_redeclare(function) : NULL;
    if (!declaration)
        return -ENOMEM;
    jitscope_ir_rename(declaration, jitscope_program_import_name(build->order->functions[0]->symbol).name);
    build->entries.items[0] = resume;
    jitscope_table_remove(&build->is_entry, (uintptr_t)function);
    return jitscope_table_put(&build->is_entry, (uintptr_t)resume, true);
}

/* Linkage before optimisation */

static int stand_for_first_tier(struct build *build, LLVMValueRef global) {
    if (LLVMIsAFunction(global))
        jitscope_ir_erase_calls(global, JITSCOPE_LOOP_MARKER);
    if (jitscope_ir_is_import(global))
        return 0;
    if (jitscope_ir_is_reserved(global)) {
        jitscope_ir_delete(global); /* the first tier has run the constructors */
        return 0;
    }
    uint32_t number = jitscope_program_find_symbol(build->program, global);
    if (jitscope_table_get(&build->is_entry, (uintptr_t)global))
        jitscope_ir_set_linkage(global, LLVMExternalLinkage);
    else
        jitscope_ir_set_linkage(global, number ? LLVMAvailableExternallyLinkage : LLVMInternalLinkage);
    /* Renamed, a static function cannot be taken for the C library's. */
    if (number)
        jitscope_ir_rename(global, jitscope_program_import_name(number).name);
    return 0;
}

static int isolate(struct build *build) {
    LLVMSetModuleInlineAsm2(build->module, "", 0);
    JITSCOPE_EACH_ALIAS (alias, build->module)
        jitscope_ir_set_linkage(alias, LLVMPrivateLinkage);
    int result = visit_globals(build, stand_for_first_tier);
    if (result == 0)
        result = jitscope_llvm_optimize(build->module, "globaldce", build->log);
    return result < 0 ? result : jitscope_llvm_verify(build->log, build->module, "the recompiled code");
}

/* Linkage after optimisation */

/* The code generator knows some library functions by name, so an import keeps its name if the process has the
 * same thing under it. But LLJIT has `atexit` functions of its own, which would come first. */
static bool keeps_name(const char *name, uintptr_t address) {
    return (uintptr_t)dlsym(RTLD_DEFAULT, name) == address && !jitscope_text_ends_with(name, "atexit");
}

static int bind_import(struct build *build, LLVMValueRef global) {
    if (!jitscope_ir_is_import(global) || !jitscope_ir_has_address(global))
        return 0;
    LLVMValueRef declaration = jitscope_ir_redeclare(global);
    if (!declaration)
        return -ENOMEM;
    uint32_t number = jitscope_program_find_symbol(build->program, declaration);
    if (number && !keeps_name(jitscope_ir_name(declaration), build->program->table[number]))
        jitscope_ir_rename(declaration, jitscope_program_import_name(number).name);
    return 0;
}

/* Calls go on to the new code, and every other use goes to the function's first address. */
static int part_from_address(LLVMValueRef entry, uint32_t symbol) {
    jitscope_ir_values calls = {0};
    LLVMValueRef first_tier = jitscope_ir_declare_like(entry);
    int result = first_tier ? 0 : -ENOMEM;
    JITSCOPE_EACH_USE (use, entry)
        if (result == 0 && jitscope_ir_use_is_callee(use))
            result = jitscope_ir_values_add(&calls, LLVMGetUser(use));
    if (result == 0) {
        LLVMReplaceAllUsesWith(entry, first_tier);
        for (size_t i = 0; i < calls.count; i++)
            LLVMSetOperand(calls.items[i], LLVMGetNumOperands(calls.items[i]) - 1, entry);
        jitscope_ir_rename(entry, "");
        jitscope_ir_rename(first_tier, jitscope_program_import_name(symbol).name);
    }
    free(calls.items);
    return result;
}

static int export_entries(struct build *build) {
    for (size_t i = 0; i < build->entries.count; i++) {
        const struct jitscope_program_function *function = build->order->functions[i];
        LLVMValueRef entry = build->entries.items[i];
        if (!build->order->loop && part_from_address(entry, function->symbol) < 0)
            return -ENOMEM;
        /* Local, it can have the name that profilers and debuggers know it by. */
        jitscope_ir_set_linkage(entry, LLVMInternalLinkage);
        jitscope_ir_rename(entry, jitscope_program_function_name(build->program, function));
    }
    jitscope_ir_add_table(build->module, build->order->table.name, &build->entries);
    return 0;
}

int jitscope_next_tier_build(LLVMModuleRef module, const struct jitscope_program *program,
                             const struct jitscope_order *order, const struct jitscope_llvm_log *log) {
    struct build build = {module, program, order, .log = log};
    int result = find_entries(&build);
    if (result == 0)
        result = apply_profile(&build);
    if (result == 0)
        result = jitscope_calibration_apply(module, program, log);
    if (result == 0)
        result = visit_globals(&build, drop_unwanted_body);
    if (result == 0 && order->loop)
        result = start_at_loop(&build);
    if (result == 0)
        result = isolate(&build);
    if (result == 0)
        result = jitscope_llvm_optimize(module, order->passes, log);
    if (result == 0)
        result = visit_globals(&build, bind_import);
    if (result == 0)
        result = export_entries(&build);
    free(build.entries.items);
    jitscope_table_free(&build.is_entry);
    return result;
}
