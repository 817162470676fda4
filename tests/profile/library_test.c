/* The contracts of jitscope/profile.h. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/support.h"

#define APPLY_HASH UINT64_C(170957022131388415)

static struct jitscope_profile_record record_of(const uint64_t *counters, size_t count) {
    return (struct jitscope_profile_record){sizeof(struct jitscope_profile_record), "f", 1, counters,
                                            .counter_count = count};
}

static const struct jitscope_profile_record *find_f(struct jitscope_profile *profile) {
    const struct jitscope_profile_record *record = NULL;
    assert_int_equal(jitscope_profile_find(profile, "f", 1, &record), 0);
    return record;
}

static void check_apply(const struct jitscope_profile_record *record) {
    assert_string_equal(record->name, "apply");
    assert_int_equal(record->counters[0], 100);
    const struct jitscope_profile_sites *calls = &record->kinds[JITSCOPE_PROFILE_CALL_TARGETS];
    assert_int_equal(calls->site_count, 1);
    assert_int_equal(calls->sites[0].value_count, 5);
    assert_int_equal(calls->sites[0].values[2].value, jitscope_profile_name_hash("negate"));
    assert_int_equal(calls->sites[0].values[2].count, 14);
}

static void find_tells_unknown_from_stale(void **state) {
    (void)state;
    struct jitscope_profile *profile = load_profile(CORPUS "llvm-22/ir.profraw", NULL);
    const struct jitscope_profile_record *record;
    const char *name;
    assert_int_equal(jitscope_profile_get_flags(profile), JITSCOPE_PROFILE_IR);
    assert_int_equal(jitscope_profile_find(profile, "apply", APPLY_HASH, &record), 0);
    check_apply(record);
    assert_int_equal(jitscope_profile_find(profile, "apply", 1, &record), -ESTALE);
    assert_int_equal(jitscope_profile_find(profile, "appl", APPLY_HASH, &record), -ENOENT);
    assert_int_equal(jitscope_profile_find_name(profile, jitscope_profile_name_hash("negate"), &name), 0);
    assert_string_equal(name, "negate");
    assert_int_equal(jitscope_profile_find_name(profile, 0, &name), -ENOENT);
    jitscope_profile_destroy(profile);
}

static void an_index_finds_the_same(void **state) {
    (void)state;
    struct jitscope_profile_index *index;
    struct jitscope_profile_record *record;
    assert_int_equal(jitscope_profile_index_open(CORPUS "llvm-22/ir.profraw", NULL, &index), -EBADMSG);
    assert_int_equal(jitscope_profile_index_open(CORPUS "none", NULL, &index), -ENOENT);
    assert_int_equal(jitscope_profile_index_open(CORPUS "llvm-23/ir.profdata", NULL, &index), 0);
    assert_int_equal(jitscope_profile_index_get_flags(index), JITSCOPE_PROFILE_IR);
    assert_int_equal(jitscope_profile_index_find(index, "apply", 1, &record), -ESTALE);
    assert_int_equal(jitscope_profile_index_find(index, "appl", APPLY_HASH, &record), -ENOENT);
    assert_int_equal(jitscope_profile_index_find(index, "apply", APPLY_HASH, &record), 0);
    jitscope_profile_index_close(index);
    check_apply(record);
    free(record);
}

static void an_index_reads_only_the_name_it_is_asked_for(void **state) {
    (void)state;
    struct bytes file = read_bytes(CORPUS "llvm-22/ir.profdata");
    uint8_t *name = memmem(file.data, file.size, "never_called", strlen("never_called"));
    memset(name + strlen("never_called"), UINT8_MAX, 2 * sizeof(uint64_t));
    char path[] = "damaged-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, file.data, file.size), file.size);
    struct jitscope_profile_index *index;
    struct jitscope_profile_record *record;
    assert_int_equal(jitscope_profile_index_open(path, NULL, &index), 0);
    assert_int_equal(jitscope_profile_index_find(index, "never_called", 1, &record), -EBADMSG);
    assert_int_equal(jitscope_profile_index_find(index, "apply", APPLY_HASH, &record), 0);
    free(record);
    jitscope_profile_index_close(index);
    free(file.data);
    close(fd);
    unlink(path);
}

static void counts_saturate_with_a_warning(void **state) {
    (void)state;
    struct messages messages = {0};
    struct jitscope_profile *profile = create_profile(&messages);
    const uint64_t counters[] = {UINT64_MAX / 2, 3};
    struct jitscope_profile_record record = record_of(counters, 2);
    assert_int_equal(jitscope_profile_add_record(profile, &record, 0, 2), 0);
    assert_int_equal(jitscope_profile_add_record(profile, &record, 0, 5), 0);
    assert_int_equal(find_f(profile)->counters[0], UINT64_MAX - 2);
    assert_int_equal(find_f(profile)->counters[1], 21);
    assert_non_null(strstr(messages.last, "Counter overflow"));
    jitscope_profile_destroy(profile);
}

static void pseudo_counts_survive_weights(void **state) {
    (void)state;
    struct jitscope_profile *profile = create_profile(NULL);
    const uint64_t warm = UINT64_MAX - 1, hot = UINT64_MAX, real = 7;
    const uint64_t *order[] = {&warm, &hot, &real}, expected[] = {warm, hot, 3 * real};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        struct jitscope_profile_record record = record_of(order[i], 1);
        assert_int_equal(jitscope_profile_add_record(profile, &record, JITSCOPE_PROFILE_IR, 3), 0);
        assert_int_equal(find_f(profile)->counters[0], expected[i]);
    }
    jitscope_profile_destroy(profile);
}

static void a_long_site_keeps_its_heaviest_values_and_its_total(void **state) {
    (void)state;
    enum { GIVEN = 1000, KEPT = 255 };
    struct jitscope_profile_value values[GIVEN];
    for (size_t i = 0; i < GIVEN; i++)
        values[i] = (struct jitscope_profile_value){i + 1, i + 1};
    const uint64_t counter = 1, unknown[] = {0, UINT64_MAX, 0};
    const struct jitscope_profile_site site = {values, GIVEN};
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        struct jitscope_profile *profile = create_profile(NULL);
        struct jitscope_profile_record record = record_of(&counter, 1);
        record.kinds[kind] = (struct jitscope_profile_sites){&site, 1};
        assert_int_equal(jitscope_profile_add_record(profile, &record, JITSCOPE_PROFILE_IR, 1), 0);
        const struct jitscope_profile_site *cut = find_f(profile)->kinds[kind].sites;
        assert_int_equal(cut->value_count, KEPT);
        assert_int_equal(cut->values[0].value, unknown[kind]);
        uint64_t total = cut->values[0].count;
        for (size_t i = 1; i < KEPT; total += cut->values[i++].count)
            assert_int_equal(cut->values[i].value, GIVEN + 1 - i);
        assert_int_equal(total, GIVEN * (GIVEN + 1) / 2);
        jitscope_profile_destroy(profile);
    }
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    struct messages messages = {0};
    struct jitscope_profile *profile = create_profile(&messages);
    const uint64_t counter = 1;
    struct jitscope_profile_record good = record_of(&counter, 1), empty = record_of(&counter, 0),
                                   unsized = good;
    unsized.struct_size = 0;
    assert_int_equal(jitscope_profile_add_record(profile, &good, 0, 0), -EINVAL);
    assert_int_equal(jitscope_profile_add_record(profile, &empty, 0, 1), -EINVAL);
    assert_int_equal(jitscope_profile_add_record(profile, &unsized, 0, 1), -EINVAL);
    assert_int_equal(jitscope_profile_add_record(profile, &good, 0, 1), 0);
    assert_int_equal(jitscope_profile_add_record(profile, &good, JITSCOPE_PROFILE_IR, 1), -EINVAL);
    assert_int_equal(messages.count, 4);
    assert_int_equal(find_f(profile)->counters[0], 1);
    struct jitscope_profile_write_options options = {.struct_size = sizeof options, .indexed_version = 15};
    assert_int_equal(jitscope_profile_write_fd(profile, &options, STDOUT_FILENO), -EINVAL);
    jitscope_profile_destroy(profile);
    jitscope_profile_destroy(NULL);
}

static void structs_of_later_releases_are_refused_only_if_they_ask_for_more(void **state) {
    (void)state;
    const uint64_t counter = 1;
    struct {
        struct jitscope_profile_options known;
        uint64_t later;
    } options = {{.struct_size = sizeof options}, 1};
    struct {
        struct jitscope_profile_record known;
        uint64_t later;
    } record = {record_of(&counter, 1), 1};
    struct {
        struct jitscope_profile_write_options known;
        uint64_t later;
    } writing = {{.struct_size = sizeof writing}, 1};
    record.known.struct_size = sizeof record;
    struct jitscope_profile *profile;
    struct jitscope_profile_index *index;
    assert_int_equal(jitscope_profile_index_open(CORPUS "llvm-22/ir.profdata", &options.known, &index),
                     -E2BIG);
    assert_int_equal(jitscope_profile_create(&options.known, &profile), -E2BIG);
    options.later = 0;
    assert_int_equal(jitscope_profile_create(&options.known, &profile), 0);
    assert_int_equal(jitscope_profile_add_record(profile, &record.known, 0, 1), -E2BIG);
    record.later = 0;
    assert_int_equal(jitscope_profile_add_record(profile, &record.known, UINT64_C(1) << 40, 1), -EINVAL);
    assert_int_equal(jitscope_profile_add_record(profile, &record.known, 0, 1), 0);
    assert_int_equal(jitscope_profile_write_file(profile, &writing.known, "/dev/null"), -E2BIG);
    jitscope_profile_destroy(profile);
}

static void a_descriptor_gets_the_same_bytes(void **state) {
    (void)state;
    struct jitscope_profile *profile = load_profile(CORPUS "llvm-22/ir.profraw", NULL);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(jitscope_profile_write_fd(profile, NULL, ends[1]), 0);
    struct bytes expected = write_profile(profile, 0, 0), piped = {malloc(expected.size + 1), 0};
    piped.size = read(ends[0], piped.data, expected.size + 1);
    assert_true(same_and_free(expected, piped));
    int full = open("/dev/full", O_WRONLY);
    assert_int_equal(jitscope_profile_write_fd(profile, NULL, full), -ENOSPC);
    close(full);
    close(ends[0]);
    close(ends[1]);
    jitscope_profile_destroy(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(find_tells_unknown_from_stale),
        cmocka_unit_test(an_index_finds_the_same),
        cmocka_unit_test(an_index_reads_only_the_name_it_is_asked_for),
        cmocka_unit_test(counts_saturate_with_a_warning),
        cmocka_unit_test(pseudo_counts_survive_weights),
        cmocka_unit_test(a_long_site_keeps_its_heaviest_values_and_its_total),
        cmocka_unit_test(bad_arguments_are_refused),
        cmocka_unit_test(structs_of_later_releases_are_refused_only_if_they_ask_for_more),
        cmocka_unit_test(a_descriptor_gets_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
