/* The smallest x86-64 JIT that a profiler can be checked against: every function is one counting loop, and
 * the time spent in it is measured. It writes perf's formats by hand, as other people's JITs do. Any failure
 * ends the program. */
#ifndef JITSCOPE_TESTS_TOY_JIT_H
#define JITSCOPE_TESTS_TOY_JIT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Each function has ten lines of 20 bytes in toy.src, and its loop is on line 5. */
enum { TOY_SIZE = 200, TOY_STRIDE = 208, TOY_LINES = 10 };

/* Either output may be left closed. */
struct toy_jit {
    FILE *dump;
    FILE *map;
    uint64_t next_index;
    uint64_t line_bias;
    bool wall_clock;   /* stamps its records with the wrong clock */
    bool buffers_map;  /* leaves the map's lines to stdio */
    bool tears_record; /* writes only half of its next load and map line */
};

void toy_require(bool succeeded, const char *what);

/* Memory for `count` functions, at `address` if that is not NULL. */
uint8_t *toy_allocate(void *address, size_t count);

void toy_open_dump(struct toy_jit *jit, const char *folder, uint32_t header_pad);
void toy_open_map(struct toy_jit *jit);

void toy_generate(uint8_t *code);

/* Returns the function's index in the dump. */
uint64_t toy_announce(struct toy_jit *jit, const uint8_t *code, const char *name);
void toy_announce_move(struct toy_jit *jit, uint64_t index, const uint8_t *from, const uint8_t *to);

/* Returns the CPU time that the loop took, in nanoseconds. */
uint64_t toy_run(const uint8_t *code, uint64_t iterations);
void toy_run_for(const uint8_t *code, unsigned milliseconds);

#endif
