/* Four loops that do the same work for each round, in the places that a line table alone would get wrong: two
 * deep in inlined calls, in another file, and in a cold part. usage: shares REPEATS */
#include <stdio.h>
#include <stdlib.h>

#include "mix.h"

#define NEVER_INLINE __attribute__((noinline))

static volatile unsigned rounds = 20000;

// clang-format off
ALWAYS_INLINE unsigned middle(unsigned x, unsigned n) {
    x = innermost(x, 4 * n);
    for (unsigned i = 0; i < n; i++) x = (x * x + i) * (x | 3); /* SHARE 10 */
    return x;
}

NEVER_INLINE unsigned outer(unsigned x) {
    return middle(x, rounds) + 1;
}

NEVER_INLINE static unsigned plain(unsigned x) {
    for (unsigned i = 0, n = 3 * rounds; i < n; i++) x = (x * x + i) * (x | 5); /* SHARE 30 */
    return x + 1;
}

NEVER_INLINE unsigned split(unsigned x) {
    if (__builtin_expect(rounds > 1, 0)) {
        for (unsigned i = 0, n = 2 * rounds; i < n; i++) x = (x * x + i) * (x | 7); /* SHARE 20 */
    }
    return x + 1;
}
// clang-format on

int main(int argc, char **argv) {
    unsigned x = 1;
    for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 1; i > 0; i--)
        x = split(plain(outer(x)));
    printf("%u\n", x);
    return 0;
}
