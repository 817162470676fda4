/* What a profile remembers of earlier files only saves time: a file gives the same result after files like it
 * as it does before them, whichever of its fields is changed. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "profile/support.h"

enum { NEWEST_LLVM = 23, LIKE_FILES = 2, SMALLEST_FIELD = 2 };

struct outcome {
    int result;
    struct bytes sum;
};

/* Files that cannot be mixed are refused in either order, but not the same one. Those give no sum. */
static struct outcome merge(struct bytes sound, struct bytes changed, int changed_position) {
    struct jitscope_profile *profile = create_profile(NULL);
    struct outcome outcome = {0};
    bool mixes = true;
    for (int i = 0; i <= LIKE_FILES; i++) {
        struct bytes file = i == changed_position ? changed : sound;
        int result = jitscope_profile_add_bytes(profile, file.data, file.size, "file", 1);
        mixes &= result != -EINVAL;
        outcome.result = result ? result : outcome.result;
    }
    if (mixes)
        outcome.sum = write_profile(profile, JITSCOPE_PROFILE_WRITE_VTABLE_NAMES, NEWEST_LLVM);
    jitscope_profile_destroy(profile);
    return outcome;
}

static void change_every_field(struct bytes sound) {
    struct bytes changed = {malloc(sound.size), sound.size};
    size_t refused = 0;
    for (size_t offset = 0; offset < sound.size; offset += SMALLEST_FIELD) {
        memcpy(changed.data, sound.data, sound.size);
        ((uint8_t *)changed.data)[offset] ^= 1 << offset / 8 % 2;
        struct outcome before = merge(sound, changed, 0), after = merge(sound, changed, LIKE_FILES);
        assert_int_equal(before.result, after.result);
        if (before.sum.data && !same_and_free(before.sum, after.sum))
            fail_msg("the sums differ when byte %zu is changed", offset);
        refused += before.result < 0;
    }
    assert_in_range(refused, 1, sound.size - 1);
    free(changed.data);
    free(sound.data);
}

static void raw_files(void **state) {
    (void)state;
    change_every_field(read_bytes(CORPUS "llvm-22/ir.profraw"));
    change_every_field(read_bytes(CORPUS "llvm-22/mcdc.profraw"));
    change_every_field(read_bytes(CORPUS "llvm-11/names-plain.profraw"));
}

static void indexed_files(void **state) {
    (void)state;
    change_every_field(read_bytes(CORPUS "llvm-22/ir+cs.profdata"));
    change_every_field(read_bytes(CORPUS "llvm-22/mcdc.profdata"));
    change_every_field(read_bytes(CORPUS "llvm-23/mcdc.profdata"));
}

static void a_refused_file_lends_no_name(void **state) {
    (void)state;
    struct bytes file = read_bytes(CORPUS "llvm-22/ir.profraw");
    struct jitscope_profile *profile = create_profile(NULL);
    const char *name;
    assert_int_equal(jitscope_profile_add_bytes(profile, file.data, file.size - 1, "cut", 1), -EBADMSG);
    assert_int_equal(jitscope_profile_find_name(profile, jitscope_profile_name_hash("main"), &name), -ENOENT);
    add_and_free(profile, file, 1);
    assert_int_equal(jitscope_profile_find_name(profile, jitscope_profile_name_hash("main"), &name), 0);
    jitscope_profile_destroy(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(raw_files), cmocka_unit_test(indexed_files),
                                       cmocka_unit_test(a_refused_file_lends_no_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
