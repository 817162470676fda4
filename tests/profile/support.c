#include "profile/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void note(void *context, enum jitscope_profile_severity severity, const char *message) {
    struct messages *messages = context;
    (void)severity;
    messages->count++;
    snprintf(messages->last, sizeof messages->last, "%s", message);
}

struct jitscope_profile *create_profile(struct messages *messages) {
    struct jitscope_profile_options options = {
        .struct_size = sizeof options, .log = note, .log_context = messages};
    struct jitscope_profile *profile = NULL;
    assert_int_equal(jitscope_profile_create(messages ? &options : NULL, &profile), 0);
    return profile;
}

struct jitscope_profile *load_profile(const char *path, struct messages *messages) {
    struct jitscope_profile *profile = create_profile(messages);
    if (jitscope_profile_add_file(profile, path, 1) < 0)
        fail_msg("cannot add %s", path);
    return profile;
}

struct bytes read_bytes(const char *path) {
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    struct bytes bytes = {malloc(status.st_size + 1), status.st_size};
    FILE *file = fopen(path, "rb");
    assert_int_equal(fread(bytes.data, 1, bytes.size, file), bytes.size);
    fclose(file);
    return bytes;
}

struct bytes write_profile(struct jitscope_profile *profile, unsigned flags, unsigned llvm_release) {
    struct jitscope_profile_write_options options = {
        .struct_size = sizeof options, .flags = flags, .llvm_release = llvm_release};
    struct bytes bytes = {0};
    assert_int_equal(jitscope_profile_write_memory(profile, &options, &bytes.data, &bytes.size), 0);
    return bytes;
}

void add_and_free(struct jitscope_profile *profile, struct bytes bytes, uint64_t weight) {
    assert_int_equal(jitscope_profile_add_bytes(profile, bytes.data, bytes.size, "bytes", weight), 0);
    free(bytes.data);
}

bool same_and_free(struct bytes a, struct bytes b) {
    bool same = a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
    free(a.data);
    free(b.data);
    return same;
}
