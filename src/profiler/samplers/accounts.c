#include "profiler/samplers/accounts.h"

#include <sys/sysinfo.h>

#include "base/clock.h"
#include "base/must.h"

#define AUDIT_INTERVAL (100 * JITSCOPE_MILLISECOND)
/* Where processes come and go by the thousand, each audit would otherwise cost more than the last. */
#define LONGEST_AUDIT_INTERVAL (2 * JITSCOPE_SECOND)

/* The kernel's count is read a little after the samples, and in steps of 10 ms for children. */
#define TOLERANCE ((int64_t)(20 * JITSCOPE_MILLISECOND))
#define LEAST_RECORDED (500 * JITSCOPE_MICROSECOND)

/* The time between two audits, as a multiple of what one costs. */
enum { LEAST_SPACING = 200 };

void jitscope_accounts_open(struct jitscope_accounts *accounts, pid_t pid, bool is_running, uint64_t period) {
    accounts->period = period;
    if (is_running)
        jitscope_usage_count_attach(&accounts->count, pid);
    else
        jitscope_usage_count_add(&accounts->count, pid, 0);
    accounts->suspect = (struct jitscope_suspect){pid, pid, JITSCOPE_MARK_UNEXPLAINED};
    accounts->stolen_time = jitscope_procfs_stolen_time();
}

/* ---- Events ---- */

static void stop_hiding(struct jitscope_accounts *accounts, pid_t pid) {
    for (size_t i = accounts->hidden.count; i-- > 0;)
        if (accounts->hidden.items[i].pid == pid)
            accounts->hidden.items[i] = accounts->hidden.items[--accounts->hidden.count];
}

static void suspect(struct jitscope_accounts *accounts, pid_t pid, pid_t tid, enum jitscope_mark mark) {
    accounts->suspect = (struct jitscope_suspect){pid, tid, mark};
}

static void hide(struct jitscope_accounts *accounts, pid_t pid, enum jitscope_mark mark) {
    stop_hiding(accounts, pid);
    JITSCOPE_MUST_APPEND(&accounts->hidden, (struct jitscope_hidden_process){.pid = pid, .mark = mark});
    suspect(accounts, pid, pid, mark);
}

static void take_exit(struct jitscope_accounts *accounts, const struct jitscope_trace_event *event) {
    struct jitscope_thread_stat stat;
    if (!accounts->hidden_mark) {
        if (event->cause)
            hide(accounts, event->pid, event->cause);
    } else if (event->tid != event->pid) {
        /* A process's other threads may outlast its first by a moment. */
        if (accounts->suspect.pid != event->pid || accounts->suspect.mark == JITSCOPE_MARK_UNEXPLAINED)
            suspect(accounts, event->pid, event->tid, JITSCOPE_MARK_KERNEL);
    } else if (jitscope_procfs_stat(event->pid, event->pid, &stat) && !stat.is_exiting) {
        hide(accounts, event->pid, accounts->hidden_mark);
    } else {
        suspect(accounts, event->pid, event->pid, JITSCOPE_MARK_EXIT);
    }
}

void jitscope_accounts_take(struct jitscope_accounts *accounts, const struct jitscope_trace_event *event) {
    const struct jitscope_trace_sample *sample = &event->sample;
    if (event->kind == JITSCOPE_TRACE_SAMPLE && jitscope_state_is_on_cpu(sample->measure.state)) {
        accounts->sampled += sample->measure.duration;
        accounts->marked[sample->mark] +=
            sample->source == JITSCOPE_STACK_NONE ? sample->measure.duration : 0;
    } else if (event->kind == JITSCOPE_TRACE_FORK) {
        jitscope_usage_count_add(&accounts->count, event->pid, event->parent.pid);
    } else if (event->kind == JITSCOPE_TRACE_EXEC) {
        stop_hiding(accounts, event->pid); /* another thread has taken the first one's place */
    } else if (event->kind == JITSCOPE_TRACE_EXIT) {
        take_exit(accounts, event);
    }
}

