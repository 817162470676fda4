#include <stdio.h>

static unsigned twice(unsigned x) {
    return x * 2 + 1;
}

static unsigned square(unsigned x) {
    return x * x + 1;
}

unsigned (*steps[])(unsigned) = {twice, square};

__attribute__((noinline)) static unsigned work(unsigned rounds) {
    unsigned x = 1;
    for (unsigned i = 0; i < rounds; i++)
        x = steps[i % 64 == 0](x);
    return x;
}

int main(void) {
    printf("%u\n", work(50000000));
    return 0;
}
