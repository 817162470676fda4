#include "pgo/llvm/tiers/policy.h"

#include <errno.h>

#include "base/clock.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/counts.h"
#include "pgo/llvm/tiers/routes.h"

enum {
    /* Sizes in instructions. */
    BATCH_SIZE = 1000,
    SET_UP_SIZE = 200,  /* what a compilation costs however small it is */
    PATIENT_SIZE = 100, /* compiling a function again must wait one more hot count for each of these */

    /* Once a program has shown that it runs for long, the many functions that are this much cooler add up. */
    COOLER = 16,
    PAST_SHARE = 16,
    MOST_GENERATIONS = 4,
};

static uint64_t growth(uint64_t now, uint64_t before) {
    return now > before ? now - before : 0;
}

static uint64_t unspent_heat(const struct jitscope_tier_function *function) {
    return growth(function->seen_heat, function->spent_heat);
}

/* Choosing */

static double patience(const struct jitscope_tier_function *function) {
    return (double)function->tiers->hot_count * (1 + (double)function->size / PATIENT_SIZE);
}

static struct jitscope_tier_loop *find_turning_loop(const struct jitscope_tier_function *function) {
    struct jitscope_tier_loop *busiest = NULL;
    for (size_t i = 0; i < function->loop_count; i++)
        if (function->loops[i].recent_trips > (busiest ? busiest->recent_trips : 0))
            busiest = &function->loops[i];
    return busiest;
}

/* The outermost loop that comes round leaves the inner ones whole for the optimiser. */
static struct jitscope_tier_loop *choose_loop(const struct jitscope_tier_function *function) {
    struct jitscope_tier_loop *turning = find_turning_loop(function), *chosen = NULL;
    for (struct jitscope_tier_loop *loop = turning; loop; loop = loop->outer)
        if (!loop->obstacle && !loop->is_tried &&
            (loop == turning || loop->seen_trips > function->seen_calls))
            chosen = loop;
    return chosen;
}

static bool has_loop_code(const struct jitscope_tier_function *function, uint64_t *last_call_out) {
    bool found = false;
    for (size_t i = 0; i < function->loop_count; i++)
        if (function->loops[i].resume) {
            *last_call_out = JITSCOPE_MAX(*last_call_out, function->loops[i].last_call);
            found = true;
        }
    return found;
}

/* Returns false if the function needs nothing. One that is in a single long call, as main is, may never be
 * called again, so its loop comes first. */
static bool choose_version(struct jitscope_tier_function *function, struct jitscope_version *version) {
    const struct jitscope_llvm_tiers *tiers = function->tiers;
    uint64_t heat = unspent_heat(function), last_call = 0;
    uint64_t least = tiers->has_been_hot ? tiers->hot_count / COOLER : tiers->hot_count;
    if (!function->counters || function->is_suspended || heat == 0 || heat < least ||
        (function->spent_heat && (double)heat < patience(function)))
        return false;
    bool was_moved = has_loop_code(function, &last_call);
    bool is_in_long_call =
        function->recent_calls == 0 && function->seen_heat / tiers->hot_count >= function->seen_calls;
    bool wants_whole = !function->is_tried && !(was_moved && function->seen_calls <= last_call);
    struct jitscope_tier_loop *loop =
        (!wants_whole || is_in_long_call) && heat >= tiers->hot_count ? choose_loop(function) : NULL;
    *version = (struct jitscope_version){function, .loop = loop};
    return loop || wants_whole;
}

/* Time saved for time spent. What is running now comes before what ran earlier. */
static double urgency_of(const struct jitscope_tier_function *function) {
    return ((double)function->recent_heat + (double)unspent_heat(function) / PAST_SHARE) /
           (double)(function->size + SET_UP_SIZE);
}

static double find_most_urgent(const struct jitscope_llvm_tiers *tiers,
                               struct jitscope_version *version_out) {
    double most = 0;
    JITSCOPE_EACH_TIER_FUNCTION(function, tiers) {
        struct jitscope_version version;
        if (urgency_of(function) > most && choose_version(function, &version)) {
            most = urgency_of(function);
            *version_out = version;
        }
    }
    return most;
}

double jitscope_policy_urgency(const struct jitscope_llvm_tiers *tiers) {
    struct jitscope_version version;
    return find_most_urgent(tiers, &version);
}

