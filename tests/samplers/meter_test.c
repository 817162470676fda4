/* The meter reads files that stand in for a thread's in /proc, since a real kernel misfiles time by chance.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "profiler/samplers/timer/meter.h"
#include "support/unit.h"

enum { PERIODS = 200, SLACK = 25 };

struct thread {
    struct jitscope_meter meter;
    uint64_t milliseconds;
    uint64_t page_faults;
};

static struct thread start(void) {
    return (struct thread){
        .meter = {.stat_fd = memfd_create("stat", 0), .schedule_fd = memfd_create("schedstat", 0)}};
}

/* A millisecond passes, which the kernel files as its own. Returns the weight of the tick after it. */
static uint32_t tick(struct thread *thread, char state, bool in_system_call) {
    struct jitscope_meter *meter = &thread->meter;
    uint64_t time = ++thread->milliseconds * JITSCOPE_MILLISECOND;
    lseek(meter->schedule_fd, 0, SEEK_SET);
    dprintf(meter->schedule_fd, "%" PRIu64 " 0 %" PRIu64 "\n", time, thread->milliseconds);
    lseek(meter->stat_fd, 0, SEEK_SET);
    dprintf(meter->stat_fd, "1 (name) %c 0 0 0 0 0 0 %" PRIu64 " 0 0 0 0 %" PRIu64 " 0 0 0 0 1 0 0 0\n",
            state, thread->page_faults, thread->milliseconds / 10);
    return jitscope_meter_is_running(meter, time)
               ? jitscope_meter_weigh(meter, JITSCOPE_MILLISECOND, in_system_call)
               : 0;
}

static void time_seen_in_its_own_code_counts_whatever_the_kernel_says(void **state) {
    (void)state;
    struct thread thread = start();
    for (int i = 0; i < PERIODS; i++)
        assert_int_equal(tick(&thread, 'R', false), 1);
    jitscope_meter_close(&thread.meter);
}

static void time_in_system_calls_is_left_out(void **state) {
    (void)state;
    struct thread thread = start();
    uint32_t weight = 0;
    for (int i = 0; i < PERIODS; i++)
        weight += tick(&thread, 'R', i % 10 != 0);
    assert_int_equal(weight, PERIODS / 10);
    jitscope_meter_close(&thread.meter);
}

static void time_that_may_have_gone_on_page_faults_is_left_out(void **state) {
    (void)state;
    struct thread thread = start();
    uint32_t weight = 0;
    for (int i = 0; i < PERIODS; i++) {
        thread.page_faults += 100;
        weight += tick(&thread, 'R', false);
    }
    assert_in_range(weight, 0, SLACK);
    jitscope_meter_close(&thread.meter);
}

static void kernel_time_between_ticks_does_not_go_to_the_next_sample(void **state) {
    (void)state;
    struct thread thread = start();
    uint32_t weight = 0;
    for (int i = 0; i < PERIODS; i++)
        weight += tick(&thread, i % 50 == 49 ? 'R' : 'S', false);
    assert_in_range(weight, PERIODS / 50, SLACK);
    jitscope_meter_close(&thread.meter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_seen_in_its_own_code_counts_whatever_the_kernel_says),
        cmocka_unit_test(time_in_system_calls_is_left_out),
        cmocka_unit_test(time_that_may_have_gone_on_page_faults_is_left_out),
        cmocka_unit_test(kernel_time_between_ticks_does_not_go_to_the_next_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
