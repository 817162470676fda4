/* A program whose lines run in known proportions: `known_counts ROUNDS`. Tests find the lines by their
 * comments. With -DFIXED_ROUNDS=N it needs no libc, and runs few enough instructions to be stepped through.
 */
#define NOINLINE __attribute__((noinline))

static volatile unsigned sink;
unsigned cells[64];

static inline unsigned stir(unsigned x) {
    sink = x * 3; /* stir */
    sink = x ^ 5;
    return x + sink;
}

NOINLINE static unsigned quick(unsigned x) {
    sink = x + 1; /* quick */
    sink = x * 7;
    return sink ^ x;
}

NOINLINE unsigned slow(unsigned x) {
    for (unsigned i = 0; i < 12 + (x & 1); i++)
        sink = sink * x + i;
    return x;
}

NOINLINE unsigned unused(unsigned x) {
    return sink = x * 11;
}

NOINLINE void add_to_cells(unsigned count, unsigned x) {
#pragma clang loop vectorize_width(4) interleave_count(2) unroll(disable)
    for (unsigned i = 0; i < count; i++)
        cells[i] += x; /* vectorised */
}

static unsigned (*volatile handlers[4])(unsigned) = {quick, quick, quick, slow};
static volatile unsigned cell_count = 64;

NOINLINE unsigned step(unsigned round) {
    unsigned x = stir(round); /* always */
    if (round % 8 == 3) {
        sink = x / 3; /* eighth */
        sink = x / 5;
        add_to_cells(cell_count, x); /* direct */
    }
    if (round == -1U) {
        sink = x / 7; /* never */
        x = unused(x);
    }
    x += handlers[round % 4](x);            /* indirect */
    sink = round % 2 ? quick(x) : sink + 9; /* halves */
    return x;
}

#ifdef FIXED_ROUNDS
void _start(void) {
    for (unsigned round = 0; round < FIXED_ROUNDS; round++)
        step(round);
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
#else
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    unsigned sum = 0;
    for (unsigned round = 0, rounds = argc > 1 ? (unsigned)atol(argv[1]) : 0; round < rounds; round++)
        sum += step(round);
    printf("%u\n", sum);
    return 0;
}
#endif
