#include "pgo/llvm/tiers/weights.h"

#include <errno.h>

#include <jitscope/runtime.h>

#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/tiers/piece.h"

/* What never happened weighs this many times less than what happened once. With no weight at all, the way out
 * of a loop that is still running would make LLVM take the loop for endless, and all of it for hot. */
enum { ONCE = 256 };

/* At the fastest call, so few misses come too slowly to count as surprises. */
enum { FEW_MISSES = 1024 };

static unsigned profile_kind(LLVMValueRef value) {
    return jitscope_ir_metadata_kind(jitscope_ir_context(value), "prof");
}

/* NULL when memory runs out. */
static LLVMValueRef make_weights(LLVMContextRef context, const uint64_t *counts, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += counts[i] * ONCE;
    uint64_t divisor = total / INT32_MAX + 1;
    jitscope_ir_values weights = {0};
    if (JITSCOPE_ARRAY_RESERVE(&weights, count) < 0)
        return NULL;
    for (; weights.count < count; weights.count++)
        weights.items[weights.count] =
            LLVMConstInt(LLVMInt32TypeInContext(context), counts[weights.count] * ONCE / divisor + 1, false);
    LLVMValueRef node = jitscope_ir_profile_node(context, "branch_weights", &weights);
    free(weights.items);
    return node;
}

static int weigh(LLVMValueRef instruction, const uint64_t *counts, size_t count) {
    bool has_run = false;
    for (size_t i = 0; i < count; i++)
        has_run |= counts[i] > 0;
    if (!has_run)
        return 0;
    LLVMValueRef node = make_weights(jitscope_ir_context(instruction), counts, count);
    LLVMSetMetadata(instruction, profile_kind(instruction), node);
    return node ? 0 : -ENOMEM;
}

static int weigh_branch(LLVMValueRef branch, const struct jitscope_block_counts *blocks) {
    unsigned count = LLVMGetNumSuccessors(branch);
    uint64_t *counts = calloc(count, sizeof *counts);
    if (!counts)
        return -ENOMEM;
    for (unsigned i = 0; i < count; i++)
        counts[i] = jitscope_block_count(blocks, LLVMGetSuccessor(branch, i));
    int result = weigh(branch, counts, count);
    free(counts);
    return result;
}

/* !{"VP", kind, total, size, count...}, for pgo-memop-opt. */
static int note_sizes(LLVMValueRef copy, const struct jitscope_tier_site *site) {
    struct jitscope_site_counts read = jitscope_site_counts_read(site);
    if (read.count == 0)
        return 0;
    LLVMContextRef context = jitscope_ir_context(copy);
    LLVMValueRef items[2 + 2 * JITSCOPE_PROMOTE_MOST_TARGETS] = {
        LLVMConstInt(LLVMInt32TypeInContext(context), JITSCOPE_RT_MEMOP_SIZE, false),
        jitscope_ir_word(context, read.total)};
    jitscope_ir_values numbers = {items, .count = 2};
    for (size_t i = 0; i < read.count; i++) {
        items[numbers.count++] = jitscope_ir_word(context, read.values[i]);
        items[numbers.count++] = jitscope_ir_word(context, read.counts[i]);
    }
    LLVMValueRef node = jitscope_ir_profile_node(context, "VP", &numbers);
    LLVMSetMetadata(copy, profile_kind(copy), node);
    return node ? 0 : -ENOMEM;
}

int jitscope_weights_apply(LLVMValueRef body, const struct jitscope_member *member,
                           const struct jitscope_block_counts *blocks) {
    const struct jitscope_tier_function *function = member->function;
    size_t select = blocks->first_select, site = 0;
    int result = 0;
    JITSCOPE_EACH_INSTRUCTION (instruction, body) {
        enum jitscope_counted kind = jitscope_counts_kind(instruction);
        if (kind == JITSCOPE_COUNTED_SELECT) {
            uint64_t all = jitscope_block_count(blocks, LLVMGetInstructionParent(instruction));
            uint64_t held = jitscope_count_read(&function->counters[select++]);
            result |= weigh(instruction, (uint64_t[]){held, all > held ? all - held : 0}, 2);
        } else if (kind == JITSCOPE_COUNTED_SIZE) {
            result |= note_sizes(instruction, &function->sites[site++]);
        } else if (kind == JITSCOPE_COUNTED_TARGET) {
            site++;
        } else if (LLVMIsASwitchInst(instruction) ||
                   (LLVMIsABranchInst(instruction) && LLVMIsConditional(instruction))) {
            result |= weigh_branch(instruction, blocks);
        }
    }
    return result ? -ENOMEM : 0;
}