int jitscope_policy_order(struct jitscope_unit *unit) {
    size_t size = 0;
    struct jitscope_version version;
    while (find_most_urgent(unit->tiers, &version) > 0) {
        struct jitscope_tier_function *function = version.function;
        size += function->size;
        if (unit->versions.count && (version.loop || size > BATCH_SIZE))
            break;
        *(version.loop ? &version.loop->is_tried : &function->is_tried) = true;
        function->spent_heat = function->seen_heat;
        unit->generation =
            JITSCOPE_MAX(unit->generation, version.loop ? version.loop->generation : function->generation);
        struct jitscope_version *item = JITSCOPE_ARRAY_PUSH(&unit->versions);
        if (!item)
            return -ENOMEM;
        *item = version;
        if (version.loop)
            break;
    }
    unit->is_watched = unit->generation < MOST_GENERATIONS;
    unit->tiers->has_been_hot = true;
    return 0;
}

/* Observing */

static void remark_on_obstacle(struct jitscope_tier_function *function) {
    const struct jitscope_llvm_tiers *tiers = function->tiers;
    if (function->is_remarked || unspent_heat(function) < tiers->hot_count)
        return;
    const struct jitscope_tier_loop *loop =
        function->is_tried && !function->recent_calls ? find_turning_loop(function) : NULL;
    const char *name = jitscope_tier_function_name(function);
    if (function->obstacle)
        jitscope_llvm_say(&tiers->log, JITSCOPE_LLVM_REMARK, "%s is hot, but is not recompiled: %s", name,
                          function->obstacle);
    else if (loop && loop->obstacle)
        jitscope_llvm_say(&tiers->log, JITSCOPE_LLVM_REMARK,
                          "a running loop of %s is hot, but cannot be moved: %s", name, loop->obstacle);
    function->is_remarked = function->obstacle || (loop && loop->obstacle);
}

static void note(uint64_t now, uint64_t *seen, uint64_t *recent) {
    *recent = growth(now, *seen);
    *seen = now;
}

void jitscope_policy_observe(struct jitscope_llvm_tiers *tiers) {
    JITSCOPE_EACH_TIER_FUNCTION(function, tiers) {
        if (!function->counters && !function->obstacle)
            continue;
        note(jitscope_count_read(&function->calls), &function->seen_calls, &function->recent_calls);
        note(jitscope_counts_heat(function), &function->seen_heat, &function->recent_heat);
        for (struct jitscope_tier_loop *loop = function->loops;
             loop && loop < function->loops + function->loop_count; loop++)
            note(jitscope_count_read(&loop->trips), &loop->seen_trips, &loop->recent_trips);
        remark_on_obstacle(function);
        if (function->is_suspended && unspent_heat(function) >= tiers->hot_count)
            jitscope_routes_suspend(function, false);
    }
}

/* Changes of habit */

/* Surprises count for as long as they keep coming at the rate of a hot count a second. */
static bool is_surprised(struct jitscope_unit *unit, uint64_t now) {
    double hot_count = (double)unit->tiers->hot_count, needed = 0;
    double surprises = (double)growth(jitscope_count_read(&unit->surprises), unit->seen_surprises);
    for (size_t i = 0; i < unit->versions.count; i++)
        needed = JITSCOPE_MAX(needed, patience(unit->versions.items[i].function));
    if (surprises >= needed * (1 << unit->generation))
        return true;
    if (now - unit->seen_time >= JITSCOPE_SECOND &&
        surprises * JITSCOPE_SECOND < hot_count * (double)(now - unit->seen_time)) {
        unit->seen_surprises += (uint64_t)surprises;
        unit->seen_time = now;
    }
    return false;
}

/* What was inlined must count again too, even if it has optimised code of its own. */
static void count_again(struct jitscope_unit *unit) {
    for (size_t i = 0; i < unit->versions.count; i++) {
        const struct jitscope_version *version = &unit->versions.items[i];
        *(version->loop ? &version->loop->generation : &version->function->generation) = unit->generation + 1;
        jitscope_llvm_say(&unit->tiers->log, JITSCOPE_LLVM_REMARK,
                          "counting %s%s again, since the program's habits have changed",
                          version->loop ? "a running loop of " : "",
                          jitscope_tier_function_name(version->function));
    }
    jitscope_routes_retire(unit);
    for (size_t i = 0; i < unit->inlined.count; i++)
        if (unit->inlined.items[i]->tiers == unit->tiers)
            jitscope_routes_suspend(unit->inlined.items[i], true);
}

bool jitscope_policy_watch(struct jitscope_llvm_tiers *tiers) {
    uint64_t now = jitscope_clock_now();
    bool is_any_watched = false;
    for (struct jitscope_unit *unit = tiers->units; unit; unit = unit->next) {
        if (unit->is_watched && is_surprised(unit, now))
            count_again(unit);
        is_any_watched |= unit->is_watched;
    }
    return is_any_watched;
}
