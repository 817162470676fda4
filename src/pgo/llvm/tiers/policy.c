#include "pgo/llvm/tiers/policy.h"

#include <errno.h>

#include "base/clock.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/routes.h"

enum {
    /* Sizes in instructions. */
    WARM_BATCH_SIZE = 2000,
    HOT_BATCH_SIZE = 500,
    SET_UP_SIZE = 200,  /* what a compilation costs however small it is */
    PATIENT_SIZE = 100, /* compiling a function again must wait one more hot count for each of these */

    WARM_SHARE = 64, /* of the hot count */
    PAST_SHARE = 16,
    /* Instrumenting is several times quicker than optimising, and a baseline count stands for several others.
     */
    BASELINE_WEIGHT = 16,
    MOST_GENERATIONS = 4,
};

/* A function, or the rest of its calls from a loop, that should move up from a tier. */
struct candidate {
    struct jitscope_tier_function *function;
    enum jitscope_tier_level tier;
    struct jitscope_tier_loop *loop;
};

static uint64_t growth(uint64_t now, uint64_t before) {
    return now > before ? now - before : 0;
}

static uint64_t unspent_heat(const struct jitscope_tier_function *function, enum jitscope_tier_level tier) {
    return growth(function->in[tier].seen_heat, function->in[tier].spent_heat);
}

/* Choosing */

static double patience(const struct jitscope_tier_function *function) {
    return 1 + (double)function->size / PATIENT_SIZE;
}

static struct jitscope_tier_loop *find_turning_loop(const struct jitscope_tier_function *function,
                                                    enum jitscope_tier_level tier) {
    struct jitscope_tier_loop *busiest = NULL;
    for (size_t i = 0; i < function->loop_count; i++)
        if (function->loops[i].in[tier].trips.recent > (busiest ? busiest->in[tier].trips.recent : 0))
            busiest = &function->loops[i];
    return busiest;
}

/* The outermost loop that comes round leaves the inner ones whole for the optimiser. */
static struct jitscope_tier_loop *choose_loop(const struct jitscope_tier_function *function,
                                              enum jitscope_tier_level tier) {
    struct jitscope_tier_loop *turning = find_turning_loop(function, tier), *chosen = NULL;
    uint64_t calls = JITSCOPE_MAX(function->in[tier].calls.seen, 1);
    for (struct jitscope_tier_loop *loop = turning; loop; loop = loop->outer)
        if (!loop->obstacle && !loop->in[tier].is_tried &&
            (loop == turning || loop->in[tier].trips.seen > calls))
            chosen = loop;
    return chosen;
}

/* Whether there has been a call that no loop's code will take. */
static bool has_new_call(const struct jitscope_tier_function *function, enum jitscope_tier_level tier) {
    uint64_t last_call = 0;
    for (size_t i = 0; i < function->loop_count; i++)
        if (function->loops[i].in[tier].resume)
            last_call = JITSCOPE_MAX(last_call, function->loops[i].in[tier].last_call);
    return function->in[tier].calls.seen > last_call;
}

/* Returns false if the function needs nothing. One that is in a single long call, as main is, may never be
 * called again, so its loop comes first. */
static bool choose(struct candidate *candidate) {
    const struct jitscope_tier_function *function = candidate->function;
    const struct jitscope_llvm_tiers *tiers = function->tiers;
    enum jitscope_tier_level tier = candidate->tier;
    const struct jitscope_function_stay *stay = &function->in[tier];
    uint64_t heat = unspent_heat(function, tier);
    uint64_t enough = tier == JITSCOPE_BASELINE ? tiers->hot_count / WARM_SHARE + 1 : tiers->hot_count;
    if (function->obstacle || function->is_suspended || heat < enough ||
        (stay->spent_heat && (double)heat < (double)enough * patience(function)))
        return false;
    /* A host that steps by itself has usually waited for a first call to end. The background thread has not.
     */
    bool is_in_first_call = stay->calls.seen == 1 && (tiers->is_started || tiers->session->is_started);
    bool is_in_long_call =
        (stay->calls.recent == 0 || is_in_first_call) && stay->seen_heat / enough >= stay->calls.seen;
    bool wants_whole = !stay->is_tried && has_new_call(function, tier);
    candidate->loop = !wants_whole || is_in_long_call ? choose_loop(function, tier) : NULL;
    return candidate->loop || wants_whole;
}

