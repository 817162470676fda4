/* Samples come back as they were written, whatever a chunk shares between them. */
#include "support/unit.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "profiler/store/writer.h"

enum { SAMPLES = 20000, PROCESSES = 3, FUNCTIONS = 8, SIZE = 64, MOST_FRAMES = 40, NAME_SIZE = 16 };

/* Each process has functions of its own at the same addresses, and others again after its exec. */
#define EXEC_TIME (UINT64_C(1) << 40)

struct written {
    struct jitscope_raw_sample sample;
    struct jitscope_raw_frame frames[MOST_FRAMES];
};

static struct written written[SAMPLES];
static uint64_t binary_id;

/* Far apart, so that their differences have any size and sign. */
static uint64_t address_of(unsigned function) {
    return (uint64_t)function << 61 | 0x1000;
}

static void name_function(char *name, pid_t pid, uint64_t time, uint64_t address) {
    snprintf(name, NAME_SIZE, "%d %d %d", pid, time >= EXEC_TIME, (int)(address >> 61));
}

static void write_program(struct jitscope_writer *writer, pid_t pid, uint64_t time) {
    jitscope_writer_process(writer, time, pid, 0);
    for (unsigned i = 0; i < FUNCTIONS; i++) {
        char name[NAME_SIZE];
        name_function(name, pid, time, address_of(i));
        struct jitscope_code code = {
            .name = name, .ranges = &(struct jitscope_range){address_of(i), SIZE, NULL}, .range_count = 1};
        jitscope_writer_code(writer, &(struct jitscope_stamp){pid, JITSCOPE_ROUTE_JITDUMP, time, 0}, &code,
                             NULL);
    }
}

/* Most frames depend only on their level, so that stacks share their callers, or all of their frames. */
static void make_sample(struct written *it, uint32_t process_count, uint64_t *seed) {
    size_t count = 1 + test_random(seed) % MOST_FRAMES;
    for (size_t i = 0; i < count; i++) {
        uint64_t choice = test_random(seed) % 16 ? 3 * (count - i) : test_random(seed);
        it->frames[i] =
            choice % 3 == 1
                ? (struct jitscope_raw_frame){binary_id, choice / 3 % SIZE}
                : (struct jitscope_raw_frame){0, address_of(choice % FUNCTIONS) + choice / 3 % SIZE};
    }
    pid_t pid = (pid_t)(1 + test_random(seed) % process_count);
    uint64_t time = test_random(seed) % 1000 + (test_random(seed) % 16 ? 0 : EXEC_TIME * (process_count > 1));
    struct jitscope_measure measure = {test_random(seed) % JITSCOPE_STATE_COUNT,
                                       UINT64_C(1) << test_random(seed) % 48, 0};
    it->sample = (struct jitscope_raw_sample){
        time,       pid,  pid + (pid_t)(test_random(seed) % 2) * PROCESSES, measure, test_random(seed) % 2,
        it->frames, count};
}

static void check_sample(const struct jitscope_recording *recording, const struct jitscope_sample *sample,
                         const struct jitscope_raw_sample *raw) {
    assert_non_null(sample);
    assert_int_equal(sample->time, raw->time);
    assert_int_equal(sample->measure.duration, raw->measure.duration);
    assert_int_equal(sample->measure.state, raw->measure.state);
    assert_int_equal(sample->cut_short, raw->cut_short);
    assert_int_equal(recording->threads.items[sample->thread].tid, raw->tid);
    assert_int_equal(sample->depth, raw->frame_count);
    for (uint32_t i = 0; i < sample->depth; i++) {
        struct jitscope_raw_frame frame = raw->frames[sample->depth - 1 - i];
        char name[NAME_SIZE] = "native";
        if (!frame.code)
            name_function(name, raw->pid, raw->time, frame.position);
        assert_string_equal(
            recording->functions.items[jitscope_site_leaf(recording, sample->sites[i])->function].name, name);
        assert_int_equal(recording->sites.items[sample->sites[i]].offset, frame.position % SIZE);
    }
}

static void write_and_check(uint32_t process_count) {
    int fd = memfd_create("recording", 0);
    struct jitscope_writer *writer = jitscope_writer_create(fd, &(struct jitscope_recording_start){0});
    for (uint32_t pid = 1; pid <= process_count; pid++) {
        write_program(writer, (pid_t)pid, 0);
        write_program(writer, (pid_t)pid, EXEC_TIME);
    }
    struct jitscope_code native = {
        .name = "native", .ranges = &(struct jitscope_range){0, SIZE, NULL}, .range_count = 1};
    binary_id = jitscope_writer_code(writer, &(struct jitscope_stamp){0}, &native, NULL);
    for (uint64_t i = 0, seed = 1; i < SAMPLES; i++) {
        make_sample(&written[i], process_count, &seed);
        jitscope_writer_sample(writer, &written[i].sample);
    }
    assert_int_equal(jitscope_writer_finish(writer, 2 * EXEC_TIME), 0);

    const unsigned flags[] = {0, JITSCOPE_LOAD_NO_CACHE};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(flags); i++) {
        struct jitscope_recording *recording;
        struct jitscope_sample_cursor cursor = {0};
        assert_int_equal(jitscope_recording_load_open(fd, flags[i], NULL, &recording), 0);
        for (size_t k = 0; k < SAMPLES; k++)
            check_sample(recording, jitscope_recording_next_sample(recording, &cursor), &written[k].sample);
        assert_null(jitscope_recording_next_sample(recording, &cursor));
        jitscope_recording_free(recording);
    }
    close(fd);
}

static void in_one_process(void **state) {
    (void)state;
    write_and_check(1);
}

static void in_several_processes_and_across_their_execs(void **state) {
    (void)state;
    write_and_check(PROCESSES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(in_one_process),
        cmocka_unit_test(in_several_processes_and_across_their_execs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