void jitscope_accounts_record(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder,
                              const struct jitscope_trace_event *event) {
    if (event->sample.measure.duration == 0)
        return;
    uint64_t lost_before = accounts->marked[JITSCOPE_MARK_LOST] / accounts->period;
    jitscope_accounts_take(accounts, event);
    jitscope_recorder_trace(recorder, event);
    uint64_t lost = accounts->marked[JITSCOPE_MARK_LOST] / accounts->period - lost_before;
    if (lost > 0)
        jitscope_recorder_trace(recorder,
                                &(struct jitscope_trace_event){JITSCOPE_TRACE_LOST, .lost_samples = lost});
}

/* ---- Audits ---- */

static void record(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder,
                   enum jitscope_sample_state state, uint64_t duration) {
    struct jitscope_trace_event event = jitscope_trace_time(
        accounts->suspect.pid, accounts->suspect.tid, jitscope_clock_now(), JITSCOPE_STACK_NONE,
        accounts->suspect.mark, (struct jitscope_measure){state, .duration = duration});
    jitscope_accounts_record(accounts, recorder, &event);
}

static void name_hidden(struct jitscope_recorder *recorder, struct jitscope_hidden_process *hidden) {
    struct jitscope_thread_stat stat;
    if (!hidden->is_named && jitscope_procfs_process_stat(hidden->pid, &stat))
        jitscope_recorder_name_process(recorder, hidden->pid, stat.name);
    hidden->is_named = true;
}

/* Gives each hidden process what it has gained, as far as that is missing. Its first reading also holds the
   time in which it was still sampled. */
static void record_hidden(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder,
                          uint64_t pending) {
    for (size_t i = accounts->hidden.count; i-- > 0;) {
        struct jitscope_hidden_process *hidden = &accounts->hidden.items[i];
        const struct jitscope_counted_process *process =
            jitscope_usage_count_find(&accounts->count, hidden->pid);
        struct jitscope_usage gain = {0};
        if (process)
            gain = jitscope_usage_since(process->latest, hidden->recorded);
        if (!process || jitscope_usage_sum(gain) > 0)
            suspect(accounts, hidden->pid, hidden->pid, hidden->mark);
        if (!process) {
            stop_hiding(accounts, hidden->pid);
            continue;
        }
        name_hidden(recorder, hidden);
        jitscope_usage_add(&hidden->recorded, gain);
        uint64_t counted = jitscope_usage_sum(accounts->count.total);
        uint64_t missing = counted - JITSCOPE_MIN(counted, accounts->sampled + pending);
        gain.user = JITSCOPE_MIN(gain.user, missing);
        record(accounts, recorder, JITSCOPE_STATE_USER, gain.user);
        record(accounts, recorder, JITSCOPE_STATE_KERNEL, JITSCOPE_MIN(gain.system, missing - gain.user));
    }
}

/* Returns what is still missing. `now` is 0 at the end. */
static int64_t update(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder, uint64_t now,
                      uint64_t pending) {
    struct jitscope_usage gain = jitscope_usage_count_update(&accounts->count, accounts->sampled + pending);
    if (jitscope_usage_sum(gain) > 0)
        jitscope_recorder_add_usage(recorder, gain);
    /* The program has run on since `now`, for long if it crowds us out. */
    uint64_t since = now ? (jitscope_clock_now() - now) * (uint64_t)get_nprocs() : 0;
    record_hidden(accounts, recorder, pending + since);
    int64_t shortfall = (int64_t)(jitscope_usage_sum(accounts->count.total) - accounts->sampled - pending);
    return shortfall > 0 ? JITSCOPE_MAX(shortfall - (int64_t)since, 0) : shortfall;
}

static void record_missing(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder,
                           int64_t missing) {
    enum jitscope_mark mark = accounts->suspect.mark;
    bool in_kernel = mark == JITSCOPE_MARK_EXIT || mark == JITSCOPE_MARK_KERNEL;
    record(accounts, recorder, in_kernel ? JITSCOPE_STATE_KERNEL : JITSCOPE_STATE_USER, (uint64_t)missing);
}

/* The count also falls short of the samples for children that nobody waits for, so only as much is believed
   as the machine has lost. */
static uint64_t claim_stolen_time(struct jitscope_accounts *accounts, uint64_t excess) {
    uint64_t stolen = jitscope_procfs_stolen_time();
    uint64_t claimed = JITSCOPE_MIN(excess, stolen - JITSCOPE_MIN(stolen, accounts->stolen_time));
    accounts->stolen_time += claimed;
    return claimed;
}

