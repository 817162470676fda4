#include "pgo/llvm/tiers/routes.h"

#include <errno.h>

#include "base/clock.h"
#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/gates.h"
#include "pgo/llvm/tiers/hooks.h"
#include "pgo/llvm/tiers/quick.h"

enum { FADED_SHARE = 4 }; /* old counts are left with this part of the hot count */

void jitscope_routes_update(struct jitscope_tier_function *function) {
    enum jitscope_tier_level tier =
        function->code[JITSCOPE_OPTIMISED] && !function->is_suspended ? JITSCOPE_OPTIMISED
        : function->code[JITSCOPE_COUNTING] || !function->gate        ? JITSCOPE_COUNTING
                                                                      : JITSCOPE_BASELINE;
    uintptr_t code = function->code[tier];
    function->tier = tier;
    function->forward = code;
    /* Baseline code is always reached through its gate, which can then be closed. */
    function->entry = tier == JITSCOPE_BASELINE ? (uintptr_t)function->gate
                      : code                    ? code
                                                : function->identity;
    if (function->gate)
        jitscope_gate_update(function);
}

static void start_afresh(struct jitscope_tier_function *function, enum jitscope_tier_level tier) {
    struct jitscope_function_stay *stay = &function->in[tier];
    stay->spent_heat = stay->seen_heat = jitscope_counts_heat(function, tier);
    stay->calls.seen = jitscope_calls_in(function, tier);
    for (size_t i = 0; i < function->loop_count; i++)
        function->loops[i].in[tier].trips.seen = jitscope_trips_in(&function->loops[i], tier);
}

static void fade(struct jitscope_tier_function *function) {
    jitscope_counts_fade(function, function->tiers->hot_count / FADED_SHARE);
    start_afresh(function, JITSCOPE_COUNTING);
}

void jitscope_routes_install(struct jitscope_tier_unit *unit) {
    jitscope_unit_give_to_module(unit);
    unit->seen_time = jitscope_clock_now();
    for (size_t i = 0; i < unit->versions.count; i++) {
        const struct jitscope_version *version = &unit->versions.items[i];
        struct jitscope_tier_function *function = version->function;
        if (version->loop) {
            struct jitscope_loop_stay *stay = &version->loop->in[unit->tier - 1];
            stay->last_call = jitscope_calls_in(function, unit->tier - 1);
            stay->resume = unit->entries[i];
            stay->mask = 0;
            stay->is_tried = true;
        } else {
            function->code[unit->tier] = unit->entries[i];
            jitscope_routes_update(function);
        }
        if (unit->tier > JITSCOPE_BASELINE) {
            function->in[unit->tier - 1].is_tried |= !version->loop;
            start_afresh(function, unit->tier - 1);
        }
    }
}

int jitscope_routes_compile(struct jitscope_tier_unit *unit, int result) {
    if (result == 0 && unit->tier != JITSCOPE_BASELINE)
        result = jitscope_unit_check_memory(unit);
    if (result == 0)
        result = jitscope_quick_compile(unit);
    if (result == 0)
        jitscope_routes_install(unit);
    else
        jitscope_unit_destroy(unit);
    return result;
}

static void open_exit(struct jitscope_version *version) {
    struct jitscope_tier_loop *loop = version->exit_loop;
    if (!loop->in[JITSCOPE_BASELINE].resume) {
        struct jitscope_tier_unit *unit = jitscope_unit_create(loop->function->tiers, JITSCOPE_COUNTING);
        jitscope_routes_compile(unit, unit ? jitscope_unit_add_version(unit, loop->function, loop) : -ENOMEM);
    }
    version->exit = loop->in[JITSCOPE_BASELINE].resume;
}

static void retire(struct jitscope_version *version) {
    struct jitscope_tier_function *function = version->function;
    if (version->loop) {
        struct jitscope_loop_stay *stay = &version->loop->in[JITSCOPE_COUNTING];
        stay->resume = 0;
        stay->mask = jitscope_hooks_mask(function->tiers);
        stay->is_tried = false;
    } else {
        function->code[JITSCOPE_OPTIMISED] = 0;
        function->in[JITSCOPE_COUNTING].is_tried = function->is_suspended = false;
        jitscope_routes_update(function);
    }
    if (version->exit_loop)
        open_exit(version);
    fade(function);
}

void jitscope_routes_retire(struct jitscope_tier_unit *unit, bool is_misfit) {
    unit->is_retired = true;
    unit->is_watched = false;
    for (size_t i = 0; i < unit->versions.count; i++) {
        struct jitscope_version *version = &unit->versions.items[i];
        /* Each time that a call leaves, its stack grows. The last generation has no way out. */
        if (is_misfit || version->exit_loop)
            *(version->loop ? &version->loop->generation : &version->function->generation) =
                unit->generation + 1;
        retire(version);
    }
}

void jitscope_routes_suspend(struct jitscope_tier_function *function, bool is_suspended) {
    if (is_suspended)
        fade(function);
    else
        start_afresh(function, JITSCOPE_COUNTING);
    if (function->code[JITSCOPE_OPTIMISED]) {
        function->is_suspended = is_suspended;
        jitscope_routes_update(function);
    }
}
