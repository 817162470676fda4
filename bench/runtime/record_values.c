/* usage: record_values DISTINCT THREADS
 * Prints the nanoseconds of CPU time that recording one call target takes. Build it with -fprofile-generate.
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NOT_INSTRUMENTED __attribute__((no_profile_instrument_function))

/* The sequence is too long for a branch predictor to learn. */
enum { SEQUENCE_LENGTH = 1 << 18, ROUNDS = 40, MAX_THREADS = 2, FUNCTION_SPACING = 48 };

extern char __start___llvm_prf_data[];
void __llvm_profile_instrument_target(uint64_t value, void *record, uint32_t index);

static uint8_t sequence[SEQUENCE_LENGTH];
static pthread_barrier_t start;

/* Never called. It is the only instrumented function, so the first record is its own, and has one site. */
void call(void (*target)(void)) {
    target();
}

NOT_INSTRUMENTED static double cpu_nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

NOT_INSTRUMENTED static void *record(void *nanoseconds) {
    pthread_barrier_wait(&start);
    double before = cpu_nanoseconds();
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < SEQUENCE_LENGTH; i++)
            __llvm_profile_instrument_target((uintptr_t)call + sequence[i] * FUNCTION_SPACING,
                                             __start___llvm_prf_data, 0);
    *(double *)nanoseconds = (cpu_nanoseconds() - before) / ROUNDS / SEQUENCE_LENGTH;
    return NULL;
}

NOT_INSTRUMENTED int main(int argc, char **argv) {
    int distinct = argc == 3 ? atoi(argv[1]) : 0, thread_count = argc == 3 ? atoi(argv[2]) : 0;
    if (distinct < 1 || distinct > UINT8_MAX || thread_count < 1 || thread_count > MAX_THREADS)
        return 2;
    for (int i = 0; i < SEQUENCE_LENGTH; i++)
        sequence[i] = random() % distinct;
    pthread_t threads[MAX_THREADS];
    double nanoseconds[MAX_THREADS], sum = 0;
    pthread_barrier_init(&start, NULL, thread_count);
    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, record, &nanoseconds[i]);
    for (int i = 0; i < thread_count; i++) {
        pthread_join(threads[i], NULL);
        sum += nanoseconds[i];
    }
    printf("%.3f\n", sum / thread_count);
    return 0;
}
