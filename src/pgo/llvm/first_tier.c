#include "pgo/llvm/first_tier.h"

#include <errno.h>

#include <llvm-c/BitWriter.h>

#include "pgo/llvm/calibration.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/loops.h"
#include "pgo/llvm/lower.h"
#include "pgo/llvm/roles.h"
#include "pgo/llvm/rounding.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tier_up.h"

static int mark_loops(LLVMModuleRef module, struct jitscope_program *program) {
    JITSCOPE_EACH_FUNCTION (body, module) {
        struct jitscope_program_function *function = jitscope_program_find_function(program, body);
        if (!function)
            continue;
        function->first_loop = program->loops.count;
        if (jitscope_loops_mark(body, program) < 0)
            return -ENOMEM;
        function->loop_count = program->loops.count - function->first_loop;
    }
    return 0;
}

static int add_probes(LLVMModuleRef module, const struct jitscope_program *program,
                      const struct jitscope_llvm_log *log) {
    int result = jitscope_llvm_add_probes(module, 0, log);
    JITSCOPE_EACH_FUNCTION (body, module)
        if (!jitscope_program_find_function(program, body))
            jitscope_ir_erase_calls(body, JITSCOPE_PROBE_PREFIX);
    return result;
}

static void find_counters(LLVMModuleRef module, const struct jitscope_probes *probes,
                          struct jitscope_program *program) {
    JITSCOPE_EACH_FUNCTION (body, module) {
        struct jitscope_program_function *function = jitscope_program_find_function(program, body);
        size_t record = jitscope_table_get(&probes->records_by_function, (uintptr_t)body);
        if (function && record) {
            function->counters = jitscope_llvm_lowered_function(program->lowered, record - 1);
            function->counter_count = probes->records.items[record - 1].counter_count;
        }
    }
}

static int instrument(LLVMModuleRef module, struct jitscope_program *program,
                      const struct jitscope_llvm_log *log) {
    struct jitscope_probes probes = {0};
    int result = add_probes(module, program, log);
    if (result == 0)
        result = jitscope_probes_scan(module, log, &probes);
    struct jitscope_rt_options options = {sizeof options, .flags = jitscope_llvm_runtime_flags(module)};
    if (result == 0)
        result = jitscope_rt_create(&options, &program->runtime);
    if (result == 0)
        result = jitscope_llvm_lower_scanned(module, &probes, program->runtime, JITSCOPE_LLVM_LIVE_COUNTERS,
                                             log, &program->lowered);
    if (result == 0)
        find_counters(module, &probes, program);
    jitscope_probes_free(&probes);
    return result;
}

static int add_tier_up_checks(LLVMModuleRef module, struct jitscope_program *program) {
    JITSCOPE_EACH_FUNCTION (body, module) {
        struct jitscope_program_function *function = jitscope_program_find_function(program, body);
        if (function && jitscope_tier_up_add_checks(body, function, program) < 0)
            return -ENOMEM;
    }
    return 0;
}

/* Being listed keeps a global whole through optimisation: in place, with its layout and calling convention.
 */
static int list_definitions(LLVMModuleRef module, const struct jitscope_program *program,
                            jitscope_ir_values *table) {
    if (JITSCOPE_ARRAY_RESERVE(table, program->symbols.count + 1) < 0)
        return -ENOMEM;
    table->count = program->symbols.count + 1;
    JITSCOPE_EACH_GLOBAL (global, module)
        table->items[jitscope_program_find_symbol(program, global)] = global;
    table->items[0] = LLVMGetNamedGlobal(module, jitscope_llvm_lowered_symbol(program->lowered));
    jitscope_ir_add_table(module, program->table_symbol.name, table);
    return 0;
}

/* Later tiers must call what the engine found for this one. Listing imports any sooner would make the engine
 * look for those that only dead code mentions. */
static int list_imports(LLVMModuleRef module, struct jitscope_program *program, jitscope_ir_values *table) {
    LLVMValueRef old_table = LLVMGetNamedGlobal(module, program->table_symbol.name);
    for (size_t i = 0; i < program->calibration_symbol; i++)
        table->items[i] = LLVMGetOperand(LLVMGetInitializer(old_table), i);
    JITSCOPE_EACH_GLOBAL (global, module) {
        if (!jitscope_ir_is_import(global) || !jitscope_ir_has_address(global) || !LLVMGetFirstUse(global))
            continue;
        if (jitscope_program_add_symbol(program, global, JITSCOPE_ROLE_OPAQUE) < 0 ||
            jitscope_ir_values_add(table, global) < 0)
            return -ENOMEM;
    }
    jitscope_ir_delete(old_table);
    jitscope_ir_add_table(module, program->table_symbol.name, table);
    return 0;
}

static int optimize_with_table(LLVMModuleRef module, const char *passes, const struct jitscope_llvm_log *log,
                               struct jitscope_program *program) {
    jitscope_ir_values table = {0};
    program->table_symbol = jitscope_ir_unique_symbol("globals");
    int result = list_definitions(module, program, &table);
    if (result == 0)
        result = jitscope_llvm_verify(log, module, "the first tier");
    if (result == 0)
        result = jitscope_llvm_optimize(module, passes, log);
    if (result == 0) {
        jitscope_rounding_fence_products(module);
        result = jitscope_calibration_add(module, program, &table);
    }
    if (result == 0)
        result = list_imports(module, program, &table);
    free(table.items);
    return result;
}

int jitscope_first_tier_build(LLVMModuleRef module, const char *passes, const struct jitscope_llvm_log *log,
                              struct jitscope_program *program) {
    jitscope_llvm_remove_probes(module);
    /* Code that is always inlined has its caller's target. */
    int result = jitscope_llvm_optimize(module, "always-inline,globaldce", log);
    if (result == 0) {
        jitscope_target_settle_vector_width(module);
        result = jitscope_rounding_settle(module, log);
    }
    if (result == 0)
        result = jitscope_roles_assign(module, program);
    if (result == 0)
        result = mark_loops(module, program);
    if (result < 0)
        return result;
    program->bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    program->data_layout = strdup(LLVMGetDataLayoutStr(module));

    result = program->data_layout ? jitscope_calibration_prepare(module, program) : -ENOMEM;
    if (result == 0)
        result = instrument(module, program, log);
    if (result == 0)
        result = add_tier_up_checks(module, program);
    jitscope_rounding_leave_to_engine(module);
    return result < 0 ? result : optimize_with_table(module, passes, log, program);
}
