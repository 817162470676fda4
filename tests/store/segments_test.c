/* Random histories are written in several segments. Every sample must get the name, the line and the thread
 * that it had, from the whole file and from each segment alone. */
#include "store/history.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/must.h"
#include "profiler/store/segments.h"
#include "profiler/store/writer.h"

enum { ROUNDS = 40, SEGMENT_STEPS = 40, SEGMENTS = STEPS / SEGMENT_STEPS, LAG = 5, SAMPLES_A_STEP = 6 };

static struct history history;
static struct jitscope_buffer file;
static struct jitscope_segments segments;
static size_t written[SEGMENTS]; /* samples */

static void write_step(struct jitscope_writer *writer, int time, uint64_t *ids) {
    const struct step *step = &history.steps[time];
    struct jitscope_stamp stamp = {(pid_t)step->pid, JITSCOPE_ROUTE_JITDUMP, (uint64_t)time, 0};
    char *name = jitscope_must_format("%d", step->kind == STEP_START ? (int)step->pid : time);
    struct jitscope_code code = {.name = name,
                                 .ranges = &(struct jitscope_range){step->address, step->size, NULL},
                                 .range_count = 1,
                                 .lines = &(struct jitscope_line){.line = (uint32_t)time},
                                 .line_count = 1};
    if (step->kind == STEP_START) {
        jitscope_writer_process(writer, stamp.time, stamp.pid, (pid_t)step->parent);
        jitscope_writer_thread(writer, stamp.pid, stamp.pid, name);
    } else if (step->kind == STEP_EXIT) {
        jitscope_writer_exit(writer, stamp.time, stamp.pid, 0);
    } else if (step->kind == STEP_LOAD) {
        ids[time] = jitscope_writer_code(writer, &stamp, &code, NULL);
    } else if (step->kind == STEP_MOVE) {
        jitscope_writer_move(writer, &stamp, ids[step->id], &step->address, 1);
    } else if (step->kind == STEP_UNLOAD) {
        jitscope_writer_unload(writer, &stamp, ids[step->id]);
    }
    free(name);
}

/* The duration carries the sampled address. The caller is always at address 0, so it is shared. */
static size_t write_samples(struct jitscope_writer *writer, int time, uint64_t *seed) {
    size_t count = 0;
    for (int i = 0; i < SAMPLES_A_STEP; i++) {
        pid_t pid = 1 + (pid_t)(test_random(seed) % PIDS);
        const struct jitscope_raw_frame frames[] = {{0, test_random(seed) % ADDRESSES}, {0, 0}};
        struct jitscope_raw_sample sample = {time,  pid,    pid, {.duration = frames->position + 1},
                                             false, frames, 2};
        if (history.worlds[time].is_running[pid])
            jitscope_writer_sample(writer, &sample);
        count += history.worlds[time].is_running[pid];
    }
    return count;
}

static void read_back(int fd) {
    jitscope_buffer_clear(&file);
    lseek(fd, 0, SEEK_SET);
    assert_int_equal(jitscope_file_read_all(fd, &file), 0);
    close(fd);
    free(segments.list.items);
    assert_int_equal(jitscope_segments_find(file.data, file.size, NULL, &segments), 0);
}

/* Samples are written some steps late, as the resolver does. */
static void write_history(uint64_t *seed) {
    make_history(&history, seed);
    int fd = memfd_create("recording", 0);
    struct jitscope_writer *writer =
        jitscope_writer_create(fd, &(struct jitscope_recording_start){.wall_time = *seed});
    uint64_t ids[STEPS];
    memset(written, 0, sizeof written);
    for (int time = 0; time < STEPS + LAG; time++) {
        int sampled = time - LAG;
        if (time < STEPS)
            write_step(writer, time, ids);
        if (sampled > 0 && sampled % SEGMENT_STEPS == 0)
            jitscope_writer_begin_segment(writer, (uint64_t)sampled);
        if (sampled >= 0)
            written[sampled / SEGMENT_STEPS] += write_samples(writer, sampled, seed);
        if (time % 8 == 0)
            jitscope_writer_flush(writer);
    }
    assert_int_equal(jitscope_writer_finish(writer, STEPS), 0);
    read_back(fd);
    assert_int_equal(segments.list.count, SEGMENTS);
}

/* Code that was unloaded in a part that is lost may still give its name to an empty address. */
static void check_frame(const struct jitscope_recording *recording, uint32_t site, unsigned id,
                        bool has_gap) {
    if (has_gap && id == 0)
        return;
    const struct jitscope_frame *frame = jitscope_site_leaf(recording, site);
    assert_int_equal(strtoul(recording->functions.items[frame->function].name, NULL, 10), id);
    assert_int_equal(frame->line, id);
}

/* Returns the number of samples. One of the notes must hold `note`; with NULL, none may speak of the file. */
static size_t check(const uint8_t *bytes, size_t size, unsigned flags, const char *note) {
    struct jitscope_recording *recording;
    assert_int_equal(jitscope_recording_parse(bytes, size, flags, NULL, &recording), 0);
    struct jitscope_sample_cursor cursor = {0};
    size_t count = 0;
    bool has_gap = note && strcmp(note, "missing") == 0;
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        const struct jitscope_thread *thread = &recording->threads.items[sample->thread];
        const uint8_t *ids = history.worlds[sample->time].ids[thread->pid];
        assert_int_equal(strtoul(thread->name, NULL, 10), thread->pid);
        check_frame(recording, sample->sites[0], ids[0], has_gap);
        check_frame(recording, sample->sites[1], ids[sample->measure.duration - 1], has_gap);
        count++;
    }
    bool has_note = false;
    for (size_t i = 0; i < recording->notes.count; i++)
        has_note |= strstr(recording->notes.items[i], note ? note : "recording") != NULL;
    assert_int_equal(has_note, note != NULL);
    jitscope_recording_free(recording);
    return count;
}

