/* A program whose calls, call targets and copy sizes are known. */
#include <string.h>

enum { STEPS = 4000000, COPIED = 24 };

static char source[COPIED], target[COPIED];
static volatile size_t size = COPIED;

static void often(void) {
    source[0]++;
}

static void seldom(void) {
    source[1]++;
}

static void (*volatile actions[])(void) = {often, often, often, seldom};

__attribute__((noinline)) static void step(unsigned index) {
    actions[index % 4]();
    memcpy(target, source, size);
}

int main(void) {
    for (unsigned i = 0; i < STEPS; i++) {
        step(i);
        /* A function's code is saved only if it has samples of its own. */
        for (volatile int own_work = 0; own_work < 8; own_work++)
            continue;
    }
    return target[0] != source[0];
}
