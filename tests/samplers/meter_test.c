/* The meter reads files that stand in for a thread's in /proc, since a real kernel misfiles time by chance.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/table.h"
#include "profiler/samplers/timer/meter.h"
#include "support/unit.h"

#define PERIOD JITSCOPE_MILLISECOND

enum { TICKS = 1000, SLACK = 60 };

/* Where a tick finds the thread. */
enum whereabouts { ON_ANOTHER_CPU, ON_OUR_CPU, IN_THE_QUEUE };

struct thread {
    struct jitscope_meter meter;
    uint64_t now;
    struct jitscope_schedule schedule;
    uint64_t kernel_percent; /* as the kernel counts it */
    uint64_t page_faults;
    uint64_t in_user_code, in_kernel; /* as sampled */
};

static struct thread start(uint64_t kernel_percent) {
    return (struct thread){
        .meter = {.stat_fd = memfd_create("stat", 0), .schedule_fd = memfd_create("schedstat", 0)},
        .kernel_percent = kernel_percent};
}

static void publish(const struct thread *thread, char state) {
    const struct jitscope_schedule *schedule = &thread->schedule;
    lseek(thread->meter.schedule_fd, 0, SEEK_SET);
    dprintf(thread->meter.schedule_fd, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", schedule->cpu_time,
            schedule->queued_time, schedule->arrivals);
    lseek(thread->meter.stat_fd, 0, SEEK_SET);
    dprintf(thread->meter.stat_fd,
            "1 (name) %c 0 0 0 0 0 0 %" PRIu64 " 0 0 0 0 %" PRIu64 " 0 0 0 0 1 0 0 0\n", state,
            thread->page_faults, schedule->cpu_time * thread->kernel_percent / JITSCOPE_SECOND);
}

/* A period passes, in which the thread runs for this long. */
static bool look(struct thread *thread, uint64_t cpu_time, char state) {
    thread->now += PERIOD;
    thread->schedule.cpu_time += cpu_time;
    thread->schedule.arrivals++;
    publish(thread, state);
    return jitscope_meter_is_running(&thread->meter, thread->now);
}

static uint64_t catch_after(struct thread *thread, uint64_t cpu_time, enum jitscope_catch_place place,
                            enum whereabouts whereabouts) {
    assert_true(look(thread, cpu_time, 'R'));
    uint64_t queued = whereabouts == IN_THE_QUEUE ? PERIOD : 0;
    thread->now += queued;
    thread->schedule.queued_time += queued;
    thread->schedule.arrivals += whereabouts != ON_ANOTHER_CPU;
    publish(thread, 't');
    struct jitscope_measure measure =
        jitscope_meter_weigh(&thread->meter,
                             &(struct jitscope_catch){place, thread->now, PERIOD,
                                                      .may_be_preempted = whereabouts != ON_ANOTHER_CPU})
            .measure;
    *(measure.state == JITSCOPE_STATE_USER ? &thread->in_user_code : &thread->in_kernel) += measure.duration;
    return measure.duration;
}

static void finish(struct thread *thread, uint64_t periods_in_kernel, uint64_t slack) {
    assert_int_equal(thread->in_user_code + thread->in_kernel + thread->meter.owed,
                     thread->schedule.cpu_time);
    assert_in_range(thread->meter.owed / PERIOD, 0, slack);
    assert_in_range(thread->in_kernel / PERIOD + slack, periods_in_kernel, periods_in_kernel + 2 * slack);
    jitscope_meter_close(&thread->meter);
}

static void time_seen_in_its_own_code_counts_whatever_the_kernel_says(void **state) {
    (void)state;
    struct thread thread = start(100);
    for (int i = 0; i < TICKS; i++)
        assert_int_equal(catch_after(&thread, PERIOD, JITSCOPE_CAUGHT_IN_OWN_CODE, ON_ANOTHER_CPU), PERIOD);
    finish(&thread, 0, 0);
}

static void catch_mostly_in_calls(struct thread *thread, enum whereabouts whereabouts) {
    for (int i = 1; i <= TICKS; i++)
        catch_after(thread, PERIOD, i % 10 ? JITSCOPE_CAUGHT_IN_CALL : JITSCOPE_CAUGHT_IN_OWN_CODE,
                    whereabouts);
}

static void a_call_that_our_timer_preempted_is_believed(void **state) {
    (void)state;
    struct thread thread = start(20);
    catch_mostly_in_calls(&thread, ON_OUR_CPU);
    finish(&thread, TICKS * 9 / 10, 0);
}

static void other_calls_get_no_more_than_the_kernel_counts(void **state) {
    (void)state;
    struct thread far = start(20), queued = start(20);
    catch_mostly_in_calls(&far, ON_ANOTHER_CPU);
    finish(&far, TICKS / 5, SLACK);
    catch_mostly_in_calls(&queued, IN_THE_QUEUE);
    finish(&queued, TICKS / 5, SLACK);
}

static void a_fault_is_kernel_time_only_if_the_thread_had_some(void **state) {
    (void)state;
    struct thread thread = start(100);
    for (int i = 0; i < TICKS; i++) {
        thread.page_faults += i < TICKS / 4;
        catch_after(&thread, PERIOD, JITSCOPE_CAUGHT_IN_FAULT, ON_ANOTHER_CPU);
    }
    finish(&thread, TICKS / 4, 0);
}

static void the_start_of_a_burst_weighs_about_as_much_as_its_end(void **state) {
    (void)state;
    const uint64_t burst = PERIOD / 2, positions[] = {burst / 10, burst - burst / 10};
    uint64_t weights[2] = {0};
    struct thread thread = start(0);
    for (uint64_t i = 0; i < TICKS; i++) {
        uint64_t half = jitscope_hash_u64(i) % 2;
        assert_false(look(&thread, i % 8 ? 0 : 8 * burst, 'S')); /* those that are missed */
        weights[half] += catch_after(&thread, positions[half], JITSCOPE_CAUGHT_IN_OWN_CODE, ON_ANOTHER_CPU);
        assert_false(look(&thread, burst - positions[half], 'S'));
    }
    /* By the time since the sample before, it would get 30. */
    assert_in_range(100 * weights[0] / (weights[0] + weights[1]), 42, 58);
    finish(&thread, 0, SLACK);
}

static void a_thread_that_has_only_woken_is_not_sampled(void **state) {
    (void)state;
    struct thread thread = start(100);
    assert_false(look(&thread, 20 * PERIOD, 'S'));
    assert_int_equal(catch_after(&thread, PERIOD / 10, JITSCOPE_CAUGHT_IN_CALL, IN_THE_QUEUE), 0);
    finish(&thread, 0, SLACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_seen_in_its_own_code_counts_whatever_the_kernel_says),
        cmocka_unit_test(a_call_that_our_timer_preempted_is_believed),
        cmocka_unit_test(other_calls_get_no_more_than_the_kernel_counts),
        cmocka_unit_test(a_fault_is_kernel_time_only_if_the_thread_had_some),
        cmocka_unit_test(the_start_of_a_burst_weighs_about_as_much_as_its_end),
        cmocka_unit_test(a_thread_that_has_only_woken_is_not_sampled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
