/* One function whose three loops take 50, 30 and 20% of its time. usage: three_loops [MILLIONS] */
#include <stdio.h>
#include <stdlib.h>

// clang-format off
__attribute__((noinline)) static unsigned work(unsigned n, unsigned x) {
    for (unsigned i = 0; i < 5 * n; i++) x = (x * x + i) * (x | 1); /* SHARE 50 */
    for (unsigned i = 0; i < 3 * n; i++) x = (x * x + i) * (x | 1); /* SHARE 30 */
    for (unsigned i = 0; i < 2 * n; i++) x = (x * x + i) * (x | 1); /* SHARE 20 */
    return x;
}
// clang-format on

int main(int argc, char **argv) {
    unsigned millions = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 200;
    printf("%u\n", work(millions * 100000, (unsigned)argc));
    return 0;
}