/* Time saved for time spent. What is running now comes before what ran earlier. */
static double urgency_of(const struct jitscope_tier_function *function, enum jitscope_tier_level tier) {
    double heat = (double)function->in[tier].recent_heat + (double)unspent_heat(function, tier) / PAST_SHARE;
    return heat * (tier == JITSCOPE_BASELINE ? BASELINE_WEIGHT : 1) / (double)(function->size + SET_UP_SIZE);
}

/* Looks in one tier for a candidate that is more urgent than `most`, and returns the greater urgency. */
static double find_more_urgent(const struct jitscope_llvm_tiers *tiers, enum jitscope_tier_level tier,
                               double most, struct candidate *candidate_out) {
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        struct candidate candidate = {function, .tier = tier};
        if (unspent_heat(function, tier) && urgency_of(function, tier) > most && choose(&candidate)) {
            most = urgency_of(function, tier);
            *candidate_out = candidate;
        }
    }
    return most;
}

static double find_most_urgent(const struct jitscope_llvm_tiers *tiers, struct candidate *candidate_out) {
    double most = find_more_urgent(tiers, JITSCOPE_BASELINE, 0, candidate_out);
    return find_more_urgent(tiers, JITSCOPE_COUNTING, most, candidate_out);
}

double jitscope_policy_urgency(const struct jitscope_llvm_tiers *tiers) {
    struct candidate candidate;
    return find_most_urgent(tiers, &candidate);
}

static void mark_tried(struct jitscope_tier_function *function, struct jitscope_tier_loop *loop,
                       enum jitscope_tier_level tier, bool is_tried) {
    *(loop ? &loop->in[tier].is_tried : &function->in[tier].is_tried) = is_tried;
    function->in[tier].spent_heat = is_tried ? function->in[tier].seen_heat : 0;
}

struct jitscope_tier_unit *jitscope_policy_order(struct jitscope_llvm_tiers *tiers) {
    struct candidate next = {0};
    struct jitscope_tier_unit *unit =
        find_most_urgent(tiers, &next) > 0 ? jitscope_unit_create(tiers, next.tier + 1) : NULL;
    if (!unit)
        return NULL;
    size_t room = next.tier == JITSCOPE_BASELINE ? WARM_BATCH_SIZE : HOT_BATCH_SIZE;
    do {
        if (jitscope_unit_add_version(unit, next.function, next.loop) < 0) {
            jitscope_unit_destroy(unit);
            return NULL;
        }
        mark_tried(next.function, next.loop, next.tier, true);
        unit->generation =
            JITSCOPE_MAX(unit->generation, next.loop ? next.loop->generation : next.function->generation);
        room = growth(room, next.function->size);
    } while (!next.loop && find_more_urgent(tiers, next.tier, 0, &next) > 0 && !next.loop &&
             next.function->size <= room);
    unit->is_watched = unit->tier == JITSCOPE_OPTIMISED && unit->generation < MOST_GENERATIONS;
    return unit;
}

void jitscope_policy_take_back(const struct jitscope_tier_unit *unit) {
    for (size_t i = 0; i < unit->versions.count; i++)
        mark_tried(unit->versions.items[i].function, unit->versions.items[i].loop, unit->tier - 1, false);
}

/* Observing */

