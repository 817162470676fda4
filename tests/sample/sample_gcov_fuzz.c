#include <string.h>

#include "format/pgo/foreign.h"
#include "sample/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size > strlen(JITSCOPE_GCOV_MAGIC) &&
        memcmp(data, JITSCOPE_GCOV_MAGIC, strlen(JITSCOPE_GCOV_MAGIC)) == 0)
        exercise_sample_profile(data, size);
    return 0;
}
