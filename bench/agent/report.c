/* usage: bench_report library|empty|write COUNT
 * Reports COUNT functions of 200 bytes and 10 line rows, and prints the thread's CPU time for each in ns. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "empty_call.h"
#include "format/profiler/jitdump.h"

enum { CODE_SIZE = 200, ROWS = 10, MOST_FUNCTIONS = 1 << 17 };

static uint8_t memory[MOST_FUNCTIONS][CODE_SIZE];
static int dump;

static int write_record(struct jitscope_buffer *record) {
    ssize_t written = write(dump, record->data, record->size);
    jitscope_buffer_clear(record);
    return written < 0 ? -1 : 0;
}

/* The usual jitdump writer at its best: no lock, and each record is one write. */
static int write_records(struct jitscope_agent *agent, const struct jitscope_code *given) {
    (void)agent;
    static struct jitscope_buffer record;
    static uint64_t index;
    struct jitscope_range range = {(uintptr_t)given->start, given->size, given->start};
    struct jitscope_code code = *given;
    code.ranges = &range;
    code.range_count = 1;
    struct jitscope_jitdump_stamp stamp = {.time = jitscope_clock_now()};
    struct jitscope_span_walk walk = {.code = &code};
    jitscope_spans_next_range(&walk);
    jitscope_jitdump_write_lines(&record, &stamp, &walk);
    int result = write_record(&record);
    jitscope_jitdump_write_load(&record, &stamp, code.name, &range, ++index);
    return result | write_record(&record);
}

/* Inlined at each use, so that `report` is a direct call. */
__attribute__((always_inline)) static inline double
measure(int (*report)(struct jitscope_agent *, const struct jitscope_code *), struct jitscope_agent *agent,
        unsigned long count) {
    struct jitscope_line lines[ROWS];
    for (uint32_t i = 0; i < ROWS; i++)
        lines[i] = (struct jitscope_line){.offset = i * (CODE_SIZE / ROWS), .line = 100 + i};
    struct jitscope_code code = {.struct_size = sizeof code,
                                 .name = "Parser.parse_expression",
                                 .size = CODE_SIZE,
                                 .file = "src/parser.js",
                                 .lines = lines,
                                 .line_count = ROWS};
    int failed = 0;
    uint64_t start = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (unsigned long i = 0; i < count; i++) {
        code.start = memory[i % MOST_FUNCTIONS];
        failed |= report(agent, &code);
    }
    uint64_t elapsed = jitscope_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    return failed ? -1 : (double)elapsed / (double)count;
}

int main(int argc, char **argv) {
    struct jitscope_agent *agent;
    if (argc != 3 || jitscope_agent_open(NULL, &agent) < 0)
        return EXIT_FAILURE;
    unsigned long count = strtoul(argv[2], NULL, 10);
    memset(memory, 1, sizeof memory);
    double cost;
    if (strcmp(argv[1], "library") == 0) {
        cost = measure(jitscope_code_load, agent, count);
    } else if (strcmp(argv[1], "empty") == 0) {
        cost = measure(empty_call, agent, count);
    } else {
        dump = open("written.dump", O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
        cost = measure(write_records, agent, count);
    }
    printf("%.2f %u\n", cost, jitscope_agent_sinks(agent));
    return cost < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
