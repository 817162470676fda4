/* Giving a module's functions their places in a runtime. */
#include <errno.h>

#include "pgo/llvm/emit.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/merge.h"

#define LOWER_FLAGS                                                                                          \
    (JITSCOPE_LLVM_ATOMIC_COUNTERS | JITSCOPE_LLVM_LIVE_COUNTERS | JITSCOPE_LLVM_MERGED_COUNTERS)

/* An entry of the module's table: a function with counters, or else one that has only a name. */
struct target {
    struct jitscope_rt_function *function;
    char *name;
    bool is_own;      /* its code goes when the module's does */
    uint64_t address; /* to be forgotten then */
};

struct jitscope_llvm_lowered {
    struct jitscope_rt *runtime;
    struct jitscope_rt_function **functions; /* one for each record; NULL for an excluded function's */
    size_t function_count;
    JITSCOPE_ARRAY(struct target) targets;
    struct jitscope_ir_symbol symbol;
    struct jitscope_merged merged;
};

static int check_not_lowered(LLVMModuleRef module, const struct jitscope_llvm_log *log) {
    JITSCOPE_EACH_VARIABLE (variable, module) {
        const char *section = LLVMGetSection(variable);
        if (section && strcmp(section, "__llvm_prf_cnts") == 0)
            return JITSCOPE_LLVM_FAIL(log, -ENOTSUP,
                                      "LLVM has already lowered this module's probes for a linked runtime; "
                                      "make the IR with `clang -Xclang -disable-llvm-passes`");
    }
    return 0;
}

/* Counters of the wrong size would be written past their end. */
static int check_runtime(const struct jitscope_probes *probes, uint64_t runtime_flags,
                         const struct jitscope_llvm_log *log) {
    bool bytes = runtime_flags & JITSCOPE_RT_BYTE_COUNTERS;
    for (size_t i = 0; i < probes->calls.count; i++) {
        const struct jitscope_probe *probe = &probes->calls.items[i];
        bool counts = probe->kind == JITSCOPE_PROBE_INCREMENT || probe->kind == JITSCOPE_PROBE_STEP;
        if ((counts && bytes) || (probe->kind == JITSCOPE_PROBE_COVER && !bytes) ||
            (probe->kind == JITSCOPE_PROBE_TIMESTAMP && !(runtime_flags & JITSCOPE_RT_TIMESTAMPS)))
            return JITSCOPE_LLVM_FAIL(log, -EINVAL, "%s calls %s, which the runtime's flags do not allow",
                                      probes->records.items[probe->record].name,
                                      jitscope_ir_callee_name(probe->call));
    }
    return 0;
}

static int register_functions(struct jitscope_llvm_lowered *lowered, const struct jitscope_probes *probes,
                              const struct jitscope_llvm_log *log) {
    lowered->functions = calloc(probes->records.count + 1, sizeof *lowered->functions);
    if (!lowered->functions)
        return -ENOMEM;
    lowered->function_count = probes->records.count;
    for (size_t i = 0; i < probes->records.count; i++) {
        const struct jitscope_rt_layout *layout = &probes->records.items[i];
        if (layout->counter_count == 0)
            continue;
        int result = jitscope_rt_function_register(lowered->runtime, layout, &lowered->functions[i]);
        if (result < 0)
            return JITSCOPE_LLVM_FAIL(log, result, "cannot register %s: %s", layout->name,
                                      result == -EEXIST
                                          ? "the runtime has it with the same hash but other probes"
                                          : strerror(-result));
    }
    return 0;
}

/* Listing any other function would keep it from being inlined away, or make the engine look for it. */
static bool can_be_target(LLVMValueRef function) {
    bool exported = !LLVMIsDeclaration(function) && !jitscope_ir_is_discardable(function);
    return *jitscope_ir_name(function) && (exported || jitscope_ir_is_address_taken(function));
}

