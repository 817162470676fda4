/* While a piece is optimised, each function in it stands for the function's one address, so a guard that
 * tests for it matches pointers taken earlier. Only afterwards do the calls part from the address. */
#include "pgo/llvm/tiers/next_tier.h"

#include <errno.h>

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>

#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/passes.h"
#include "pgo/llvm/tiers/labels.h"
#include "pgo/llvm/tiers/loop_resume.h"
#include "pgo/llvm/tiers/piece.h"
#include "pgo/llvm/tiers/rounding.h"
#include "pgo/llvm/tiers/surprises.h"
#include "pgo/llvm/tiers/weights.h"

struct build {
    const struct jitscope_plan *plan;
    struct jitscope_tier_unit *unit;
    const struct jitscope_llvm_log *log;
    LLVMModuleRef module;
    jitscope_ir_values entries; /* one for each version */
    uint64_t *entry_counts;
};

static int link_pieces(struct build *build, LLVMContextRef context) {
    for (size_t i = 0; i < build->plan->pieces.count; i++) {
        LLVMModuleRef piece;
        if (LLVMParseBitcodeInContext2(context, build->plan->pieces.items[i], &piece))
            return -EINVAL;
        LLVMSetDataLayout(piece, build->unit->tiers->data_layout);
        if (i == 0)
            build->module = piece;
        else if (LLVMLinkModules2(build->module, piece))
            return -EINVAL;
    }
    return 0;
}

/* The profile */

/* LLVM works every block's count out from the entry's and the weights. For a call that has not ended, that
 * comes right only if the entry's is chosen to fit. */
static uint64_t fit_entry_count(LLVMValueRef body, LLVMBasicBlockRef block, double count) {
    double frequency = block == LLVMGetEntryBasicBlock(body) ? 1 : jitscope_cxx_block_frequency(block);
    return (uint64_t)(count / JITSCOPE_MAX(frequency, 1)) + 1;
}

static LLVMBasicBlockRef find_busiest(const struct jitscope_block_counts *blocks) {
    size_t busiest = 0;
    for (size_t i = 0; i < blocks->flow.count; i++)
        if (blocks->flow.blocks[i].is_header && blocks->counts[i] > blocks->counts[busiest])
            busiest = i;
    return blocks->flow.blocks[busiest].block;
}

/* May put a new function in the body's place. */
static int apply_counts(const struct build *build, const struct jitscope_member *member,
                        const struct jitscope_block_counts *blocks, LLVMValueRef *body) {
    struct jitscope_version *version = member->version;
    LLVMValueRef start = version && version->loop ? jitscope_loop_find_marker(*body, version->loop) : NULL;
    LLVMBasicBlockRef anchor = start ? LLVMGetInstructionParent(start) : find_busiest(blocks);
    if (jitscope_weights_apply(*body, member, blocks) < 0)
        return -ENOMEM;
    LLVMValueRef exit =
        version && build->unit->is_watched ? jitscope_surprises_choose_exit(*body, version, blocks) : NULL;
    if (jitscope_weights_promote(*body, member, build->plan, version ? build->log : NULL) < 0 ||
        (start && !(*body = jitscope_loop_resume(start))))
        return -ENOMEM;
    if (exit)
        jitscope_surprises_add_exit(exit, version);
    uint64_t count =
        fit_entry_count(*body, anchor, (double)jitscope_block_count(blocks, anchor) * member->scale);
    if (version)
        build->entry_counts[version - build->unit->versions.items] = count;
    /* Inlining takes a call's count from its callee's. */
    jitscope_cxx_set_entry_count(*body, count + (version && !start ? (uint64_t)member->calls : 0));
    return 0;
}

static int prepare_member(struct build *build, const struct jitscope_member *member) {
    LLVMValueRef body = LLVMGetNamedFunction(build->module, jitscope_piece_name(member->identity).text);
    if (!body || LLVMIsDeclaration(body))
        return JITSCOPE_LLVM_FAIL(build->log, -EINVAL, "%s shares its address with another global",
                                  jitscope_tier_function_name(member->function));
    struct jitscope_block_counts blocks = {0};
    int result = member->has_profile ? jitscope_block_counts_read(body, member->function, &blocks) : 0;
    if (result == 0 && member->has_profile)
        result = apply_counts(build, member, &blocks, &body);
    jitscope_block_counts_free(&blocks);
    if (result < 0)
        return result;
    jitscope_ir_erase_calls(body, JITSCOPE_LOOP_MARKER);
    if (!member->version) {
        LLVMSetLinkage(body, LLVMAvailableExternallyLinkage);
        return 0;
    }
    if (member->version->loop)
        jitscope_cxx_drop_slots(body);
    result = jitscope_labels_restore(body, member->function);
    return result < 0 ? result : jitscope_ir_values_add(&build->entries, body);
}

