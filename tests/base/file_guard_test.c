#include "support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/file.h"
#include "format/file_guard.h"

#define GUARDED "guarded"
#define ALIAS "guarded-alias"

static int remove_files(void **state) {
    (void)state;
    unlink(GUARDED);
    unlink(ALIAS);
    return 0;
}

static void put(const char *path, const struct jitscope_readers *readers, const char *contents) {
    struct jitscope_output output;
    assert_int_equal(jitscope_output_open_for(path, readers, NULL, &output), 0);
    fputs(contents, output.stream);
    assert_int_equal(jitscope_output_commit(&output, NULL), 0);
}

static const struct jitscope_readers anyone;

static struct stat status_of(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    return status;
}

static void a_file_is_replaced_only_by_its_own_kind(void **state) {
    (void)state;
    static const struct {
        const char *contents;
        enum jitscope_file_kind kind;
    } files[] = {
        {"JITSCOPE\1", JITSCOPE_FILE_RECORDING},
        {"2ELIFREP", JITSCOPE_FILE_PERF_DATA},
        {"DTiJ", JITSCOPE_FILE_JITDUMP},
        {"\x81jschunk", JITSCOPE_FILE_RAW_PROFILE},
        {"\x81jslwdmp", JITSCOPE_FILE_LIGHTWEIGHT_DUMP},
        {"\x84\xe4\xd0\xb1\xf4\xc9\x94\xa8\x53", JITSCOPE_FILE_SAMPLE_PROFILE},
        {"\xff\xe5\xd0\xb1\xf4\xc9\x94\xa8\x53", JITSCOPE_FILE_SAMPLE_PROFILE},
        {"\177ELF", JITSCOPE_FILE_ELF},
        {"\xfflprofr\x81", JITSCOPE_FILE_RAW_PROFILE},
        {"\xfflprofi\x81", JITSCOPE_FILE_INDEXED_PROFILE},
        {"# IR level\r\n\r\n:IR\r\n", JITSCOPE_FILE_TEXT_PROFILE},
        {"main\n# Func Hash:\n7\n# Num Counters:\n1\n5", JITSCOPE_FILE_TEXT_PROFILE},
        {"Counters:\n  main:\n    Hash: 0x7\n", JITSCOPE_FILE_OTHER},
        {"1\n2\n3\n4\n", JITSCOPE_FILE_OTHER},
        {"", JITSCOPE_FILE_OTHER},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(files); i++) {
        put(GUARDED, &anyone, files[i].contents);
        assert_int_equal(jitscope_file_kind_of(GUARDED), files[i].kind);
        assert_int_equal(jitscope_output_check_kind(GUARDED, files[i].kind, NULL), 0);
        assert_int_equal(jitscope_output_check_kind(GUARDED, ~(unsigned)files[i].kind, NULL),
                         files[i].kind ? -EEXIST : 0);
    }
}

static void an_input_is_known_under_any_name(void **state) {
    (void)state;
    put(GUARDED, &anyone, "input");
    assert_int_equal(jitscope_output_check_input(ALIAS, GUARDED, NULL), 0);
    assert_int_equal(link(GUARDED, ALIAS), 0);
    assert_int_equal(jitscope_output_check_input(ALIAS, GUARDED, NULL), -EEXIST);
    unlink(ALIAS);
    assert_int_equal(symlink(GUARDED, ALIAS), 0);
    assert_int_equal(jitscope_output_check_input(ALIAS, GUARDED, NULL), -EEXIST);
    assert_int_equal(jitscope_output_check_input("/dev/null", "/dev/null", NULL), 0);
}

static mode_t mode_when_made_from(mode_t mode, gid_t group) {
    struct jitscope_readers readers = {0};
    jitscope_readers_narrow(&readers, &(struct stat){.st_mode = mode, .st_gid = group});
    put(GUARDED, &readers, "output");
    return status_of(GUARDED).st_mode & ACCESSPERMS;
}

static void an_output_is_no_more_readable_than_its_source_or_the_file_before_it(void **state) {
    (void)state;
    umask(022);
    assert_int_equal(mode_when_made_from(0666, 0), 0644);
    gid_t group = status_of(GUARDED).st_gid;
    assert_int_equal(mode_when_made_from(0640, group), 0640);
    assert_int_equal(mode_when_made_from(0640, group + 1), 0600);
    assert_int_equal(mode_when_made_from(0644, group), 0600);
    unlink(GUARDED);
    assert_int_equal(mode_when_made_from(0400, group), 0600);
}

static void a_log_behind_a_descriptor_is_appended_to(void **state) {
    (void)state;
    put(GUARDED, &anyone, "log");
    int fd = open(GUARDED, O_WRONLY | O_APPEND | O_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fd);
    put(path, &anyone, "more");
    close(fd);
    assert_int_equal(status_of(GUARDED).st_size, strlen("logmore"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_file_is_replaced_only_by_its_own_kind, remove_files),
        cmocka_unit_test_teardown(an_input_is_known_under_any_name, remove_files),
        cmocka_unit_test_teardown(an_output_is_no_more_readable_than_its_source_or_the_file_before_it,
                                  remove_files),
        cmocka_unit_test_teardown(a_log_behind_a_descriptor_is_appended_to, remove_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
