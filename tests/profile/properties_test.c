/* Round trips, and the independence of a merge from order, threads and sharding, on random profiles. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/support.h"

enum { ROUNDS = 8, INPUTS = 9, FUNCTIONS = 70, SITES = 2, MOST_VALUES = 90, THREADS = 4, NEWEST_LLVM = 23 };
enum { FEW_VALUES = 100, MANY_VALUES = 2000 };

struct recipe {
    uint64_t seed;
    size_t distinct_values; /* few enough, and no site is ever cut */
    bool mismatches;
};

struct batch {
    struct bytes inputs[2 * INPUTS];
    size_t count;
    struct jitscope_profile *profile;
    atomic_size_t next;
    atomic_int failures;
};

static void name_function(char name[static 32], uint64_t number) {
    snprintf(name, 32, "_ZN4some9namespace%u", (unsigned)number);
}

static void fill_site(struct recipe *recipe, unsigned kind, struct jitscope_profile_value *values,
                      size_t count) {
    char name[32];
    for (size_t i = 0; i < count; i++) {
        uint64_t pick = test_random(&recipe->seed) % recipe->distinct_values;
        name_function(name, pick % FUNCTIONS);
        bool named = kind != JITSCOPE_PROFILE_MEMOP_SIZES && pick && recipe->distinct_values == FEW_VALUES;
        values[i] = (struct jitscope_profile_value){named ? jitscope_profile_name_hash(name) : pick,
                                                    test_random(&recipe->seed) % 5};
    }
}

static void add_random_record(struct jitscope_profile *profile, struct recipe *recipe, size_t number) {
    struct jitscope_profile_value values[JITSCOPE_PROFILE_VALUE_KINDS][SITES][MOST_VALUES];
    struct jitscope_profile_site sites[JITSCOPE_PROFILE_VALUE_KINDS][SITES];
    uint64_t counters[4];
    char name[32];
    name_function(name, number);
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        counters[i] = test_random(&recipe->seed) % 3 ? 0 : test_random(&recipe->seed) >> (1 + number % 63);
    uint8_t bitmap[] = {test_random(&recipe->seed), test_random(&recipe->seed)};
    bool odd = recipe->mismatches && test_random(&recipe->seed) % 3 == 0;
    struct jitscope_profile_record record = {sizeof record,
                                             name,
                                             recipe->mismatches ? test_random(&recipe->seed) % 2 : 0,
                                             counters,
                                             1 + number % 3 + (odd && number % 2),
                                             bitmap,
                                             .bitmap_size = number % 3};
    for (unsigned kind = 0; number % 8 == 0 && kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        record.kinds[kind] = (struct jitscope_profile_sites){sites[kind], SITES - odd};
        for (size_t i = 0; i < SITES; i++) {
            sites[kind][i] =
                (struct jitscope_profile_site){values[kind][i], test_random(&recipe->seed) % MOST_VALUES};
            fill_site(recipe, kind, values[kind][i], sites[kind][i].value_count);
        }
    }
    assert_int_equal(jitscope_profile_add_record(profile, &record, JITSCOPE_PROFILE_IR, 1), 0);
}

static struct bytes finish(struct jitscope_profile *profile, unsigned flags) {
    struct bytes bytes = write_profile(profile, flags, NEWEST_LLVM);
    jitscope_profile_destroy(profile);
    return bytes;
}

static struct bytes random_input(struct recipe *recipe, unsigned flags) {
    struct jitscope_profile *profile = create_profile(NULL);
    for (size_t number = 0; number < FUNCTIONS; number++)
        add_random_record(profile, recipe, number);
    return finish(profile, flags);
}

/* Random indexed files, and raw ones of several versions that share their layouts. */
static void make_batch(struct batch *batch, struct recipe recipe) {
    static const char *const raw[] = {CORPUS "llvm-22/ir.profraw",         CORPUS "llvm-22/ir-run2.profraw",
                                      CORPUS "llvm-19/temporal.profraw",   CORPUS "llvm-23/shared.profraw",
                                      CORPUS "llvm-22/vtable-m32.profraw", CORPUS "llvm-22/temporal.profraw"};
    for (size_t i = 0; i < INPUTS; i++) {
        batch->inputs[batch->count++] = random_input(&recipe, 0);
        batch->inputs[batch->count++] = read_bytes(raw[test_random(&recipe.seed) % COUNT_OF(raw)]);
    }
}

static void free_batch(struct batch *batch) {
    for (size_t i = 0; i < batch->count; i++)
        free(batch->inputs[i].data);
}

static void *add_inputs(void *context) {
    struct batch *batch = context;
    for (size_t i; (i = batch->next++) < batch->count;) {
        struct bytes input = batch->inputs[i];
        batch->failures += jitscope_profile_add_bytes(batch->profile, input.data, input.size, "input",
                                                      1 + input.size % 5) < 0;
    }
    return NULL;
}

static struct bytes merge(struct batch *batch, size_t first, size_t end, size_t thread_count) {
    struct batch part = {.count = end - first, .profile = create_profile(NULL)};
    for (size_t i = first; i < end; i++)
        part.inputs[i - first] = batch->inputs[i];
    pthread_t threads[THREADS];
    for (size_t i = 0; i < thread_count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, add_inputs, &part), 0);
    for (size_t i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(part.failures, 0);
    return finish(part.profile, 0);
}

