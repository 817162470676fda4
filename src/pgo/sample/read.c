#include "format/pgo/foreign.h"
#include "format/pgo/profdata.h"
#include "pgo/sample/faults.h"
#include "pgo/sample/readers.h"
#include "pgo/sample/sections.h"

/* The name of a text profile's first function could start with the same letters. */
static bool is_gcov(struct jitscope_reader file) {
    size_t size = strlen(JITSCOPE_GCOV_MAGIC);
    return file.size >= size && memcmp(file.data, JITSCOPE_GCOV_MAGIC, size) == 0 &&
           memchr(file.data, 0, file.size);
}

static bool is_instrumented(struct jitscope_reader file) {
    uint64_t magic = jitscope_reader_u64(&file);
    return magic == JITSCOPE_PROFDATA_MAGIC || magic == JITSCOPE_PROFRAW_MAGIC_64 ||
           magic == JITSCOPE_PROFRAW_MAGIC_32;
}

static int read_any(struct jitscope_sample_input *input, struct jitscope_reader file) {
    if (jitscope_sample_is_binary(file))
        return jitscope_sample_read_binary(input, file);
    if (is_gcov(file))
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
