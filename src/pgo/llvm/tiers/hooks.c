#include "pgo/llvm/tiers/hooks.h"

#include "pgo/llvm/tiers/gates.h"

enum { LONGEST_PERIOD = 4096, TICKS_TO_GET_HOT = 8 };

/* In bytes. A baseline frame has about one for each instruction. */
enum { STACK_BETWEEN_TICKS = 8 << 10, DEEP_STACK = 48 << 10 };

/* Most children exec or exit long before this, and some need to be alone until then, as for unshare(). */
enum { TICKS_TO_FOLLOW_FORK = 256 };

uint64_t jitscope_hooks_mask(const struct jitscope_llvm_tiers *tiers) {
    uint64_t period = LONGEST_PERIOD;
    while (period > 1 && period * TICKS_TO_GET_HOT > tiers->hot_count)
        period /= 2;
    return period - 1;
}

uint64_t jitscope_hooks_baseline_mask(const struct jitscope_tier_function *function) {
    uint64_t mask = jitscope_hooks_mask(function->tiers);
    while (mask * function->size > STACK_BETWEEN_TICKS)
        mask /= 2;
    return mask;
}

void jitscope_hook_tick(struct jitscope_tier_function *function) {
    struct jitscope_llvm_tiers *tiers = function->tiers;
    struct jitscope_llvm_session *session = tiers->session;
    if (!atomic_load_explicit(&tiers->has_run, memory_order_relaxed) &&
        !atomic_exchange(&tiers->has_run, true))
        sem_post(&session->wake);
    if (!session->follow_fork || function->may_handle_signal ||
        ++session->ticks_since_fork < TICKS_TO_FOLLOW_FORK)
        return;
    void (*follow)(struct jitscope_llvm_session *) = atomic_exchange(&session->follow_fork, NULL);
    if (follow)
        follow(session);
}

/* On another thread's stack it may be wrong, which costs only an early compilation. */
void jitscope_hook_baseline_tick(struct jitscope_tier_function *function) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0), highest = function->highest_stack;
    if (here > highest)
        function->highest_stack = here;
    else if (highest - here > DEEP_STACK)
        jitscope_gate_close(function);
    if (jitscope_calls_in(function, JITSCOPE_BASELINE) % (jitscope_hooks_mask(function->tiers) + 1) == 0)
        jitscope_hook_tick(function);
}

/* Each move leaves a frame behind. If new calls went on being moved, a chain of tail calls could fill the
 * stack. */
uintptr_t jitscope_hook_poll(struct jitscope_tier_loop *loop, uint64_t tier) {
    struct jitscope_tier_function *function = loop->function;
    struct jitscope_loop_stay *stay = &loop->in[tier];
    uintptr_t resume = stay->resume;
    if (resume && (function->tier > tier || jitscope_calls_in(function, tier) <= stay->last_call))
        return resume;
    if (resume)
        jitscope_count_write(&stay->mask, jitscope_hooks_mask(function->tiers));
    jitscope_hook_tick(function);
    return 0;
}

/* Space-Saving: a new value takes over the rarest one's place and count. */
void jitscope_hook_record(struct jitscope_tier_site *site, uint64_t value) {
    size_t place = 0;
    while (place < JITSCOPE_TIER_SITE_VALUES && jitscope_count_read(&site->seen[place].value) != value)
        place++;
    if (place == JITSCOPE_TIER_SITE_VALUES) {
        uint64_t least = UINT64_MAX;
        for (size_t i = 0; i < JITSCOPE_TIER_SITE_VALUES; i++) {
            uint64_t count = jitscope_count_read(&site->seen[i].count);
            place = count < least ? i : place;
            least = JITSCOPE_MIN(count, least);
        }
        jitscope_count_write(&site->seen[place].value, value);
        jitscope_count_write(&site->seen[place].inherited, least);
    }
    jitscope_count_write(&site->seen[place].count, jitscope_count_read(&site->seen[place].count) + 1);
}
