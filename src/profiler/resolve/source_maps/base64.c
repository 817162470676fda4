#include "profiler/resolve/source_maps/base64.h"

#define TWO(first, value) [first] = (value) + 1, [(first) + 1] = (value) + 2
#define EIGHT(first, value)                                                                                  \
    TWO(first, value), TWO((first) + 2, (value) + 2), TWO((first) + 4, (value) + 4),                         \
        TWO((first) + 6, (value) + 6)
#define LETTERS(first, value)                                                                                \
    EIGHT(first, value), EIGHT((first) + 8, (value) + 8), EIGHT((first) + 16, (value) + 16),                 \
        TWO((first) + 24, (value) + 24)

const uint8_t jitscope_base64_digits[256] = {LETTERS('A', 0), LETTERS('a', 26), EIGHT('0', 52),
                                             TWO('8', 60),    ['+'] = 63,       ['/'] = 64};
