#include <stdlib.h>

#include "format/pgo/gcda.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void describe(struct jitscope_gcda *file, uint32_t version) {
    jitscope_gcda_start(file, version, 1);
    jitscope_gcda_add_function(file, 0, 2, 3);
    jitscope_gcda_add_arcs(file, (const uint64_t[]){UINT32_MAX, 5}, 2);
    jitscope_gcda_add_summary(file);
    jitscope_gcda_finish(file);
}

/* The input says how an older file differs from the new one. One that is refused must change nothing. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { GCC_4_8 = 0x3430382a, GCC_11_1 = 0x4231312a };
    struct jitscope_gcda file = {0}, untouched = {0};
    describe(&file, size % 2 ? GCC_4_8 : GCC_11_1);
    describe(&untouched, size % 2 ? GCC_4_8 : GCC_11_1);
    uint8_t *old = malloc(file.bytes.size);
    for (size_t i = 0; i < file.bytes.size; i++)
        old[i] = file.bytes.data[i] ^ (i < size ? data[i] : 0);
    if (!jitscope_gcda_merge(&file, old, file.bytes.size, true) &&
        memcmp(file.bytes.data, untouched.bytes.data, file.bytes.size) != 0)
        abort();
    jitscope_gcda_merge(&file, data, size, false);
    free(old);
    jitscope_buffer_free(&file.bytes);
    jitscope_buffer_free(&untouched.bytes);
    return 0;
}