/* Promoting */

static LLVMValueRef find_target(LLVMValueRef call, uintptr_t address) {
    LLVMModuleRef module = LLVMGetGlobalParent(jitscope_ir_function_of(call));
    struct jitscope_piece_name name = jitscope_piece_name(address);
    LLVMValueRef target = LLVMGetNamedFunction(module, name.text);
    if (!target) {
        target = LLVMAddFunction(module, name.text, LLVMGetCalledFunctionType(call));
        LLVMSetFunctionCallConv(target, LLVMGetInstructionCallConv(call));
    }
    return target;
}

/* Another module can go while this code runs, and something else take its address. */
static void test_that_it_lives(LLVMValueRef test, const struct jitscope_tier_function *target) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(test));
    LLVMPositionBuilderBefore(builder, test);
    LLVMSetOperand(
        test, 1,
        jitscope_ir_build_host_load(builder, LLVMTypeOf(LLVMGetOperand(test, 0)), &target->identity));
    LLVMDisposeBuilder(builder);
}

/* A call whose misses are few, or are left from an old habit, is weighed as if it had none. A new target then
 * shows as a surprise. */
static bool are_negligible(uint64_t misses, const struct jitscope_site_counts *read) {
    return misses * FEW_MISSES < read->total || (misses <= read->faded && 2 * read->faded < read->total);
}

static void promote(LLVMValueRef call, const struct jitscope_site_counts *read,
                    const struct jitscope_plan *plan, struct jitscope_promotion *promotion) {
    uint64_t rest = read->total;
    for (size_t i = 0; i < jitscope_site_counts_worth_promoting(read); i++) {
        const struct jitscope_member *target = jitscope_plan_find(plan, read->values[i]);
        uint64_t others = rest - read->counts[i];
        uint64_t counts[] = {read->counts[i], are_negligible(others, read) ? 0 : others};
        LLVMValueRef weights = target ? make_weights(jitscope_ir_context(call), counts, 2) : NULL;
        LLVMValueRef test =
            weights ? jitscope_cxx_promote(call, find_target(call, target->identity), weights) : NULL;
        if (!test)
            continue;
        if (target->function->tiers != plan->unit->tiers)
            test_that_it_lives(test, target->function);
        rest -= read->counts[i];
        promotion->targets[promotion->count] = jitscope_tier_function_name(target->function);
        promotion->counts[promotion->count++] = read->counts[i];
    }
}

int jitscope_weights_promote(LLVMValueRef body, const struct jitscope_member *member,
                             const struct jitscope_plan *plan, const struct jitscope_llvm_log *log) {
    const struct jitscope_tier_function *function = member->function;
    jitscope_ir_values sites = {0};
    int result = 0;
    JITSCOPE_EACH_INSTRUCTION (instruction, body)
        if (result == 0 && jitscope_counts_kind(instruction) > JITSCOPE_COUNTED_SELECT)
            result = jitscope_ir_values_add(&sites, instruction);
    for (size_t i = 0; i < sites.count && result == 0; i++) {
        struct jitscope_site_counts read = jitscope_site_counts_read(&function->sites[i]);
        if (read.total == 0 || jitscope_counts_kind(sites.items[i]) != JITSCOPE_COUNTED_TARGET)
            continue;
        struct jitscope_promotion promotion = {jitscope_tier_function_name(function), .total = read.total};
        for (size_t target = 0; target < read.count; target++)
            promotion.covered += read.counts[target];
        if ((double)read.total * member->scale >= JITSCOPE_PLAN_WARM)
            promote(sites.items[i], &read, plan, &promotion);
        if (log)
            jitscope_promotion_remark(&promotion, sites.items[i], log);
    }
    free(sites.items);
    return result;
}
