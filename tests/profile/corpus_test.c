/* Profiles from the real toolchains of LLVM 9 to 23, against what each release's own tool made of them. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/support.h"

enum {
    TEXT = JITSCOPE_PROFILE_WRITE_TEXT,
    FEWEST_CASES = 140,
    FIRST_WITH_SORTED_NAMES = 13,

    FIRST_TO_FLAG_BYTES = 18
};

struct sample {
    const char *path;
    unsigned release;
    char name[NAME_MAX];
};

static const char *sibling(const struct sample *sample, const char *name, const char *extension) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, CORPUS "llvm-%u/%s.%s", sample->release, name, extension);
    return path;
}

static void for_each(const char *pattern, size_t fewest, void (*check)(const struct sample *)) {
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    assert_true(found.gl_pathc >= fewest);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct sample sample = {.path = found.gl_pathv[i]};
        char *end;
        sample.release = strtoul(sample.path + strlen(CORPUS "llvm-"), &end, 10);
        snprintf(sample.name, sizeof sample.name, "%.*s", (int)(strrchr(end, '.') - end - 1), end + 1);
        check(&sample);
    }
    globfree(&found);
}

static struct bytes text_of(const char *path) {
    struct jitscope_profile *profile = load_profile(path, NULL);
    struct bytes text = write_profile(profile, TEXT, 0);
    jitscope_profile_destroy(profile);
    return text;
}

/* Compares a profile with the indexed file of that name, byte for byte where LLVM's bytes are its to match.
 */
static void expect_indexed(struct jitscope_profile *profile, const struct sample *sample, const char *name,
                           unsigned flags) {
    /* Old releases write names in no fixed order, and all do so with the records of one name. LLVM also
     * compresses the names of vtables. */
    bool unordered = sample->release < FIRST_WITH_SORTED_NAMES || strstr(name, "+cs");
    bool comparable = !unordered && (!strstr(name, "vtable") || strstr(name, "no-symbols"));
    const char *path = sibling(sample, name, "profdata");
    bool same = comparable ? same_and_free(write_profile(profile, flags, sample->release), read_bytes(path))
                           : same_and_free(write_profile(profile, flags | TEXT, 0), text_of(path));
    if (!same)
        fail_msg("%s does not give %s", sample->path, path);
    jitscope_profile_destroy(profile);
}

static void expect_text(const struct sample *sample) {
    bool lacks_flag =
        sample->release < FIRST_TO_FLAG_BYTES && strstr(sample->name, "-cov") && !strstr(sample->name, "fe-");
    struct bytes ours = text_of(sample->path), theirs = read_bytes(sibling(sample, sample->name, "proftext"));
    static const char flag[] = "# Instrument block coverage\n:single_byte_coverage\n";
    char *line = lacks_flag ? memmem(ours.data, ours.size, flag, strlen(flag)) : NULL;
    if (line) {
        ours.size -= strlen(flag);
        memmove(line, line + strlen(flag), (char *)ours.data + ours.size - line);
    }
    if (!same_and_free(ours, theirs))
        fail_msg("%s gives another text", sample->path);
}

static void check_raw(const struct sample *sample) {
    if (strcmp(sample->name, "shared") == 0 || strstr(sample->name, "unreadable"))
        return; /* LLVM is not the truth for these, which have tests of their own */
    struct messages messages = {0};
    expect_indexed(load_profile(sample->path, &messages), sample, sample->name, 0);
    if (messages.count)
        fail_msg("%s: %s", sample->path, messages.last);
    expect_text(sample);
}

static void raw_files_give_llvms_bytes(void **state) {
    (void)state;
    for_each(CORPUS "*/*.profraw", FEWEST_CASES, check_raw);
}

static void check_indexed(const struct sample *sample) {
    if (strstr(sample->name, "prev-version"))
        return;
    expect_indexed(load_profile(sample->path, NULL), sample, sample->name, 0);
    if (!strchr(sample->name, '.'))
        expect_text(sample);
}

static void indexed_files_read_back(void **state) {
    (void)state;
    for_each(CORPUS "*/*.profdata", FEWEST_CASES, check_indexed);
}

static void text_files_read_back(void **state) {
    (void)state;
    for_each(CORPUS "*/*.proftext", FEWEST_CASES, expect_text);
}

