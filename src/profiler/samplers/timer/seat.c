#include "profiler/samplers/timer/seat.h"

#include "base/clock.h"

#define DOUBT_LASTS (2 * JITSCOPE_SECOND)
#define RECENT (100 * JITSCOPE_MILLISECOND)

/* Among a thread's last eight samples. */
enum { DOUBTS_THAT_COUNT = 2 };

void jitscope_seat_init(struct jitscope_seat *seat) {
    *seat = (struct jitscope_seat){.cpu = -1};
    sched_getaffinity(0, sizeof seat->allowed, &seat->allowed);
}

/* We could not preempt it, and every thread that stops would wait for us meanwhile. */
static bool is_real_time(pid_t tid) {
    int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;
    return policy != SCHED_OTHER && policy != SCHED_BATCH && policy != SCHED_IDLE;
}

static bool wants_a_turn(struct jitscope_tracee *tracee, uint64_t now) {
    /* Fair samples raise no doubt, but show that the calls go on. */
    bool still_calls = tracee->doubted_until > now && tracee->last_sample.call;
    if (still_calls || __builtin_popcount(tracee->doubts) >= DOUBTS_THAT_COUNT) {
        tracee->doubted_until = is_real_time(tracee->tid) ? 0 : now + DOUBT_LASTS;
        tracee->doubts = 0;
    }
    return tracee->doubted_until > now && tracee->meter.last_active + RECENT > now && !tracee->is_exiting;
}

static void move(struct jitscope_seat *seat, int cpu) {
    if (cpu == seat->cpu)
        return;
    cpu_set_t cpus = seat->allowed;
    if (cpu >= 0) {
        CPU_ZERO(&cpus);
        CPU_SET(cpu, &cpus);
    }
    sched_setaffinity(0, sizeof cpus, &cpus);
    seat->cpu = cpu;
}

void jitscope_seat_choose(struct jitscope_seat *seat, struct jitscope_tracees *tracees, uint64_t now) {
    struct jitscope_tracee *chosen = NULL;
    uint64_t count = 0;
    /* At random, so that no program can keep step with the turns. */
    for (struct jitscope_tracee *tracee = TAILQ_FIRST(&tracees->awake); tracee;
         tracee = TAILQ_NEXT(tracee, queue))
        if (wants_a_turn(tracee, now) && jitscope_hash_u64(seat->turn++) % ++count == 0)
            chosen = tracee;
    /* When it was resumed, it may have gone to a CPU that we were not on. */
    struct jitscope_thread_stat stat;
    bool is_found = chosen && jitscope_meter_peek_stat(&chosen->meter, &stat);
    move(seat, is_found && stat.cpu >= 0 && stat.cpu < CPU_SETSIZE ? stat.cpu : -1);
}
