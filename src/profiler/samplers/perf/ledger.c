#include "profiler/samplers/perf/ledger.h"

#include <math.h>

/* Of a thread's CPU time, where its switches tell that. */
#define CHECK_INTERVAL (25 * JITSCOPE_MILLISECOND)

/* The resolver takes samples in the order of time, and does not wait long for one. */
#define LONGEST_OPEN (10 * JITSCOPE_MILLISECOND)

/* What the end of a thread may add to its last stack. */
enum { LONGEST_TAIL_IN_PERIODS = 2 };

static int64_t balance_of(const struct jitscope_perf_thread *thread) {
    return (int64_t)(thread->used - thread->account.given);
}

static int64_t whole_balance(const struct jitscope_ledger *ledger) {
    return (int64_t)(ledger->threads->used - ledger->given);
}

uint64_t jitscope_ledger_pending(const struct jitscope_ledger *ledger) {
    return (uint64_t)JITSCOPE_MAX(whole_balance(ledger), 0);
}

static void credit(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread, int64_t time) {
    thread->account.given += (uint64_t)time;
    ledger->given += (uint64_t)time;
}

static void record_owed(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread, uint64_t time) {
    struct jitscope_thread_account *account = &thread->account;
    struct jitscope_trace_event event =
        jitscope_trace_time(thread->pid, thread->tid, time, JITSCOPE_STACK_LAST_RUNNING, JITSCOPE_MARK_NONE,
                            (struct jitscope_measure){account->state, .duration = account->owed});
    jitscope_accounts_record(ledger->accounts, ledger->recorder, &event);
    account->owed = 0;
}

static void pay(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread, enum jitscope_mark mark,
                int64_t time) {
    enum jitscope_sample_state state =
        mark == JITSCOPE_MARK_KERNEL ? JITSCOPE_STATE_KERNEL : JITSCOPE_STATE_USER;
    struct jitscope_trace_event event =
        jitscope_trace_time(thread->pid, thread->tid, thread->counted_until, JITSCOPE_STACK_NONE, mark,
                            (struct jitscope_measure){state, .duration = (uint64_t)time});
    credit(ledger, thread, time);
    jitscope_accounts_record(ledger->accounts, ledger->recorder, &event);
}

/* Where the kernel is sampled too, what is missing is its switching from thread to thread. */
static enum jitscope_mark cause_of_missed_ticks(const struct jitscope_ledger *ledger) {
    return ledger->settled_at < ledger->loss_until ? ledger->loss : JITSCOPE_MARK_KERNEL;
}

void jitscope_ledger_note_loss(struct jitscope_ledger *ledger, enum jitscope_mark cause, uint64_t time) {
    ledger->loss = cause;
    ledger->loss_until = time;
}

/* ---- Samples ---- */

/* A clock also ticks through time that a hypervisor took. */
static uint64_t excess_of(const struct jitscope_ledger *ledger, const struct jitscope_perf_thread *thread,
                          uint64_t period) {
    int64_t excess = -whole_balance(ledger) - (int64_t)(2 * ledger->period);
    return excess > 0 && balance_of(thread) < (int64_t)(2 * period)
               ? JITSCOPE_MIN((uint64_t)excess, period / 2)
               : 0;
}

void jitscope_ledger_weigh(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread,
                           struct jitscope_trace_event *event, uint64_t period, bool is_open) {
    struct jitscope_thread_account *account = &thread->account;
    record_owed(ledger, thread, account->sampled_at);
    uint64_t weight = period - excess_of(ledger, thread, period);
    /* Every thread's first tick comes a whole period after its start. Each sample is therefore taken for the
       time that is nearest to it, or the start of a short thread would count for too little. */
    if (is_open && account->given == 0 && thread->used < period + period / 2) {
        weight = thread->used + period / 2;
        account->bonus = (int64_t)(weight - period);
    }
    credit(ledger, thread, (int64_t)weight);
    account->ticks++;
    account->period = period;
    account->sampled_at = event->time;
    account->state = event->sample.measure.state;
    account->owed = is_open ? weight : 0;
    event->sample.measure.duration = weight - account->owed;
}

/* ---- The rest ---- */

static uint64_t usual_remainder(const struct jitscope_perf_thread *thread, uint64_t period) {
    return period / 2 * (uint64_t)JITSCOPE_MAX(__builtin_popcountll(thread->cpus_visited), 1);
}

