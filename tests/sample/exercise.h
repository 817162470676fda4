#ifndef JITSCOPE_TESTS_SAMPLE_EXERCISE_H
#define JITSCOPE_TESTS_SAMPLE_EXERCISE_H

#include <stddef.h>
#include <stdint.h>

/* Reads the bytes as a sample profile. If they are one, puts it through every operation, and aborts unless it
 * comes back whole from the extended format. */
void exercise_sample_profile(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
