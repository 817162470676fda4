#include <string.h>

#include "sample/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!memchr(data, 0, size))
        exercise_sample_profile(data, size);
    return 0;
}