static void set_reserve(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread,
                        uint64_t reserve) {
    ledger->reserve += reserve - thread->account.reserve;
    thread->account.reserve = reserve;
}

static int64_t claim_of(const struct jitscope_ledger *ledger, const struct jitscope_perf_thread *thread) {
    return JITSCOPE_MIN(balance_of(thread) - (int64_t)thread->account.reserve,
                        whole_balance(ledger) - (int64_t)ledger->reserve);
}

static void settle_thread(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread) {
    struct jitscope_thread_account *account = &thread->account;
    bool has_claim = claim_of(ledger, thread) >= (int64_t)ledger->period;
    if (account->owed && (has_claim || thread->counted_until > account->sampled_at + LONGEST_OPEN))
        record_owed(ledger, thread, account->sampled_at);
    bool is_due = thread->place == JITSCOPE_THREAD_QUEUED_OR_ON_CPU
                      ? thread->counted_until >= account->checked_at + CHECK_INTERVAL
                      : thread->used >= account->used_when_checked + CHECK_INTERVAL;
    if (!has_claim && !is_due)
        return;
    jitscope_perf_threads_check(ledger->threads, thread);
    account->checked_at = thread->counted_until;
    account->used_when_checked = thread->used;
    int64_t claim = claim_of(ledger, thread);
    if (claim < (int64_t)ledger->period)
        return;
    account->missed_ticks += (uint64_t)claim / ledger->period;
    pay(ledger, thread, cause_of_missed_ticks(ledger), claim);
}

void jitscope_ledger_settle(struct jitscope_ledger *ledger, uint64_t now) {
    struct jitscope_perf_threads *threads = ledger->threads;
    for (size_t i = 0; i < threads->list.count; i++) {
        struct jitscope_perf_thread *thread = threads->list.items[i];
        jitscope_perf_threads_count(threads, thread, now);
        set_reserve(ledger, thread, JITSCOPE_MIN(thread->used, usual_remainder(thread, ledger->period)));
    }
    for (size_t i = 0; i < threads->list.count; i++)
        settle_thread(ledger, threads->list.items[i]);
    ledger->settled_at = now;
}

/* The ticks that gave no sample, and their share of the time after the last tick. */
static int64_t missed_part(const struct jitscope_perf_thread *thread, int64_t rest, uint64_t period) {
    const struct jitscope_thread_account *account = &thread->account;
    uint64_t remainder = usual_remainder(thread, period);
    double ticks = fmax(round((double)(rest + account->bonus - (int64_t)remainder) / (double)period), 0);
    double all_missed = ticks + (double)account->missed_ticks;
    double time = ticks * (double)period;
    return all_missed > 0
               ? (int64_t)(time + ((double)rest - time) * all_missed / (all_missed + (double)account->ticks))
               : 0;
}

void jitscope_ledger_close(struct jitscope_ledger *ledger, struct jitscope_perf_thread *thread,
                           uint64_t period) {
    struct jitscope_thread_account *account = &thread->account;
    set_reserve(ledger, thread, 0);
    period = account->ticks ? account->period : period;
    int64_t own = JITSCOPE_MAX(balance_of(thread), -(int64_t)account->owed / 2);
    int64_t rest = own > 0 ? JITSCOPE_MAX(claim_of(ledger, thread), 0) : own;
    bool has_lost = ledger->settled_at < ledger->loss_until;
    int64_t missed =
        has_lost || !ledger->samples_kernel ? JITSCOPE_MAX(missed_part(thread, rest, period), 0) : 0;
    int64_t tail =
        JITSCOPE_MIN(rest - missed, account->ticks ? (int64_t)(LONGEST_TAIL_IN_PERIODS * period) : 0);
    tail = JITSCOPE_MAX(tail, -(int64_t)account->owed);
    credit(ledger, thread, tail);
    account->owed += (uint64_t)tail;
    record_owed(ledger, thread, thread->counted_until);
    pay(ledger, thread, cause_of_missed_ticks(ledger), missed);
    pay(ledger, thread, has_lost ? ledger->loss : JITSCOPE_MARK_SHORT_THREAD,
        JITSCOPE_MAX(rest - missed - tail, 0));
}