static int prepare(struct build *build) {
    JITSCOPE_EACH_VARIABLE (variable, build->module)
        if (!LLVMIsDeclaration(variable))
            LLVMSetLinkage(variable, LLVMAvailableExternallyLinkage);
    jitscope_cxx_set_thresholds(build->module, JITSCOPE_PLAN_HOT, JITSCOPE_PLAN_COLD);
    int result = 0;
    for (size_t i = 0; i < build->plan->members.count && result == 0; i++)
        if (build->plan->members.items[i].has_body)
            result = prepare_member(build, &build->plan->members.items[i]);
    return result;
}

/* After optimisation */

/* A call to a function in the engine's module would first go through its entry check. So it goes to wherever
 * the best code is at the time. A gate is no slower than that. */
static int route_calls(LLVMBuilderRef builder, LLVMValueRef callee, const struct jitscope_plan *plan) {
    const struct jitscope_member *member =
        jitscope_plan_find(plan, jitscope_piece_address(jitscope_ir_name(callee)));
    if (!member || !jitscope_role_counts(member->function->role) ||
        member->identity == (uintptr_t)member->function->gate)
        return 0;
    JITSCOPE_EACH_USE (use, callee) {
        if (!jitscope_ir_use_is_callee(use))
            continue;
        LLVMPositionBuilderBefore(builder, LLVMGetUser(use));
        LLVMValueRef entry =
            jitscope_ir_build_host_load(builder, LLVMTypeOf(callee), &member->function->entry);
        LLVMSetVolatile(entry, false); /* so that the call can read it itself */
        if (jitscope_ir_call_through(LLVMGetUser(use), entry) < 0)
            return -ENOMEM;
    }
    return 0;
}

static int bind_imports(const struct build *build) {
    int result = 0;
    JITSCOPE_EACH_GLOBAL (global, build->module)
        if (LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage && !jitscope_ir_redeclare(global))
            return -ENOMEM;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(build->module));
    JITSCOPE_EACH_FUNCTION (callee, build->module)
        if (result == 0 && LLVMIsDeclaration(callee))
            result = route_calls(builder, callee, build->plan);
    LLVMDisposeBuilder(builder);
    return result;
}

static int finish(struct build *build) {
    struct jitscope_tier_unit *unit = build->unit;
    int result = bind_imports(build);
    bool can_surprise = false;
    for (size_t i = 0; i < build->entries.count && result == 0; i++) {
        LLVMValueRef entry = build->entries.items[i];
        jitscope_cxx_set_entry_count(entry, JITSCOPE_MAX(build->entry_counts[i], 1));
        can_surprise |= unit->is_watched && jitscope_surprises_add_counters(entry, unit);
        result = jitscope_piece_detach(entry, build->plan->members.items[i].function,
                                       build->plan->members.items[i].identity);
    }
    unit->is_watched = can_surprise;
    if (unit->tiers->session->options.compile)
        jitscope_rounding_fence_products(build->module);
    jitscope_ir_add_table(build->module, unit->table_symbol.name, &build->entries);
    return result;
}

int jitscope_next_tier_build(const struct jitscope_plan *plan, LLVMContextRef context,
                             LLVMTargetMachineRef machine, LLVMModuleRef *piece_out) {
    const struct jitscope_llvm_tiers *tiers = plan->unit->tiers;
    struct build build = {plan, plan->unit, &tiers->log,
                          .entry_counts = calloc(plan->unit->versions.count, sizeof(uint64_t))};
    int result = build.entry_counts ? link_pieces(&build, context) : -ENOMEM;
    if (result == 0)
        result = prepare(&build);
    if (result == 0)
        result = jitscope_llvm_verify(build.log, build.module, "the recompiled code");
    if (result == 0)
        result = jitscope_passes_run(build.module, "function(pgo-memop-opt)", machine, build.log);
    if (result == 0)
        result = jitscope_passes_run(build.module, tiers->hot_passes, machine, build.log);
    if (result == 0)
        result = finish(&build);
    free(build.entries.items);
    free(build.entry_counts);
    *piece_out = build.module;
    return result;
}
