#include "pgo/llvm/tiers/plan.h"

#include <errno.h>

#include <llvm-c/BitWriter.h>

#include "base/clock.h"
#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/piece.h"
#include "pgo/llvm/tiers/source.h"

/* Sizes in instructions. A body that is lent is simplified whether or not it is then inlined, so these follow
 * what LLVM would inline at an ordinary call and at a hot one. */
enum { SMALL_CALLEE = 80, LARGEST_CALLEE = 800, MOST_LENT = 4000 };

/* Beside a callee that counts this much in each call, the call costs nothing. */
enum { LONG_CALL = 100 };

/* Of the calls to a function with no profile, this many are taken to reach each call in it. */
#define UNKNOWN_SHARE 0.25

/* A function that counts once in this time is among the program's busiest. */
#define BUSY_NANOSECONDS 100.0
#define LEAST_SHARE 0.01

struct planner {
    struct jitscope_plan *plan;
    size_t room;
    JITSCOPE_ARRAY(size_t) waiting; /* members whose calls are yet to be looked at, or have been */
};

static struct jitscope_member *add_member(struct jitscope_plan *plan,
                                          struct jitscope_tier_function *function) {
    struct jitscope_member *member = jitscope_plan_find(plan, function->identity);
    if (member)
        return member;
    if (jitscope_unit_borrow(plan->unit, function->tiers) < 0 ||
        !(member = JITSCOPE_ARRAY_PUSH(&plan->members)))
        return NULL;
    *member = (struct jitscope_member){function, .identity = function->identity};
    return jitscope_table_put(&plan->by_identity, member->identity, plan->members.count) < 0 ? NULL : member;
}

static int give_body(struct planner *planner, struct jitscope_member *member) {
    size_t *index = JITSCOPE_ARRAY_PUSH(&planner->waiting);
    if (!index)
        return -ENOMEM;
    *index = member - planner->plan->members.items;
    member->has_body = true;
    member->has_profile =
        member->function->counters && jitscope_counts_heat(member->function, JITSCOPE_COUNTING) > 0;
    return 0;
}

static bool is_worth_lending(const struct jitscope_tier_function *function, double calls) {
    enum jitscope_tier_level tier =
        jitscope_calls_in(function, JITSCOPE_COUNTING) ? JITSCOPE_COUNTING : JITSCOPE_BASELINE;
    uint64_t own_calls = jitscope_calls_in(function, tier);
    if (!function->is_inlinable || calls <= JITSCOPE_PLAN_COLD)
        return false;
    if (function->size <= SMALL_CALLEE)
        return true;
    return calls >= JITSCOPE_PLAN_HOT && function->size <= LARGEST_CALLEE &&
           (own_calls || !jitscope_role_counts(function->role)) &&
           jitscope_counts_heat(function, tier) <= LONG_CALL * own_calls;
}

static int note_call(struct planner *planner, uintptr_t address, double calls) {
    struct jitscope_tier_function *callee = jitscope_tiers_function_at(planner->plan->unit->tiers, address);
    if (!callee)
        return 0;
    struct jitscope_member *member = add_member(planner->plan, callee);
    if (!member)
        return -ENOMEM;
    member->calls += calls;
    if (member->has_body || callee->size > planner->room || !is_worth_lending(callee, calls))
        return 0;
    planner->room -= callee->size;
    return give_body(planner, member);
}

static int note_targets(struct planner *planner, const struct jitscope_tier_site *site, double scale) {
    struct jitscope_site_counts read = jitscope_site_counts_read(site);
    int result = 0;
    for (size_t i = 0; i < jitscope_site_counts_worth_promoting(&read) && result == 0; i++)
        result = note_call(planner, read.values[i], (double)read.counts[i] * scale);
    return result;
}

static int note_calls(struct planner *planner, size_t index) {
    struct jitscope_member *place = &planner->plan->members.items[index];
    struct jitscope_tier_function *function = place->function;
    uint64_t own_calls = JITSCOPE_MAX(jitscope_calls_in(function, JITSCOPE_COUNTING), 1);
    if (!place->version)
        place->scale = place->calls / (double)own_calls;
    const struct jitscope_member member = *place;

    LLVMValueRef body;
    int result = jitscope_source_body(function, &body);
    if (result < 0)
        return result;
    struct jitscope_block_counts blocks = {0};
    result = member.has_profile ? jitscope_block_counts_read(body, function, &blocks) : 0;
    size_t site = 0;
    JITSCOPE_EACH_INSTRUCTION (call, body) {
        if (result < 0 || !jitscope_ir_is_call(call))
            continue;
        enum jitscope_counted kind = jitscope_counts_kind(call);
        if (kind == JITSCOPE_COUNTED_TARGET && member.has_profile)
            result = note_targets(planner, &function->sites[site], member.scale);
        site += kind != JITSCOPE_COUNTED_NOTHING;
        const struct jitscope_tier_symbol *callee =
            jitscope_tiers_find_symbol(function->tiers, jitscope_ir_callee_name(call));
        if (callee)
            result = note_call(planner, callee->address,
                               member.has_profile
                                   ? (double)jitscope_block_count(&blocks, LLVMGetInstructionParent(call)) *
                                         member.scale
                                   : member.calls * UNKNOWN_SHARE);
    }
    jitscope_block_counts_free(&blocks);
    return result;
}