static void shuffle(struct batch *batch, uint64_t seed) {
    for (size_t i = batch->count - 1; i > 0; i--) {
        size_t other = test_random(&seed) % (i + 1);
        struct bytes input = batch->inputs[i];
        batch->inputs[i] = batch->inputs[other];
        batch->inputs[other] = input;
    }
}

static void order_and_threads_change_no_byte(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        struct batch batch = {0};
        make_batch(&batch, (struct recipe){round, MANY_VALUES, .mismatches = true});
        struct bytes in_order = merge(&batch, 0, batch.count, 1);
        shuffle(&batch, round);
        assert_true(same_and_free(in_order, merge(&batch, 0, batch.count, 1 + round % THREADS)));
        free_batch(&batch);
    }
}

static void shards_merge_to_the_same_bytes(void **state) {
    (void)state;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        struct batch batch = {0};
        make_batch(&batch, (struct recipe){round, FEW_VALUES, .mismatches = false});
        struct jitscope_profile *fleet = create_profile(NULL);
        size_t split = 1 + round % (batch.count - 1);
        add_and_free(fleet, merge(&batch, split, batch.count, 1), 1);
        add_and_free(fleet, merge(&batch, 0, split, 1), 1);
        assert_true(same_and_free(finish(fleet, 0), merge(&batch, 0, batch.count, 1)));
        free_batch(&batch);
    }
}

/* Files of one program follow each other's order of records, which one that strays late must not spoil. */
static void a_run_of_like_files_may_be_interrupted(void **state) {
    (void)state;
    static const char *const orders[] = {"aaaabbbaaa", "abababaaaa", "aaabaaaabb"};
    struct bytes results[COUNT_OF(orders)];
    for (size_t order = 0; order < COUNT_OF(orders); order++) {
        struct messages messages = {0};
        struct jitscope_profile *sum = create_profile(&messages);
        size_t seen[2] = {0};
        for (const char *letter = orders[order]; *letter; letter++) {
            bool strays = *letter == 'b';

            struct jitscope_profile *input = create_profile(NULL);
            struct recipe recipe = {++seen[strays], FEW_VALUES, .mismatches = false};
            for (size_t number = FUNCTIONS / 4; number < FUNCTIONS - 8; number++)
                add_random_record(input, &recipe, number);
            const uint64_t counters[] = {1, 1};
            struct jitscope_profile_record odd = {sizeof odd, "odd", 0, counters,
                                                  .counter_count = 1 + strays};
            assert_int_equal(jitscope_profile_add_record(input, &odd, JITSCOPE_PROFILE_IR, 1), 0);
            add_and_free(sum, finish(input, 0), 1);
        }
        const struct jitscope_profile_record *odd;
        assert_int_equal(jitscope_profile_find(sum, "odd", 0, &odd), 0);
        assert_int_equal(odd->counters[0], 7);
        assert_non_null(
            strstr(messages.last, "1 counters in bytes and 6 more; 2 counters in bytes and 2 more"));
        results[order] = finish(sum, 0);
        assert_int_equal(results[order].size, results[0].size);
        assert_memory_equal(results[order].data, results[0].data, results[0].size);
    }
    for (size_t order = 0; order < COUNT_OF(orders); order++)
        free(results[order].data);
}

static void every_format_reads_back(void **state) {
    (void)state;
    for (unsigned release = 9; release <= NEWEST_LLVM; release++) {
        struct recipe recipe = {release, FEW_VALUES, .mismatches = false}, same_recipe = recipe;
        struct jitscope_profile *from_text = create_profile(NULL), *again = create_profile(NULL);
        add_and_free(from_text, random_input(&recipe, JITSCOPE_PROFILE_WRITE_TEXT), 1);
        add_and_free(again, write_profile(from_text, 0, release), 1);
        assert_true(same_and_free(write_profile(again, 0, release), write_profile(from_text, 0, release)));
        assert_true(same_and_free(finish(from_text, 0), random_input(&same_recipe, 0)));
        jitscope_profile_destroy(again);
    }
}

static void a_weight_is_that_many_copies(void **state) {
    (void)state;
    struct batch batch = {0};
    make_batch(&batch, (struct recipe){1, MANY_VALUES, .mismatches = false});
    struct jitscope_profile *weighted = create_profile(NULL), *repeated = create_profile(NULL);
    for (size_t i = 0; i < batch.count; i += 2) {
        struct bytes input = batch.inputs[i];
        for (int copy = 0; copy < 2; copy++)
            assert_int_equal(jitscope_profile_add_bytes(weighted, input.data, input.size, "input", 1 + copy),
                             0);
        for (int copy = 0; copy < 3; copy++)
            assert_int_equal(jitscope_profile_add_bytes(repeated, input.data, input.size, "input", 1), 0);
    }
    assert_true(same_and_free(finish(weighted, 0), finish(repeated, 0)));
    free_batch(&batch);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_and_threads_change_no_byte),
        cmocka_unit_test(shards_merge_to_the_same_bytes),
        cmocka_unit_test(a_run_of_like_files_may_be_interrupted),
        cmocka_unit_test(every_format_reads_back),
        cmocka_unit_test(a_weight_is_that_many_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
