#ifndef JITSCOPE_TESTS_PROFILE_ROUND_TRIP_H
#define JITSCOPE_TESTS_PROFILE_ROUND_TRIP_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Merges an input with itself. Aborts if a refusal left anything behind, or if what is written for it does
 * not read back as the same. */
void check_round_trip(const uint8_t *data, size_t size);

#endif
