/* Indirect calls (two targets, from libc, are not instrumented), variable-size
   memory operations, static functions, a function that never runs, && and ||. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef int (*op_fn)(int);
char from[2048], to[2048];

static int twice(int x) {
    return 2 * x;
}
int square(int x) {
    return x * x;
}
int negate(int x) {
    return x > 10 ? -x : x;
}
op_fn ops[] = {twice, square, twice, negate, ffs, abs, square};

__attribute__((noinline)) int apply(int i, int x) {
    return ops[i % 7](x);
}

__attribute__((noinline)) void copy(size_t n) {
    memcpy(to, from, n);
    if (n & 1)
        memset(from, (int)n, n / 2);
}

__attribute__((noinline)) int classify(int a, int b, int c) {
    if ((a > 3 && b % 2) || (c < 0 && a != 7))
        return 1;
    switch (a % 4) {
    case 0:
        return 2;
    case 1:
        return 3;
    default:
        return 4;
    }
}

__attribute__((noinline)) int decide(int v) {
    return (v & 1 || v & 2) && (v & 4 || v & 8) && (v & 16 || v & 32);
}

int never_called(int x) {
    while (x > 0)
        x -= ops[x % 7](1);
    return x;
}

int main(int argc, char **argv) {
    static const size_t sizes[] = {0, 1, 8, 8, 8, 9, 16, 17, 100, 512, 513, 2000, 1};
    int n = argc > 1 ? atoi(argv[1]) : 100, sum = 0;
    for (int i = 0; i < n; i++) {
        sum += apply(i, i) + classify(i, i / 3, 50 - i) + decide(i);
        copy(sizes[i % 13]);
    }
    return sum == 12345;
}
