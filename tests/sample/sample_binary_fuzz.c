#include "pgo/sample/sections.h"
#include "sample/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (jitscope_sample_is_binary(jitscope_reader_over(data, size)))
        exercise_sample_profile(data, size);
    return 0;
}