static void remark_on_obstacle(struct jitscope_tier_function *function, enum jitscope_tier_level tier) {
    const struct jitscope_llvm_tiers *tiers = function->tiers;
    if (function->is_remarked || unspent_heat(function, tier) < tiers->hot_count)
        return;
    const struct jitscope_function_stay *stay = &function->in[tier];
    const struct jitscope_tier_loop *loop =
        stay->is_tried && !stay->calls.recent ? find_turning_loop(function, tier) : NULL;
    const char *name = jitscope_tier_function_name(function);
    if (function->obstacle)
        jitscope_llvm_say(&tiers->log, JITSCOPE_LLVM_REMARK, "%s is hot, but is not recompiled: %s", name,
                          function->obstacle);
    else if (loop && loop->obstacle)
        jitscope_llvm_say(&tiers->log, JITSCOPE_LLVM_REMARK,
                          "a running loop of %s is hot, but cannot be moved: %s", name, loop->obstacle);
    function->is_remarked = function->obstacle || (loop && loop->obstacle);
}

static void read_meter(struct jitscope_tier_meter *meter) {
    uint64_t now = jitscope_count_read(&meter->count);
    meter->recent = growth(now, meter->seen);
    meter->seen = now;
}

static void observe(struct jitscope_tier_function *function, enum jitscope_tier_level tier) {
    struct jitscope_function_stay *stay = &function->in[tier];
    read_meter(&stay->calls);
    for (size_t i = 0; i < function->loop_count; i++)
        read_meter(&function->loops[i].in[tier].trips);
    uint64_t heat = jitscope_counts_heat(function, tier);
    stay->recent_heat = growth(heat, stay->seen_heat);
    stay->seen_heat = heat;
    remark_on_obstacle(function, tier);
}

void jitscope_policy_observe(struct jitscope_llvm_tiers *tiers) {
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        if (function->code[JITSCOPE_BASELINE])
            observe(function, JITSCOPE_BASELINE);
        if (function->counters || function->obstacle)
            observe(function, JITSCOPE_COUNTING);
        if (function->is_suspended && unspent_heat(function, JITSCOPE_COUNTING) >= tiers->hot_count)
            jitscope_routes_suspend(function, false);
    }
}

/* Changes of habit */

/* Surprises count for as long as they keep coming at the rate of a hot count a second. */
static bool is_surprised(struct jitscope_tier_unit *unit, uint64_t now) {
    double hot_count = (double)unit->tiers->hot_count, needed = 0;
    double surprises = (double)growth(jitscope_count_read(&unit->surprises), unit->seen_surprises);
    for (size_t i = 0; i < unit->versions.count; i++)
        needed = JITSCOPE_MAX(needed, patience(unit->versions.items[i].function));
    if (surprises >= hot_count * needed * (1 << unit->generation))
        return true;
    if (now - unit->seen_time >= JITSCOPE_SECOND &&
        surprises * JITSCOPE_SECOND < hot_count * (double)(now - unit->seen_time)) {
        unit->seen_surprises += (uint64_t)surprises;
        unit->seen_time = now;
    }
    return false;
}

/* What was inlined must count again too, even if it has optimised code of its own. */
static void count_again(struct jitscope_tier_unit *unit) {
    for (size_t i = 0; i < unit->versions.count; i++) {
        const struct jitscope_version *version = &unit->versions.items[i];

        jitscope_llvm_say(&unit->tiers->log, JITSCOPE_LLVM_REMARK,
                          "counting %s%s again, since the program's habits have changed",
                          version->loop ? "a running loop of " : "",
                          jitscope_tier_function_name(version->function));
    }
    jitscope_routes_retire(unit, true);
    for (size_t i = 0; i < unit->inlined.count; i++)
        if (unit->inlined.items[i]->tiers == unit->tiers)
            jitscope_routes_suspend(unit->inlined.items[i], true);
}

bool jitscope_policy_watch(struct jitscope_llvm_tiers *tiers) {
    uint64_t now = jitscope_clock_now();
    bool is_any_watched = false;
    for (struct jitscope_tier_unit *unit = tiers->units; unit; unit = unit->next) {
        if (unit->is_watched && is_surprised(unit, now))
            count_again(unit);
        is_any_watched |= unit->is_watched;
    }
    return is_any_watched;
}
