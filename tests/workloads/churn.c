/* A JIT that stresses profilers and knows the truth.
 *
 *   churn many N [MS]       N functions at N addresses, run for MS in all (default 1000).
 *                           hot_a, hot_b and hot_c get 25, 15 and 10%; the rest share 50%.
 *   churn reuse N [MS]      N rounds of alpha, beta and gamma at one address, with 50, 30 and 20%.
 *   churn kill N [MS]       like many; then writes half a record and half a line, and is killed.
 *   churn killclean N [MS]  the same, but between two records.
 *
 * CHURN_OUT is dump, map, both (the default) or none. Prints "TRUTH name percent" for its time in JIT code,
 * and "EXIT seconds", on CLOCK_MONOTONIC.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "toy_jit.h"

enum { HOT_COUNT = 3, CALIBRATION_ITERATIONS = 1000000, CALIBRATIONS = 3 };

static const double shares[HOT_COUNT] = {0.5, 0.3, 0.2};
static const char *const reused_names[HOT_COUNT + 1] = {"alpha", "beta", "gamma", NULL};
static const char *const hot_names[HOT_COUNT + 1] = {"hot_a", "hot_b", "hot_c", "fn_*"};

static struct toy_jit jit;
static uint64_t spent[HOT_COUNT + 1];

static uint64_t compile_and_run(uint8_t *code, const char *name, double iterations) {
    toy_generate(code);
    toy_announce(&jit, code, name);
    return toy_run(code, (uint64_t)iterations);
}

static void reuse_one_address(uint8_t *code, long rounds, double iterations) {
    for (long round = 0; round < rounds; round++)
        for (int i = 0; i < HOT_COUNT; i++)
            spent[i] += compile_and_run(code, reused_names[i], iterations * shares[i] / (double)rounds);
}

static void fill_many_addresses(uint8_t *memory, long count, double iterations) {
    for (long i = 0; i < HOT_COUNT; i++)
        spent[i] = compile_and_run(memory + i * TOY_STRIDE, hot_names[i], iterations * shares[i] / 2);
    for (long i = HOT_COUNT; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "fn_%ld", i);
        spent[HOT_COUNT] +=
            compile_and_run(memory + i * TOY_STRIDE, name, iterations / 2 / (double)(count - HOT_COUNT));
    }
}

/* Runs a few milliseconds of code that is never announced. */
static double iterations_for(uint8_t *code, double milliseconds) {
    toy_generate(code);
    uint64_t fastest = UINT64_MAX;
    for (int i = 0; i < CALIBRATIONS; i++) {
        uint64_t time = toy_run(code, CALIBRATION_ITERATIONS);
        fastest = time < fastest ? time : fastest;
    }
    return milliseconds * 1e6 * CALIBRATION_ITERATIONS / (double)fastest;
}

static void print_truth(const char *const *names) {
    uint64_t total = 0;
    for (int i = 0; i <= HOT_COUNT; i++)
        total += spent[i];
    for (int i = 0; i <= HOT_COUNT && names[i]; i++)
        printf("TRUTH %s %.2f\n", names[i], 100.0 * (double)spent[i] / (double)total);
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    printf("EXIT %lld.%09ld\n", (long long)time.tv_sec, time.tv_nsec);
    fflush(stdout);
}

int main(int argc, char **argv) {
    long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    bool reuse = count > 0 && strcmp(argv[1], "reuse") == 0;
    if (!reuse && count <= HOT_COUNT) {
        fputs("usage: churn many|reuse|kill|killclean N [MS]\n", stderr);
        return 2;
    }
    uint8_t *memory = toy_allocate(NULL, reuse ? 1 : (size_t)count + 1);
    const char *output = getenv("CHURN_OUT");
    bool both = !output || strcmp(output, "both") == 0;
    if (both || strcmp(output, "dump") == 0)
        toy_open_dump(&jit, ".", 0);
    if (both || strcmp(output, "map") == 0)
        toy_open_map(&jit);

    double iterations = iterations_for(memory, argc > 3 ? strtod(argv[3], NULL) : 1000);
    if (reuse)
        reuse_one_address(memory, count, iterations);
    else
        fill_many_addresses(memory, count, iterations);
    print_truth(reuse ? reused_names : hot_names);

    if (strncmp(argv[1], "kill", strlen("kill")) == 0) {
        jit.tears_record = strcmp(argv[1], "kill") == 0;
        toy_announce(&jit, memory + count * TOY_STRIDE, "last");
        raise(SIGKILL);
    }
    return 0;
}
