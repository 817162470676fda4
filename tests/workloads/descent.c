/* A random recursive descent, as in a parser, so that nearly every sample has a stack of its own.
 *
 * usage: descent DEPTH [SECONDS]
 *
 * It stops after that much CPU time or else when its input ends, and exits with status 7.
 */
#include <poll.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

enum { RULE_COUNT = 4, LEAF_STEPS = 20000, EXIT_STATUS = 7 };

static int (*const rules[RULE_COUNT])(int depth);
static uint64_t state = 88172645463325252;

static unsigned next_rule(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (unsigned)(state >> 40) % RULE_COUNT;
}

static __attribute__((noinline)) int token(void) {
    for (volatile int i = 0; i < LEAF_STEPS; i++) /* HOT */
        continue;
    return 1;
}

/* Each adds its own number, so that the compiler neither folds them nor jumps to the next. */
#define RULE(name, number)                                                                                   \
    static int name(int depth) {                                                                             \
        volatile int result = depth ? rules[next_rule()](depth - 1) : token();                               \
        return result + (number);                                                                            \
    }

RULE(expression, 1)
RULE(term, 2)
RULE(factor, 3)
RULE(call, 4)

static int (*const rules[RULE_COUNT])(int depth) = {expression, term, factor, call};

static int is_done(double seconds) {
    return seconds > 0 ? (double)clock() > seconds * CLOCKS_PER_SEC
                       : poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 0) > 0;
}

int main(int argc, char **argv) {
    int depth = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 60;
    double seconds = argc > 2 ? strtod(argv[2], NULL) : 0;
    while (!is_done(seconds))
        for (int i = 0; i < 20; i++)
            rules[next_rule()](depth);
    return EXIT_STATUS;
}
