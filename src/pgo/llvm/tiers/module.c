/* A tiered module's life: made, bound and destroyed. */
#include <errno.h>

#include "base/sized.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/options.h"
#include "pgo/llvm/tiers/first_tier.h"
#include "pgo/llvm/tiers/gates.h"
#include "pgo/llvm/tiers/late_calls.h"
#include "pgo/llvm/tiers/on_demand.h"
#include "pgo/llvm/tiers/recompile.h"
#include "pgo/llvm/tiers/routes.h"
#include "pgo/llvm/tiers/session.h"
#include "pgo/llvm/tiers/source.h"

enum { DEFAULT_HOT_COUNT = 1000000 };
#define KNOWN_FLAGS (JITSCOPE_LLVM_LAZY | JITSCOPE_LLVM_LATE_CALLS | JITSCOPE_LLVM_FOLLOW_FORKS)

static int check_options(const struct jitscope_llvm_tiers_options *options) {
    if (options->flags & ~(uint64_t)KNOWN_FLAGS)
        return JITSCOPE_LLVM_FAIL(&options->log, -EINVAL,
                                  "the flags for tiering hold one that this release lacks");
    if ((options->flags & JITSCOPE_LLVM_LATE_CALLS) && !options->session)
        return JITSCOPE_LLVM_FAIL(&options->log, -EINVAL, "JITSCOPE_LLVM_LATE_CALLS needs a session");
    return 0;
}

int jitscope_llvm_tiers_create(LLVMModuleRef module, const struct jitscope_llvm_tiers_options *options,
                               struct jitscope_llvm_tiers **tiers_out) {
    struct jitscope_llvm_tiers_options known;
    int result = jitscope_sized_copy_options(&known, sizeof known, options, NULL);
    if (result < 0 || (result = check_options(&known)) < 0)
        return result;
    struct jitscope_llvm_tiers *tiers = malloc(sizeof *tiers);
    if (!tiers)
        return -ENOMEM;
    *tiers = (struct jitscope_llvm_tiers){.references = 1,
                                          .agent = known.agent,
                                          .flags = known.flags,
                                          .log = known.log,
                                          .hot_count = known.hot_count ? known.hot_count : DEFAULT_HOT_COUNT};
    if (jitscope_llvm_keep_text(known.module, &tiers->module) < 0 ||
        jitscope_llvm_keep_text(known.hot_passes, &tiers->hot_passes) < 0 ||
        jitscope_session_add(known.session, tiers) < 0) {
        jitscope_tiers_release(tiers);
        return -ENOMEM;
    }
    result = jitscope_first_tier_build(module, &known, tiers);
    if (result < 0)
        jitscope_llvm_tiers_destroy(tiers);
    else
        *tiers_out = tiers;
    return result;
}

/* Binding */

const char *jitscope_llvm_tiers_symbol(const struct jitscope_llvm_tiers *tiers) {
    return tiers->table_symbol.name;
}

/* Modules that each have a copy of an inline function may all be given the first one's address. */
static int place_functions(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_table *functions = &tiers->session->functions;
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        uintptr_t address = tiers->symbols.items[function->symbol - 1].address;
        function->identity = address;
        if (!function->gate)
            function->entry = address;
        const struct jitscope_tier_function *other = jitscope_table_get_pointer(functions, address);
        bool is_taken = other && (tiers->session->shares_code || other->tiers == tiers);
        if (address && !is_taken && jitscope_table_put(functions, address, (uintptr_t)function) < 0)
            return -ENOMEM;
    }
    return 0;
}

int jitscope_llvm_tiers_bind(struct jitscope_llvm_tiers *tiers, uint64_t address) {
    if (!address || tiers->is_bound)
        return -EINVAL;
    pthread_mutex_lock(&tiers->session->lock);
    for (size_t i = 0; i < tiers->symbols.count; i++)
        tiers->symbols.items[i].address = ((const uintptr_t *)address)[i];
    tiers->is_bound = true;
    int result = place_functions(tiers);
    if (result == 0 && tiers->deferred_count)
        result = jitscope_on_demand_start(tiers);
    jitscope_late_calls_add_exports(tiers);
    pthread_mutex_unlock(&tiers->session->lock);
    return result;
}

/* Going */

void jitscope_llvm_tiers_abandon(struct jitscope_llvm_tiers *tiers) {
    pthread_mutex_lock(&tiers->session->lock);
    tiers->is_abandoned = true;
    tiers->agent = NULL;
    jitscope_recompile_abandon(tiers);
    pthread_mutex_unlock(&tiers->session->lock);
}

static bool relies_on(const struct jitscope_tier_unit *unit, const struct jitscope_llvm_tiers *tiers) {
    for (size_t i = 0; i < unit->borrowed.count; i++)
        if (unit->borrowed.items[i] == tiers)
            return true;
    return false;
}

static void withdraw(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_llvm_session *session = tiers->session;
    tiers->is_gone = true;
    jitscope_late_calls_remove(tiers);
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        if (jitscope_table_get_pointer(&session->functions, function->identity) == function)
            jitscope_table_remove(&session->functions, function->identity);
        function->identity = 0;
    }
    if (tiers->references == 1)
        return;
    JITSCOPE_EACH_TIERS (other, session)
        for (struct jitscope_tier_unit *unit = other->units; unit; unit = unit->next)
            if (!unit->is_retired && relies_on(unit, tiers))
                jitscope_routes_retire(unit, false);
}

void jitscope_llvm_tiers_destroy(struct jitscope_llvm_tiers *tiers) {
    if (!tiers)
        return;
    struct jitscope_llvm_session *session = tiers->session;
    jitscope_llvm_tiers_stop(tiers);
    pthread_mutex_lock(&session->lock);
    tiers->is_abandoned = true;
    jitscope_recompile_cancel(tiers);
    withdraw(tiers);
    for (struct jitscope_tier_unit *next; tiers->units; tiers->units = next) {
        next = tiers->units->next;
        jitscope_unit_destroy(tiers->units);
    }
    jitscope_gates_free(tiers);
    jitscope_source_free(tiers);
    jitscope_session_remove(tiers);
    jitscope_tiers_release(tiers);
    pthread_mutex_unlock(&session->lock);
}
