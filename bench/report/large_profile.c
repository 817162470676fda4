/* Writes the same million samples over 100,000 functions as a recording, and as a perf.data with its perf
 * map.
 *
 * usage: large_profile PID RECORDING PERF_DATA PERF_MAP */
#include <elf.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/store/writer.h"

enum {
    FUNCTIONS = 100000,
    SAMPLES = 1000000,
    THREADS = 8,
    FREQUENCY = 1000,
    PERIOD = JITSCOPE_SECOND / FREQUENCY,
    FUNCTION_SIZE = 64,
    INSTRUCTIONS = 8,
    CALLEES = 4,
    FUNCTIONS_PER_FILE = 50,
    PERF_RECORD_HEADER_ATTR = 64, /* perf's own, for data that is streamed */
};

#define CODE_START UINT64_C(0x7f0000000000)

static pid_t pid;
static struct jitscope_writer *writer;
static FILE *perf_data;

static uint64_t next_random(void) {
    static uint64_t counter;
    return jitscope_hash_u64(++counter);
}

static uint64_t address_of(uint64_t function, uint64_t instruction) {
    return CODE_START + function * FUNCTION_SIZE + instruction * (FUNCTION_SIZE / INSTRUCTIONS);
}

static void write_perf_record(uint32_t type, const void *body, size_t size) {
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER, (uint16_t)(sizeof header + size)};
    fwrite(&header, sizeof header, 1, perf_data);
    fwrite(body, size, 1, perf_data);
}

static void start_perf_data(void) {
    struct {
        char magic[8];
        uint64_t size;
    } header = {"PERFILE2", sizeof header};
    fwrite(&header, sizeof header, 1, perf_data);
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_CPU_CLOCK,
                                         .sample_period = 1,
                                         .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                                        PERF_SAMPLE_CALLCHAIN,
                                         .exclude_kernel = true};
    write_perf_record(PERF_RECORD_HEADER_ATTR, &attributes, sizeof attributes);
    struct {
        pid_t pid, tid;
        uint64_t start, size, offset;
        char name[8];
    } mapping = {pid, pid, CODE_START, address_of(FUNCTIONS, 0) - CODE_START, 0, "//anon"};
    write_perf_record(PERF_RECORD_MMAP, &mapping, sizeof mapping);
}

static void write_function(FILE *map, uint32_t index) {
    static const char *const verbs[] = {"get",   "check", "emit",   "bind",
                                        "parse", "visit", "create", "resolve"};
    static const char *const nouns[] = {"Type",      "Symbol", "Expression", "Declaration",
                                        "Signature", "Node",   "Scope"};
    static const uint8_t instruction[FUNCTION_SIZE / INSTRUCTIONS] = {0x48, 0x8b, 0x84,
                                                                      0x24, 0x00, 0x01}; /* a mov */
    uint8_t bytes[INSTRUCTIONS][sizeof instruction];
    struct jitscope_line lines[INSTRUCTIONS];
    uint32_t first_line = index % FUNCTIONS_PER_FILE * (INSTRUCTIONS + 2) + 1;
    for (uint32_t i = 0; i < INSTRUCTIONS; i++) {
        memcpy(bytes[i], instruction, sizeof instruction);
        lines[i] = (struct jitscope_line){.offset = i * sizeof instruction, .line = first_line + 1 + i};
    }
    const char *verb = verbs[next_random() % JITSCOPE_COUNT_OF(verbs)];
    char *name =
        jitscope_must_format("%s%s%" PRIu32, verb, nouns[next_random() % JITSCOPE_COUNT_OF(nouns)], index);
    char *file = jitscope_must_format("src/module%" PRIu32 ".js", index / FUNCTIONS_PER_FILE);
    struct jitscope_range range = {address_of(index, 0), FUNCTION_SIZE, bytes};
    struct jitscope_code code = {
        sizeof code,        name,           .ranges = &range,          .range_count = 1, .file = file,
        .line = first_line, .lines = lines, .line_count = INSTRUCTIONS};
    jitscope_writer_code(
        writer, &(struct jitscope_stamp){pid, JITSCOPE_ROUTE_LIBRARY, index * JITSCOPE_MICROSECOND, 0}, &code,
        NULL);
    fprintf(map, "%" PRIx64 " %x %s\n", range.address, FUNCTION_SIZE, name);
    free(file);
    free(name);
}

/* The functions form a tree in which each calls the next few, from an instruction for each. */
static void write_sample(uint64_t time, pid_t tid, uint64_t function) {
    struct jitscope_raw_frame frames[JITSCOPE_MAX_STACK_DEPTH];
    frames[0] = (struct jitscope_raw_frame){.position = address_of(function, next_random() % INSTRUCTIONS)};
    size_t count = 1;
    for (; function; function = (function - 1) / CALLEES)
        frames[count++] = (struct jitscope_raw_frame){
            .position = address_of((function - 1) / CALLEES, (function - 1) % CALLEES)};
    jitscope_writer_sample(
        writer, &(struct jitscope_raw_sample){time, pid, tid, {.duration = PERIOD}, false, frames, count});

    uint64_t record[JITSCOPE_MAX_STACK_DEPTH] = {frames[0].position, jitscope_table_pair(tid, pid), time,
                                                 count + 1, PERF_CONTEXT_USER};
    size_t size = 5;
    for (size_t i = 0; i < count; i++)
        record[size++] = frames[i].position;
    write_perf_record(PERF_RECORD_SAMPLE, record, size * sizeof *record);
}

int main(int argc, char **argv) {
    if (argc != 5)
        return EXIT_FAILURE;
    pid = (pid_t)strtol(argv[1], NULL, 10);
    FILE *recording = jitscope_must_have(fopen(argv[2], "we")),
         *map = jitscope_must_have(fopen(argv[4], "we"));
    perf_data = jitscope_must_have(fopen(argv[3], "we"));
    writer = jitscope_writer_create(fileno(recording),
                                    &(struct jitscope_recording_start){.command = "large_profile",
                                                                       .sampler = "cpu-clock",
                                                                       .machine = EM_X86_64,
                                                                       .frequency = FREQUENCY,
                                                                       .period = PERIOD});
    start_perf_data();
    for (int i = 0; i < THREADS; i++)
        jitscope_writer_thread(writer, pid, pid + i, "worker");
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        write_function(map, i);

    /* Every function gets a sample. Of the rest, few functions get most, as in real programs. */
    uint64_t time = FUNCTIONS * JITSCOPE_MICROSECOND;
    for (uint64_t i = 0; i < SAMPLES; i++, time += JITSCOPE_SECOND / FREQUENCY / THREADS) {
        uint64_t bound = next_random() % FUNCTIONS + 1;
        uint64_t function = i < FUNCTIONS ? i : next_random() % bound;
        write_sample(time, pid + (pid_t)(next_random() % THREADS), function);
        if (jitscope_writer_is_segment_full(writer))
            jitscope_writer_begin_segment(writer, time);
    }
    return jitscope_writer_finish(writer, time) < 0 || fclose(recording) || fclose(map) || fclose(perf_data);
}
