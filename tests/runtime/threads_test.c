/* Value sites under many threads, and under signal handlers. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/time.h>

#include "pgo/runtime/jit/state.h"
#include "runtime/helpers.h"

enum { THREADS = 8, ROUNDS = 100, FLOOD = 20000, HEAVY = 1 << 30 };

static struct jitscope_rt_site *narrow_site, *wide_site;
static atomic_int finished;

static size_t cell_count(const struct jitscope_rt_site *site) {
    size_t count = 0;
    for (const struct jitscope_value_cell *cell = site->cells; cell; cell = cell->next_at_site)
        count++;
    return count;
}

static void *record_both(void *unused) {
    for (int i = 0; i < ROUNDS * JITSCOPE_RT_MAX_VALUES; i++)
        jitscope_rt_site_record(narrow_site, 1 + i % JITSCOPE_RT_MAX_VALUES);
    for (int i = 0; i < FLOOD; i++)
        jitscope_rt_site_record(wide_site, i < FLOOD / 2 || i % 2 ? i : HEAVY);
    finished++;
    return unused;
}

static void threads_lose_nothing_while_they_are_read(void **state) {
    (void)state;
    struct jitscope_rt *runtime = make_runtime(0);
    narrow_site = add_call_site(runtime, "narrow");
    wide_site = add_call_site(runtime, "wide");
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, record_both, NULL), 0);
    for (uint64_t last_total = 0; finished < THREADS;) {
        uint64_t total = read_site(narrow_site)->summary.total;
        assert_true(total >= last_total);
        last_total = total;
        const struct reading *wide = read_site(wide_site);
        for (size_t i = 0; i < wide->summary.value_count; i++)
            assert_true(wide->values[i].count <=
                        (wide->values[i].value == HEAVY ? THREADS * FLOOD / 4 : THREADS));
        void *bytes;
        size_t size;
        assert_int_equal(jitscope_rt_write_memory(runtime, 19, &bytes, &size), 0);
        free(bytes);
        struct jitscope_rt_function *passing = add_function(runtime, "passing");
        assert_int_equal(jitscope_rt_function_add_address(passing, HEAVY + 1), 0);
        jitscope_rt_function_unregister(passing);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    const struct reading *reading = read_site(narrow_site);
    for (int value = 1; value <= JITSCOPE_RT_MAX_VALUES; value++)
        assert_int_equal(count_of(reading, value), THREADS * ROUNDS);
    reading = read_site(wide_site);
    assert_int_equal(reading->summary.total, THREADS * FLOOD);
    assert_in_range(count_of(reading, HEAVY), THREADS * FLOOD / 4 - THREADS * FLOOD / 256,
                    THREADS * FLOOD / 4);
    jitscope_rt_destroy(runtime);
}

static void *record_once(void *unused) {
    jitscope_rt_site_record(narrow_site, 1);
    return unused;
}

static void exited_threads_keep_their_counts_and_pass_on_their_memory(void **state) {
    (void)state;
    enum { SHORT_THREADS = 1000 };
    struct jitscope_rt *runtime = make_runtime(0);
    narrow_site = add_call_site(runtime, "narrow");
    for (int i = 0; i < SHORT_THREADS; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, record_once, NULL), 0);
        pthread_join(thread, NULL);
    }
    assert_int_equal(count_of(read_site(narrow_site), 1), SHORT_THREADS);
    /* The kernel may still know a few joined threads for a moment. */
    assert_in_range(cell_count(narrow_site), 1, SHORT_THREADS / 10);
    jitscope_rt_destroy(runtime);
}

static atomic_ulong signals_handled;

static void record_in_handler(int signal_number) {
    (void)signal_number;
    jitscope_rt_site_record(narrow_site, 1 + signals_handled % JITSCOPE_RT_MAX_VALUES);
    jitscope_rt_site_record(wide_site, HEAVY);
    signals_handled++;
}

static void a_signal_handler_may_interrupt_any_step(void **state) {
    (void)state;
    enum { SIGNALS = 1000, INTERVAL_MICROSECONDS = 100 };
    struct jitscope_rt *runtime = make_runtime(0);
    narrow_site = add_call_site(runtime, "narrow");
    wide_site = add_call_site(runtime, "wide");
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = record_in_handler}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, INTERVAL_MICROSECONDS}, {0, INTERVAL_MICROSECONDS}}, NULL);
    uint64_t records = 0;
    /* Every value at the wide site is new, so most signals arrive while the thread is changing its shard. */
    for (; signals_handled < SIGNALS; records++) {
        jitscope_rt_site_record(narrow_site, 1 + records % JITSCOPE_RT_MAX_VALUES);
        jitscope_rt_site_record(wide_site, records);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    signal(SIGALRM, SIG_IGN);
    const struct reading *reading = read_site(narrow_site);
    for (uint64_t i = 0, last = JITSCOPE_RT_MAX_VALUES - 1; i <= last; i++)
        assert_int_equal(count_of(reading, 1 + i), (records + last - i) / JITSCOPE_RT_MAX_VALUES +
                                                       (signals_handled + last - i) / JITSCOPE_RT_MAX_VALUES);
    assert_int_equal(read_site(wide_site)->summary.total, records + signals_handled);
    assert_in_range(cell_count(narrow_site), JITSCOPE_RT_MAX_VALUES, 2 * JITSCOPE_RT_MAX_VALUES);
    jitscope_rt_destroy(runtime);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signal_handler_may_interrupt_any_step),
        cmocka_unit_test(threads_lose_nothing_while_they_are_read),
        cmocka_unit_test(exited_threads_keep_their_counts_and_pass_on_their_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
