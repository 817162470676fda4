#include "format/pgo/foreign.h"
#include "format/pgo/profdata.h"
#include "pgo/sample/faults.h"
#include "pgo/sample/readers.h"

static bool has_at(struct jitscope_reader file, size_t offset, const void *magic, size_t size) {
    return file.size >= offset + size && memcmp(file.data + offset, magic, size) == 0;
}

static bool is_instrumented(struct jitscope_reader file) {
    uint64_t magic = jitscope_reader_u64(&file);
    return magic == JITSCOPE_PROFDATA_MAGIC || magic == JITSCOPE_PROFRAW_MAGIC_64 ||
           magic == JITSCOPE_PROFRAW_MAGIC_32;
}

static int read_any(struct jitscope_sample_input *input, struct jitscope_reader file) {
    if (has_at(file, JITSCOPE_SAMPLE_PROFILE_MAGIC_OFFSET, JITSCOPE_SAMPLE_PROFILE_MAGIC,
               strlen(JITSCOPE_SAMPLE_PROFILE_MAGIC)))
        return jitscope_sample_read_binary(input, file);
    if (has_at(file, 0, JITSCOPE_GCOV_MAGIC, strlen(JITSCOPE_GCOV_MAGIC)) && memchr(file.data, 0, file.size))
        return jitscope_sample_read_gcov(input, file);
    if (is_instrumented(file))
        return jitscope_error_set(input->error, -ENOTSUP,
                                  JITSCOPE_SAMPLE_UNRECOGNIZED
                                  ": this is an instrumentation profile; leave out --sample");
    return jitscope_sample_read_text(input, file);
}

int jitscope_sample_read(struct jitscope_reader file, const struct jitscope_sample_reading *reading,
                         struct jitscope_error *error, struct jitscope_sample_profile *profile) {
    struct jitscope_sample_input input = {
        .profile = profile, .dropped_bits = reading->dropped_bits, .error = error};
    profile->traits.flow_sensitive = reading->flow_sensitive;
    int result = read_any(&input, file);
    jitscope_sample_input_flush(&input);
    if (result < 0)
        jitscope_sample_profile_free(profile);
    return result;
}
