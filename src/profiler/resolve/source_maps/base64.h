/* The digits that a data: URL and a map's mappings share. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_BASE64_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_BASE64_H

#include <stdint.h>

/* For each byte, its value as a digit plus one, or 0. */
extern const uint8_t jitscope_base64_digits[256];

/* -1 for what is no digit. */
static inline int jitscope_base64_digit(char character) {
    return jitscope_base64_digits[(uint8_t)character] - 1;
}

#endif
