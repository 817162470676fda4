#include "sample/exercise.h"

#include "pgo/sample/likeness.h"
#include "pgo/sample/merge.h"
#include "pgo/sample/read.h"
#include "pgo/sample/rename.h"
#include "pgo/sample/reshape.h"
#include "pgo/sample/write.h"

static void require(bool condition) {
    if (!condition)
        abort();
}

static bool read_into(struct jitscope_sample_profile *profile, const void *data, size_t size) {
    struct jitscope_error error;
    return jitscope_sample_read(jitscope_reader_over(data, size), &(struct jitscope_sample_reading){0},
                                &error, profile) == 0;
}

/* Uses up the profile. */
static struct jitscope_buffer encode(struct jitscope_sample_profile *profile, bool hash_names) {
    struct jitscope_buffer text = {0}, bytes = {0};
    struct jitscope_sample_arrangement arrangement = jitscope_sample_arrange(profile);
    jitscope_sample_write_text(&arrangement, true, NULL, &text);
    const struct jitscope_sample_binary_options options = {
        .extended = true, .hash_names = hash_names, .vtables = true};
    jitscope_sample_write_binary(&arrangement, &options, &bytes);
    jitscope_sample_arrangement_free(&arrangement);
    jitscope_sample_profile_free(profile);
    jitscope_buffer_free(&text);
    return bytes;
}

/* The first writing drops the attributes of a profile that has no use for them. */
static void check_round_trip(struct jitscope_sample_profile *profile) {
    struct jitscope_buffer rounds[3] = {encode(profile, false)};
    for (size_t i = 1; i < JITSCOPE_COUNT_OF(rounds); i++) {
        require(read_into(profile, rounds[i - 1].data, rounds[i - 1].size));
        rounds[i] = encode(profile, false);
    }
    require(rounds[1].size == rounds[2].size && memcmp(rounds[1].data, rounds[2].data, rounds[1].size) == 0);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(rounds); i++)
        jitscope_buffer_free(&rounds[i]);
}

static void check_operations(struct jitscope_sample_names *names, const uint8_t *data, size_t size) {
    struct jitscope_sample_profile sum = {.names = names}, other = sum;
    require(read_into(&sum, data, size) && read_into(&other, data, size));
    struct jitscope_buffer hashed = encode(&other, true);
    require(read_into(&other, hashed.data, hashed.size));
    jitscope_buffer_free(&hashed);
    jitscope_sample_agree_on_names(&sum, &other);
    struct jitscope_sample_comparison comparison = jitscope_sample_compare(&sum, &other);
    require(comparison.functions.both == sum.root.inlinee_count);
    free(comparison.details.items);
    jitscope_sample_function_scale(&other.root, 3);
    jitscope_sample_profile_add(&sum, &other);
    if (sum.traits.has_contexts) {
        jitscope_sample_trim(&sum, &(struct jitscope_sample_trimming){100, true, 2, size % 2});
        jitscope_sample_nest(&sum, size % 3 == 0);
    }
    jitscope_sample_flatten(&sum);
    check_round_trip(&sum);
}

void exercise_sample_profile(const uint8_t *data, size_t size) {
    struct jitscope_sample_names names = {0};
    struct jitscope_sample_profile profile = {.names = &names};
    if (read_into(&profile, data, size)) {
        check_round_trip(&profile);
        check_operations(&names, data, size);
    }
    require(!profile.root.inlinee_count && !profile.symbols.list.count);
    jitscope_sample_names_free(&names);
}
