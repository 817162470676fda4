/* Multiplies matrices with oneDNN, which generates its kernels and reports them to Intel's collector. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

/* From dnnl.h. */
int dnnl_sgemm(char transpose_a, char transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
               const float *a, int64_t a_stride, const float *b, int64_t b_stride, float beta, float *c,
               int64_t c_stride);

enum { SIDE = 384 };

static float left[SIDE * SIDE], right[SIDE * SIDE], product[SIDE * SIDE];

int main(void) {
    while (clock() < CLOCKS_PER_SEC / 2)
        if (dnnl_sgemm('N', 'N', SIDE, SIDE, SIDE, 1, left, SIDE, right, SIDE, 0, product, SIDE) != 0)
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