uint64_t jitscope_accounts_audit(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder,
                                 uint64_t now, uint64_t pending) {
    uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID), stolen = 0;
    int64_t shortfall = update(accounts, recorder, now, pending);
    /* Only a difference that lasts is acted on. */
    int64_t missing = JITSCOPE_MIN(shortfall, accounts->last_shortfall) - TOLERANCE;
    int64_t excess = -JITSCOPE_MAX(shortfall, accounts->last_shortfall) - TOLERANCE;
    if (missing >= TOLERANCE / 2) {
        record_missing(accounts, recorder, missing);
        accounts->presumed += (uint64_t)missing;
        shortfall -= missing;
    } else if (excess > 0) {
        uint64_t premature = JITSCOPE_MIN((uint64_t)excess, accounts->presumed);
        accounts->presumed -= premature;
        stolen = premature + claim_stolen_time(accounts, (uint64_t)excess - premature);
        shortfall += (int64_t)stolen;
    }
    accounts->last_shortfall = shortfall;
    accounts->audited_suspect = accounts->suspect;
    uint64_t cost = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    accounts->next_audit =
        jitscope_clock_now() +
        JITSCOPE_MIN(JITSCOPE_MAX(AUDIT_INTERVAL, cost * LEAST_SPACING), LONGEST_AUDIT_INTERVAL);
    return stolen;
}

/* ---- The end ---- */

static const char *explanation_of(const struct jitscope_accounts *accounts, enum jitscope_mark mark) {
    switch (mark) {
    case JITSCOPE_MARK_KERNEL:
        return accounts->lacks_kernel_stacks
                   ? "this user may not sample the kernel. To see which code caused it, use --sampler timer, "
                     "run as root, or `sudo sysctl kernel.perf_event_paranoid=1`"
                   : NULL;
    case JITSCOPE_MARK_SHORT_THREAD:
        return "it was spent by threads that ran too briefly to be caught. Try a higher rate (-F)";
    case JITSCOPE_MARK_CROWDED_OUT:
        return "the timer sampler did not get a CPU while those threads ran. Run as root, with --cap-add "
               "SYS_NICE in a container, or use the perf sampler";
    case JITSCOPE_MARK_THROTTLED:
        return "the kernel throttled sampling. Try a lower rate (-F)";
    case JITSCOPE_MARK_SET_ID:
        return "the kernel ends the sampling of a program that changes its user or group, or that this user "
               "cannot read. Attach to it as root";
    case JITSCOPE_MARK_LEAK_CHECK:
        return "the timer sampler had to let go of a process so that LeakSanitizer could trace it";
    default:
        return NULL;
    }
}

static void explain(const struct jitscope_accounts *accounts, struct jitscope_recorder *recorder) {
    const double worth_a_note = 5;
    for (enum jitscope_mark mark = 0; mark < JITSCOPE_MARK_COUNT; mark++) {
        const char *explanation = explanation_of(accounts, mark);
        double percent = jitscope_percent(accounts->marked[mark], accounts->sampled);
        if (explanation && percent >= worth_a_note && accounts->marked[mark] >= (uint64_t)TOLERANCE)
            jitscope_recorder_note(recorder, "%.0f%% of the CPU time is in `[%s]` with no stack, because %s.",
                                   percent, jitscope_mark_text(mark), explanation);
    }
}

/* The first process is the last to go, but is not to blame for what was missing before. */
static void record_rest(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder) {
    int64_t missing = update(accounts, recorder, 0, 0),
            earlier = JITSCOPE_MIN(missing, accounts->last_shortfall);
    bool is_split =
        earlier >= (int64_t)LEAST_RECORDED && accounts->audited_suspect.mark != JITSCOPE_MARK_UNEXPLAINED;
    missing -= is_split ? earlier : 0;
    if (missing >= (int64_t)LEAST_RECORDED)
        record_missing(accounts, recorder, missing);
    accounts->suspect = accounts->audited_suspect;
    if (is_split)
        record_missing(accounts, recorder, earlier);
}

void jitscope_accounts_close(struct jitscope_accounts *accounts, struct jitscope_recorder *recorder) {
    if (recorder) {
        record_rest(accounts, recorder);
        explain(accounts, recorder);
    }
    jitscope_usage_count_free(&accounts->count);
    free(accounts->hidden.items);
}
