#include "format/pgo/profraw.h"
#include "profile/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (jitscope_profraw_is_next(jitscope_reader_over(data, size)))
        check_round_trip(data, size);
    return 0;
}