static size_t end_of(size_t segment) {
    return segments.list.items[segment].chunks.size;
}

static size_t all_written(void) {
    size_t count = 0;
    for (size_t i = 0; i < SEGMENTS; i++)
        count += written[i];
    return count;
}

static void the_whole_and_each_segment_name_every_sample(void **state) {
    (void)state;
    for (uint64_t round = 0, seed = 1; round < ROUNDS; round++) {
        write_history(&seed);
        assert_int_equal(check(file.data, file.size, 0, NULL), all_written());
        assert_int_equal(check(file.data, file.size, JITSCOPE_LOAD_NO_CACHE, NULL), all_written());
        for (size_t i = 0; i < SEGMENTS; i++) {
            size_t start = segments.list.items[i].start;
            assert_int_equal(check(file.data + start, end_of(i) - start, 0, "only part"), written[i]);
        }
    }
}

static size_t compilations_in(size_t segment) {
    struct jitscope_recording *recording;
    size_t start = segments.list.items[segment].start;
    assert_int_equal(
        jitscope_recording_parse(file.data + start, end_of(segment) - start, 0, NULL, &recording), 0);
    size_t count = recording->compilations.count;
    jitscope_recording_free(recording);
    return count;
}

static void damage_costs_no_more_than_its_segment(void **state) {
    (void)state;
    uint64_t seed = 2;
    write_history(&seed);
    for (size_t offset = segments.list.items[1].start; offset < end_of(1); offset += 7) {
        struct jitscope_recording *recording;
        file.data[offset] ^= 4;
        assert_int_equal(jitscope_recording_parse(file.data, file.size, 0, NULL, &recording), 0);
        struct jitscope_sample_cursor cursor = {0};
        size_t elsewhere = 0;
        for (const struct jitscope_sample *it; (it = jitscope_recording_next_sample(recording, &cursor));) {
            const uint8_t *ids = history.worlds[it->time].ids[recording->threads.items[it->thread].pid];
            const struct jitscope_frame *frame = jitscope_site_leaf(recording, it->sites[1]);
            unsigned id = ids[it->measure.duration - 1];
            elsewhere += it->time / SEGMENT_STEPS != 1;
            if (id)
                assert_int_equal(strtoul(recording->functions.items[frame->function].name, NULL, 10), id);
        }
        assert_int_equal(elsewhere, all_written() - written[1]);
        jitscope_recording_free(recording);
        file.data[offset] ^= 4;
    }
}

static void a_gap_and_another_recording_get_a_note(void **state) {
    (void)state;
    uint64_t seed = 3;
    struct jitscope_buffer joined = {0}, other = {0};
    write_history(&seed);
    jitscope_buffer_bytes(&other, file.data, file.size);
    write_history(&seed);
    jitscope_buffer_bytes(&joined, file.data, file.size);
    jitscope_buffer_bytes(&joined, other.data, other.size);
    assert_int_equal(check(joined.data, joined.size, 0, "another recording"), all_written());
    joined.size = file.size;
    jitscope_buffer_bytes(&joined, file.data, file.size);
    assert_int_equal(check(joined.data, joined.size, 0, "another recording"), all_written());

    joined.size = end_of(0);
    jitscope_buffer_bytes(&joined, file.data + end_of(1), file.size - end_of(1));
    assert_int_equal(check(joined.data, joined.size, 0, "missing"), all_written() - written[1]);
    jitscope_buffer_free(&joined);
    jitscope_buffer_free(&other);
}

enum { REPORTS = 4000, SLOTS = 20 };

static void *report_without_pause(void *writer) {
    for (uint64_t i = 0; i < REPORTS; i++) {
        struct jitscope_code code = {
            .name = "f", .ranges = &(struct jitscope_range){i % SLOTS, 1, NULL}, .range_count = 1};
        jitscope_writer_code(writer, &(struct jitscope_stamp){1, JITSCOPE_ROUTE_JITDUMP, i, 0}, &code, NULL);
    }
    return NULL;
}

static void reports_go_on_while_a_segment_begins(void **state) {
    (void)state;
    int fd = memfd_create("recording", 0);
    struct jitscope_writer *writer = jitscope_writer_create(fd, &(struct jitscope_recording_start){0});
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, report_without_pause, writer), 0);
    for (int i = 0; i < 10; i++)
        jitscope_writer_begin_segment(writer, 0);
    pthread_join(thread, NULL);
    jitscope_writer_begin_segment(writer, 0);
    jitscope_writer_begin_segment(writer, REPORTS);
    assert_int_equal(jitscope_writer_finish(writer, REPORTS), 0);
    read_back(fd);
    assert_int_equal(compilations_in(segments.list.count - 2), REPORTS);
    assert_int_equal(compilations_in(segments.list.count - 1), SLOTS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_and_each_segment_name_every_sample),
        cmocka_unit_test(damage_costs_no_more_than_its_segment),
        cmocka_unit_test(a_gap_and_another_recording_get_a_note),
        cmocka_unit_test(reports_go_on_while_a_segment_begins),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    jitscope_buffer_free(&file);
    free(segments.list.items);
    return failures;
}