static void check_merges(const struct sample *sample) {
    struct jitscope_profile *profile = load_profile(sample->path, NULL);
    assert_int_equal(jitscope_profile_add_file(profile, sibling(sample, "ir-run2", "profraw"), 1), 0);
    expect_indexed(profile, sample, "ir+ir-run2", 0);
    profile = load_profile(sibling(sample, "ir", "profdata"), NULL);
    assert_int_equal(jitscope_profile_add_file(profile, sibling(sample, "cs", "profraw"), 1), 0);
    expect_indexed(profile, sample, "ir+cs", 0);
    expect_indexed(load_profile(sample->path, NULL), sample, "ir.sparse", JITSCOPE_PROFILE_WRITE_SPARSE);
}

static void merges_give_llvms_bytes(void **state) {
    (void)state;
    for_each(CORPUS "*/ir.profraw", 1, check_merges);
    const struct sample vtable = {CORPUS "llvm-22/vtable.profraw", 22, ""};
    expect_indexed(load_profile(vtable.path, NULL), &vtable, "vtable.no-symbols", 0);
}

static uint64_t calls_to(struct jitscope_profile *profile, uint64_t target) {
    const struct jitscope_profile_record *const *records;
    size_t count;
    uint64_t calls = 0;
    assert_int_equal(jitscope_profile_list(profile, &records, &count), 0);
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_profile_sites *sites = &records[i]->kinds[JITSCOPE_PROFILE_CALL_TARGETS];
        for (size_t site = 0; site < sites->site_count; site++)
            for (size_t j = 0; j < sites->sites[site].value_count; j++)
                calls +=
                    sites->sites[site].values[j].value == target ? sites->sites[site].values[j].count : 0;
    }
    return calls;
}

static void check_shared(const struct sample *sample) {
    struct jitscope_profile *profile = load_profile(sample->path, NULL);
    assert_int_equal(calls_to(profile, 0), 0);
    assert_int_equal(calls_to(profile, jitscope_profile_name_hash("lib_step")), 20);
    const char *callback = sample->release >= 18 ? "uselib.c;bump" : "uselib.c:bump";
    assert_int_equal(calls_to(profile, jitscope_profile_name_hash(callback)), 30);
    jitscope_profile_destroy(profile);
}

static void calls_between_modules_are_named(void **state) {
    (void)state;
    for_each(CORPUS "*/shared.profraw", 1, check_shared);
}

static void check_default_version(const struct sample *sample) {
    if (strstr(sample->name, "unreadable"))
        return;
    struct messages messages = {0};
    struct jitscope_profile *profile = load_profile(sample->path, &messages);
    struct bytes ours = write_profile(profile, 0, 0),
                 theirs = read_bytes(sibling(sample, sample->name, "profdata"));
    const size_t version_offset = 8;
    if (((uint8_t *)ours.data)[version_offset] > ((uint8_t *)theirs.data)[version_offset])
        fail_msg("the compiler of %s cannot read the default version", sample->path);
    if (messages.count && !strstr(messages.last, "cannot tell"))
        fail_msg("%s: %s", sample->path, messages.last);
    same_and_free(ours, theirs);
    jitscope_profile_destroy(profile);
}

static void the_default_version_suits_the_compiler(void **state) {
    (void)state;
    for_each(CORPUS "*/*.profraw", FEWEST_CASES, check_default_version);
}

static void check_truncations(const struct sample *sample) {
    struct bytes whole = read_bytes(sample->path);
    struct jitscope_profile *profile = create_profile(NULL);
    for (size_t size = 1; size < whole.size; size += 2) {
        void *copy = memcpy(malloc(size), whole.data, size);
        assert_int_equal(jitscope_profile_add_bytes(profile, copy, size, "cut", 1), -EBADMSG);
        free(copy);
    }
    assert_true(same_and_free(write_profile(profile, TEXT, 0), (struct bytes){0}));
    jitscope_profile_destroy(profile);
    free(whole.data);
}

static void a_file_cut_anywhere_adds_nothing(void **state) {
    (void)state;
    for_each(CORPUS "llvm-22/vtable.profraw", 1, check_truncations);
    for_each(CORPUS "llvm-23/temporal.profdata", 1, check_truncations);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(raw_files_give_llvms_bytes),
        cmocka_unit_test(indexed_files_read_back),
        cmocka_unit_test(text_files_read_back),
        cmocka_unit_test(merges_give_llvms_bytes),
        cmocka_unit_test(calls_between_modules_are_named),
        cmocka_unit_test(the_default_version_suits_the_compiler),
        cmocka_unit_test(a_file_cut_anywhere_adds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