/* Inlining is most of what a compilation costs, so a function that takes little of the program's time gets
 * little. */
static double scale_of(const struct jitscope_tier_function *function) {
    double heat = (double)JITSCOPE_MAX(jitscope_counts_heat(function, JITSCOPE_COUNTING), 1);
    double time = (double)(jitscope_clock_read(CLOCK_PROCESS_CPUTIME_ID) - function->counting_since) + 1;
    double share = heat * BUSY_NANOSECONDS / time;
    return JITSCOPE_PLAN_HEAT / heat * JITSCOPE_MIN(JITSCOPE_MAX(share, LEAST_SHARE), 1);
}

static int choose_members(struct jitscope_plan *plan) {
    struct planner planner = {plan, .room = MOST_LENT};
    int result = 0;
    for (size_t i = 0; i < plan->unit->versions.count && result == 0; i++) {
        struct jitscope_version *version = &plan->unit->versions.items[i];
        struct jitscope_member *member = add_member(plan, version->function);
        result = member ? give_body(&planner, member) : -ENOMEM;
        if (result == 0) {
            member->version = version;
            member->scale = scale_of(version->function);
            planner.room += version->function->size;
        }
    }
    for (size_t i = 0; i < planner.waiting.count && result == 0; i++)
        result = note_calls(&planner, planner.waiting.items[i]);
    free(planner.waiting.items);
    return result;
}

/* Copying */

/* The optimiser may find a call to any function that a piece names. */
static int add_declared(struct jitscope_plan *plan, LLVMModuleRef piece) {
    JITSCOPE_EACH_FUNCTION (declaration, piece) {
        struct jitscope_tier_function *function = jitscope_tiers_function_at(
            plan->unit->tiers, jitscope_piece_address(jitscope_ir_name(declaration)));
        if (function && !add_member(plan, function))
            return -ENOMEM;
    }
    return 0;
}

static int copy_from(struct jitscope_plan *plan, struct jitscope_llvm_tiers *tiers) {
    struct jitscope_piece piece = {tiers, .is_for_host = tiers->session->options.compile != NULL};
    int result = JITSCOPE_ARRAY_RESERVE(&plan->pieces, plan->pieces.count + 1);
    for (size_t i = 0; i < plan->members.count && result == 0; i++) {
        LLVMValueRef copy;
        if (plan->members.items[i].has_body && plan->members.items[i].function->tiers == tiers)
            result = jitscope_piece_add(&piece, plan->members.items[i].function, &copy);
    }
    if (result == 0 && piece.module) {
        jitscope_piece_add_constants(&piece);
        result = jitscope_piece_finish(&piece);
        if (result == 0)
            result = add_declared(plan, piece.module);
        /* Two modules may each have a copy of one constant. */
        JITSCOPE_EACH_VARIABLE (variable, piece.module)
            if (!LLVMIsDeclaration(variable))
                LLVMSetLinkage(variable, LLVMWeakODRLinkage);
        plan->pieces.items[plan->pieces.count++] = LLVMWriteBitcodeToMemoryBuffer(piece.module);
    }
    jitscope_piece_free(&piece);
    jitscope_source_rest(tiers);
    return result;
}

static int list_inlined(const struct jitscope_plan *plan) {
    struct jitscope_tier_unit *unit = plan->unit;
    if (JITSCOPE_ARRAY_RESERVE(&unit->inlined, plan->members.count) < 0)
        return -ENOMEM;
    for (size_t i = unit->versions.count; i < plan->members.count; i++)
        if (plan->members.items[i].has_profile)
            unit->inlined.items[unit->inlined.count++] = plan->members.items[i].function;
    return 0;
}

int jitscope_plan_make(struct jitscope_plan *plan) {
    int result = choose_members(plan);
    if (result == 0)
        result = copy_from(plan, plan->unit->tiers);
    for (size_t i = 0; i < plan->unit->borrowed.count && result == 0; i++)
        result = copy_from(plan, plan->unit->borrowed.items[i]);
    return result < 0 ? result : list_inlined(plan);
}

void jitscope_plan_free(struct jitscope_plan *plan) {
    for (size_t i = 0; i < plan->pieces.count; i++)
        LLVMDisposeMemoryBuffer(plan->pieces.items[i]);
    free(plan->pieces.items);
    free(plan->members.items);
    jitscope_table_free(&plan->by_identity);
}
