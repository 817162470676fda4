/* usage: wide TARGETS
 * A program whose profile takes many pages. It calls its first TARGETS of 512 functions from one site, the
 * earlier ones more often. It also calls `fixed` 10 times and a function of libc's once, from another. */
#include <stdlib.h>
#include <string.h>

volatile int sink;
char source[16], target[16];

#define UNITS(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7)
#define EIGHTS(m, n, a, b, c, d) UNITS(m, n##a) UNITS(m, n##b) UNITS(m, n##c) UNITS(m, n##d)
#define SIXTY_FOUR(m, n) EIGHTS(m, n, 0, 1, 2, 3) EIGHTS(m, n, 4, 5, 6, 7)
#define HALF(m, a, b, c, d) SIXTY_FOUR(m, a) SIXTY_FOUR(m, b) SIXTY_FOUR(m, c) SIXTY_FOUR(m, d)
#define ALL(m) HALF(m, f0, f1, f2, f3) HALF(m, f4, f5, f6, f7)

#define DEFINE(name)                                                                                         \
    int name(int number) {                                                                                   \
        if (number > 1 && number % 2)                                                                        \
            memcpy(target, source, number % sizeof target);                                                  \
        return number;                                                                                       \
    }
#define LIST(name) name,

ALL(DEFINE)

int fixed(int number) {
    return number;
}

int (*volatile functions[])(int) = {ALL(LIST)};

__attribute__((noinline)) void spread(int count) {
    for (int i = 0; i < count; i++)
        for (int call = 0; call < (i < 8 ? 100 : 1); call++)
            sink = functions[i](count);
}

__attribute__((noinline)) void steady(int (*volatile function)(int)) {
    sink = function(1);
}

int main(int argc, char **argv) {
    spread(argc > 1 ? atoi(argv[1]) : 0);
    for (int i = 0; i < 10; i++)
        steady(fixed);
    steady(abs);
    return 0;
}
