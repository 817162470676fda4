/* Any code with any lines and samples must give a refusal, or a sample profile that reads back. The input is
 * what to give the writer, since random bytes would hardly ever get past a recording's compression. */
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/must.h"
#include "pgo/sample/read.h"
#include "profiler/report/feedback/feedback.h"
#include "profiler/store/writer.h"

enum { FUNCTIONS = 3, ROWS = 4, MOST_FRAMES = 8, MOST_SAMPLES = 64, CODE_SIZE = 48 };

static uint64_t write_function(struct jitscope_writer *writer, unsigned number,
                               struct jitscope_reader *input) {
    static const char *const names[] = {"f", "g", "f.cold", "h@plt", "[x]", "1", "a b", "#"};
    uint8_t bytes[CODE_SIZE];
    for (size_t i = 0; i < CODE_SIZE; i++)
        bytes[i] = jitscope_reader_u8(input);
    struct jitscope_inline_call calls[ROWS];
    struct jitscope_call_info call_infos[ROWS];
    struct jitscope_line lines[ROWS];
    struct jitscope_discriminator_row rows[ROWS];
    for (uint32_t i = 0; i < ROWS; i++) {
        uint8_t choice = jitscope_reader_u8(input);
        calls[i] = (struct jitscope_inline_call){names[choice % JITSCOPE_COUNT_OF(names)], .line = choice % 5,
                                                 .parent = choice % (i + 1), .call_line = choice % 7};
        call_infos[i] = (struct jitscope_call_info){.discriminator = choice / 16};
        lines[i] = (struct jitscope_line){i * CODE_SIZE / ROWS, jitscope_reader_u8(input),
                                          .inline_call = choice % (ROWS + 1)};
        rows[i] = (struct jitscope_discriminator_row){lines[i].offset, jitscope_reader_u32(input)};
    }
    uint8_t choice = jitscope_reader_u8(input);
    struct jitscope_range range = {(number + 1UL) * CODE_SIZE, CODE_SIZE, bytes};
    struct jitscope_code code = {sizeof code,
                                 names[choice % JITSCOPE_COUNT_OF(names)],
                                 .ranges = &range,
                                 .range_count = 1,
                                 .module = choice % 3 ? "a" : "b",
                                 .line = choice / 64 + 1U,
                                 .lines = lines,
                                 .line_count = ROWS,
                                 .inline_calls = calls,
                                 .inline_call_count = ROWS};
    struct jitscope_compiler_info info = {.calls = call_infos, .rows = rows, .row_count = ROWS};
    return jitscope_writer_code(writer, &(struct jitscope_stamp){.route = JITSCOPE_ROUTE_BINARY}, &code,
                                &(struct jitscope_code_extras){.info = &info});
}

static struct jitscope_recording *make_recording(struct jitscope_reader *input) {
    int fd = memfd_create("recording", 0);
    struct jitscope_recording_start start = {"fuzz", .sampler = "cycles", .machine = EM_X86_64, .period = 1,
                                             .has_branches = jitscope_reader_u8(input) % 2};
    struct jitscope_writer *writer = jitscope_writer_create(fd, &start);
    uint64_t ids[FUNCTIONS + 1] = {0}; /* the last stands for unknown code */
    for (unsigned i = 0; i < FUNCTIONS; i++)
        ids[i] = write_function(writer, i, input);
    for (uint64_t time = 0; time < MOST_SAMPLES && (time == 0 || jitscope_reader_left(input)); time++) {
        struct jitscope_raw_frame frames[MOST_FRAMES];
        uint8_t shape = jitscope_reader_u8(input);
        struct jitscope_raw_sample sample = {time,
                                             1,
                                             1,
                                             {.events = UINT64_C(1) << shape / 4},
                                             .frames = frames,
                                             .frame_count = shape % MOST_FRAMES + 1U};
        for (size_t i = 0; i < sample.frame_count; i++) {
            uint8_t place = jitscope_reader_u8(input);
            frames[i] = (struct jitscope_raw_frame){ids[place % (FUNCTIONS + 1)],
                                                    place / (FUNCTIONS + 1U) % CODE_SIZE};
        }
        (start.has_branches ? jitscope_writer_branches : jitscope_writer_sample)(writer, &sample);
    }
    jitscope_writer_finish(writer, MOST_SAMPLES);
    struct jitscope_recording *recording = NULL;
    jitscope_recording_load_open(fd, JITSCOPE_LOAD_BRANCHES, NULL, &recording);
    close(fd);
    return jitscope_must_have(recording);
}

static void check_that_it_reads(const struct jitscope_buffer *text) {
    struct jitscope_sample_names names = {0};
    struct jitscope_sample_profile profile = {.names = &names};
    struct jitscope_error error;
    if (jitscope_sample_read(jitscope_reader_over(text->data, text->size),
                             &(struct jitscope_sample_reading){0}, &error, &profile) < 0 ||
        profile.root.inlinee_count == 0)
        abort();
    jitscope_sample_profile_free(&profile);
    jitscope_sample_names_free(&names);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_reader input = jitscope_reader_over(data, size);
    struct jitscope_recording *recording = make_recording(&input);
    struct jitscope_selection selection;
    struct jitscope_buffer text = {0};
    jitscope_selection_make(recording, &(struct jitscope_filter){.view = JITSCOPE_VIEW_MACHINE}, NULL,
                            &selection);
    if (jitscope_feedback_write(recording, &selection, (jitscope_filter_words){0}, NULL, &text) == 0)
        check_that_it_reads(&text);
    jitscope_buffer_free(&text);
    jitscope_selection_free(&selection);
    jitscope_recording_free(recording);
    return 0;
}
