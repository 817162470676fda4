/* One call site with 400 targets; `wide K` calls 200 of them starting at K,
   so two runs merged exceed the limit of 255 values per site. */
#include <stdlib.h>
#define D(n)                                                                                                 \
    int t##n(int x) {                                                                                        \
        return x + 1##n;                                                                                     \
    }
#define P(n) t##n,
#define TEN(M, n) M(n##0) M(n##1) M(n##2) M(n##3) M(n##4) M(n##5) M(n##6) M(n##7) M(n##8) M(n##9)
#define LOW_FIFTY(M, n) TEN(M, n##0) TEN(M, n##1) TEN(M, n##2) TEN(M, n##3) TEN(M, n##4)
#define HIGH_FIFTY(M, n) TEN(M, n##5) TEN(M, n##6) TEN(M, n##7) TEN(M, n##8) TEN(M, n##9)
#define HUNDRED(M, n) LOW_FIFTY(M, n) HIGH_FIFTY(M, n)
#define ALL(M) HUNDRED(M, 0) HUNDRED(M, 1) HUNDRED(M, 2) HUNDRED(M, 3)
ALL(D)
int (*targets[])(int) = {ALL(P)};
int main(int argc, char **argv) {
    int first = argc > 1 ? atoi(argv[1]) : 0, sum = 0;
    for (int i = first; i < first + 200; i++)
        for (int k = 0; k <= i % 50; k++)
            sum += targets[i](k);
    return sum == 0;
}