static int list_targets(struct jitscope_llvm_lowered *lowered, LLVMModuleRef module,
                        const struct jitscope_probes *probes, jitscope_ir_values *table) {
    JITSCOPE_EACH_FUNCTION (function, module) {
        if (!can_be_target(function))
            continue;
        struct target *target = JITSCOPE_ARRAY_PUSH(&lowered->targets);
        if (!target)
            return -ENOMEM;
        size_t record = jitscope_table_get(&probes->records_by_function, (uintptr_t)function);
        *target = record ? (struct target){.function = lowered->functions[record - 1]}
                         : (struct target){.name = jitscope_probes_function_name(function),
                                           .is_own = !jitscope_ir_is_import(function)};
        if ((!target->function && !target->name) || jitscope_ir_values_add(table, function) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int replace_probes(struct jitscope_llvm_lowered *lowered, LLVMModuleRef module,
                          const struct jitscope_probes *probes, uint64_t flags,
                          const struct jitscope_llvm_log *log) {
    struct jitscope_emitter emitter = jitscope_emitter_make(module, flags);
    jitscope_emit_probes(&emitter, probes, lowered->functions);
    jitscope_llvm_remove_probes(module);
    int result = jitscope_merge_counters(&emitter, log, &lowered->merged);
    jitscope_emitter_release_helpers(&emitter);
    jitscope_emitter_free(&emitter);
    return result;
}

static int lower_scanned(LLVMModuleRef module, const struct jitscope_probes *probes,
                         struct jitscope_rt *runtime, uint64_t flags, const struct jitscope_llvm_log *log,
                         struct jitscope_llvm_lowered **lowered_out) {
    struct jitscope_llvm_lowered *lowered = calloc(1, sizeof *lowered);
    if (!lowered)
        return -ENOMEM;
    lowered->runtime = runtime;
    lowered->symbol = jitscope_ir_unique_symbol("targets");

    jitscope_ir_values table = {0};
    int result = register_functions(lowered, probes, log);
    if (result == 0)
        result = list_targets(lowered, module, probes, &table);
    if (result == 0) {
        jitscope_ir_add_table(module, lowered->symbol.name, &table);
        result = replace_probes(lowered, module, probes, flags, log);
    }
    if (result == 0)
        *lowered_out = lowered;
    else
        jitscope_llvm_lowered_destroy(lowered);
    free(table.items);
    return result;
}

int jitscope_llvm_lower(LLVMModuleRef module, struct jitscope_rt *runtime, uint64_t flags,
                        const struct jitscope_llvm_log *log, struct jitscope_llvm_lowered **lowered_out) {
    if (flags & ~(uint64_t)LOWER_FLAGS)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "the flags for lowering hold one that this release lacks");
    if ((flags & JITSCOPE_LLVM_LIVE_COUNTERS) && (flags & JITSCOPE_LLVM_MERGED_COUNTERS))
        return JITSCOPE_LLVM_FAIL(log, -EINVAL, "counters cannot be both live and merged");
    struct jitscope_probes probes = {0};
    int result = check_not_lowered(module, log);
    if (result == 0)
        result = jitscope_probes_scan(module, log, &probes);
    if (result == 0)
        result = check_runtime(&probes, jitscope_rt_get_flags(runtime), log);
    if (result == 0)
        result = lower_scanned(module, &probes, runtime, flags, log, lowered_out);
    jitscope_probes_free(&probes);
    return result;
}

void jitscope_llvm_lowered_destroy(struct jitscope_llvm_lowered *lowered) {
    if (!lowered)
        return;
    jitscope_merged_collect(&lowered->merged);
    for (size_t i = 0; i < lowered->targets.count; i++) {
        if (lowered->targets.items[i].address)
            jitscope_rt_target_forget(lowered->runtime, lowered->targets.items[i].address);
        free(lowered->targets.items[i].name);
    }
    for (size_t i = 0; i < lowered->function_count; i++)
        jitscope_rt_function_unregister(lowered->functions[i]);
    jitscope_merged_free(&lowered->merged);
    free(lowered->targets.items);
    free(lowered->functions);
    free(lowered);
}

const char *jitscope_llvm_lowered_symbol(const struct jitscope_llvm_lowered *lowered) {
    return lowered->symbol.name;
}

int jitscope_llvm_lowered_bind(struct jitscope_llvm_lowered *lowered, uint64_t address) {
    if (!address)
        return -EINVAL;
    const uintptr_t *table = (const uintptr_t *)address;
    int result = 0;
    for (size_t i = 0; i < lowered->targets.count && result == 0; i++) {
        struct target *target = &lowered->targets.items[i];
        if (!table[i])
            continue; /* weak, and not there */
        if (target->is_own)
            target->address = table[i];
        result = target->function ? jitscope_rt_function_add_address(target->function, table[i])
                                  : jitscope_rt_target_name(lowered->runtime, table[i], target->name);
    }
    return result;
}

void jitscope_llvm_lowered_collect(struct jitscope_llvm_lowered *lowered) {
    jitscope_merged_collect(&lowered->merged);
}
