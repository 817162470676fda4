#include "pgo/llvm/tiers/routes.h"

#include "base/clock.h"
#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/gates.h"
#include "pgo/llvm/tiers/hooks.h"
#include "pgo/llvm/tiers/quick.h"

enum { FADED_SHARE = 4 }; /* old counts are left with this part of the hot count */

static void route(struct jitscope_tier_function *function) {
    function->is_replaced = function->optimised_code && !function->is_suspended;
    uintptr_t code = function->is_replaced ? function->optimised_code : function->first_code;
    function->forward = code;
    function->entry = code ? code : function->identity;
    if (function->gate)
        jitscope_gate_update(function);
}

static void start_afresh(struct jitscope_tier_function *function) {
    function->spent_heat = function->seen_heat = jitscope_counts_heat(function);
    function->seen_calls = jitscope_count_read(&function->calls);
    for (size_t i = 0; i < function->loop_count; i++)
        function->loops[i].seen_trips = jitscope_count_read(&function->loops[i].trips);
}

static void fade(struct jitscope_tier_function *function) {
    jitscope_counts_fade(function, function->tiers->hot_count / FADED_SHARE);
    start_afresh(function);
}

void jitscope_routes_install(struct jitscope_unit *unit) {
    jitscope_unit_give_to_module(unit);
    unit->seen_time = jitscope_clock_now();
    for (size_t i = 0; i < unit->versions.count; i++) {
        const struct jitscope_version *version = &unit->versions.items[i];
        struct jitscope_tier_function *function = version->function;
        if (version->loop) {
            version->loop->last_call = jitscope_count_read(&function->calls);
            version->loop->resume = unit->entries[i];
            version->loop->mask = 0;
        } else {
            function->optimised_code = unit->entries[i];
            route(function);
        }
        start_afresh(function);
    }
}

static void retire(struct jitscope_version *version) {
    struct jitscope_tier_function *function = version->function;
    if (version->loop) {
        version->loop->resume = 0;
        version->loop->mask = jitscope_hooks_mask(function->tiers);
        version->loop->is_tried = false;
    } else {
        function->optimised_code = 0;
        function->is_tried = function->is_suspended = false;
        route(function);
    }
    fade(function);
    struct jitscope_tier_loop *loop = version->exit_loop;
    if (loop && (loop->counting_resume || jitscope_quick_compile_resume(loop) == 0))
        version->exit = loop->counting_resume;
}

void jitscope_routes_retire(struct jitscope_unit *unit) {
    unit->is_retired = true;
    unit->is_watched = false;
    for (size_t i = 0; i < unit->versions.count; i++)
        retire(&unit->versions.items[i]);
}

void jitscope_routes_suspend(struct jitscope_tier_function *function, bool is_suspended) {
    if (is_suspended)
        fade(function);
    else
        start_afresh(function);
    function->is_suspended = is_suspended && function->optimised_code;
    route(function);
}
