#include <string.h>

#include "profile/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!memchr(data, 0, size))
        check_round_trip(data, size);
    return 0;
}
