/* Inlined into shares.c, so that its functions have lines from two files. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))

// clang-format off
ALWAYS_INLINE unsigned innermost(unsigned x, unsigned n) {
    for (unsigned i = 0; i < n; i++) x = (x * x + i) * (x | 1); /* SHARE 40 */
    return x;
}
// clang-format on
