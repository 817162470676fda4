/* Whatever the loader accepts, every view must be able to show. The input is a list of calls to the writer,
 * since random bytes would hardly ever get past a recording's compression. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/must.h"
#include "base/reader.h"
#include "profiler/report/annotation.h"
#include "profiler/report/diff.h"
#include "profiler/report/events.h"
#include "profiler/report/lookup.h"
#include "profiler/report/redaction.h"
#include "profiler/report/views.h"
#include "profiler/store/writer.h"

enum { MOST_FRAMES = 8, MOST_ROWS = 4, MOST_STEPS = 64 };

static void write_code(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                       struct jitscope_reader *input) {
    struct jitscope_range range = {.address = jitscope_reader_u8(input)};
    range.size = jitscope_reader_u8(input) + 1U;
    range.bytes = jitscope_reader_bytes(input, range.size);
    struct jitscope_inline_call calls[MOST_ROWS];
    struct jitscope_line lines[MOST_ROWS];
    for (uint32_t i = 0; i < MOST_ROWS; i++) {
        calls[i] = (struct jitscope_inline_call){.name = jitscope_reader_string(input), .parent = i / 2};
        lines[i] =
            (struct jitscope_line){.offset = i * range.size / MOST_ROWS, .line = jitscope_reader_u32(input)};
        lines[i].inline_call = jitscope_reader_u8(input) % (MOST_ROWS + 1);
    }
    struct jitscope_code code = {sizeof code,
                                 .ranges = &range,
                                 .range_count = 1,
                                 .lines = lines,
                                 .line_count = MOST_ROWS,
                                 .inline_calls = calls,
                                 .inline_call_count = MOST_ROWS};
    code.name = jitscope_reader_string(input);
    code.tier = jitscope_reader_string(input);
    code.file = jitscope_reader_string(input);
    code.module = code.lines[0].line % 2 ? "[jvm]" : NULL;
    jitscope_writer_code(writer, stamp, &code, NULL);
}

static void write_sample(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                         struct jitscope_reader *input) {
    struct jitscope_raw_frame frames[MOST_FRAMES] = {0};
    uint8_t shape = jitscope_reader_u8(input);
    struct jitscope_raw_sample sample = {
        stamp->time,
        stamp->pid,
        shape % 3,
        {shape / MOST_FRAMES % JITSCOPE_STATE_COUNT, .duration = jitscope_reader_u32(input)},
        shape > INT8_MAX,
        frames,
        shape % MOST_FRAMES + 1U};
    for (size_t i = 0; i < sample.frame_count; i++)
        frames[i].position = jitscope_reader_u8(input);
    jitscope_writer_sample(writer, &sample);
}

static struct jitscope_recording *make_recording(struct jitscope_reader *input) {
    int fd = memfd_create("recording", 0);
    struct jitscope_recording_start start = {jitscope_reader_string(input), "timer", .frequency = 0};
    start.frequency = jitscope_reader_u8(input);
    start.period = start.frequency;
    start.has_waits = start.frequency % 2 == 0;
    start.machine = start.frequency % 8 == 1 ? EM_AARCH64 : EM_X86_64;
    struct jitscope_writer *writer = jitscope_writer_create(fd, &start);
    struct jitscope_stamp stamp = {.pid = 1, .route = JITSCOPE_ROUTE_LIBRARY};
    for (int step = 0; step < MOST_STEPS && jitscope_reader_left(input); step++) {
        stamp.time += jitscope_reader_u8(input);
        (stamp.time % 2 ? write_code : write_sample)(writer, &stamp, input);
    }
    jitscope_writer_finish(writer, stamp.time);
    struct jitscope_recording *recording = NULL;
    jitscope_recording_load_open(fd, JITSCOPE_LOAD_EVENTS | JITSCOPE_LOAD_ALL_DETAILS, NULL, &recording);
    close(fd);
    return recording;
}

static void show_function(const struct jitscope_selection *selection, const char *query, FILE *stream) {
    uint32_t function = 0;
    if (jitscope_lookup_function(selection->recording, query, NULL, &function) < 0)
        jitscope_lookup_list_matches(selection->recording, query, stream);
    struct jitscope_annotation_options options = {0};
    struct jitscope_annotation annotation;
    if (!selection->recording->functions.count ||
        jitscope_annotation_make(selection, function, &options, NULL, &annotation) < 0)
        return;
    jitscope_annotation_write_text(&annotation, stream);
    jitscope_annotation_write_json(&annotation, stream);
    jitscope_annotation_free(&annotation);
}

static void show(const struct jitscope_selection *selection, uint8_t choice, FILE *stream) {
    static jitscope_view_writer *const writers[] = {
        jitscope_view_table_text, jitscope_view_table_json,      jitscope_view_tree_text,
        jitscope_view_tree_json,  jitscope_view_recompiled_text, jitscope_view_recompiled_json,
        jitscope_view_folded,     jitscope_view_pprof,           jitscope_view_speedscope,
        jitscope_view_page};
    struct jitscope_view view = {selection,
                                 stream,
                                 .grouping = choice % (JITSCOPE_BY_THREAD + 1),
                                 .limit = SIZE_MAX,
                                 .root = choice % 3 ? JITSCOPE_NONE : 0,
                                 .inverted = choice % 2};
    view.split = view.grouping == JITSCOPE_BY_FUNCTION;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(writers); i++)
        writers[i](&view);
    jitscope_events_write_text(selection, false, stream);
    jitscope_events_write_json(selection, false, stream);
    struct jitscope_comparison comparison = jitscope_comparison_make(selection, selection, view.inverted);
    jitscope_diff_write_text(&comparison, false, SIZE_MAX, stream);
    jitscope_diff_write_json(&comparison, false, SIZE_MAX, stream);
    jitscope_diff_write_page(&comparison, stream);
    jitscope_comparison_free(&comparison);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_reader input = jitscope_reader_over(data, size);
    uint8_t choice = jitscope_reader_u8(&input);
    char *columns = jitscope_must_format("%d", jitscope_reader_u8(&input));
    setenv("COLUMNS", columns, true);
    free(columns);
    const char *query = jitscope_reader_string(&input);
    struct jitscope_recording *recording = make_recording(&input);
    if (!recording)
        return 0;
    FILE *stream = jitscope_must_have(fopen("/dev/null", "we"));
    struct jitscope_selection selection;
    struct jitscope_filter folding = {.folding = {true, {.items = &query, .count = 1}}};
    if (jitscope_selection_make(recording, &folding, NULL, &selection) < 0)
        jitscope_selection_make(recording, NULL, NULL, &selection);
    if (choice > INT8_MAX)
        jitscope_redaction_apply(recording, &(unsigned){0});
    show(&selection, choice, stream);
    show_function(&selection, query, stream);
    jitscope_selection_free(&selection);
    fclose(stream);
    jitscope_recording_free(recording);
    return 0;
}
