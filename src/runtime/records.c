/* The public face of the writer, for callers that keep their own counters. It needs no libc. */
#include <errno.h>

#include "format/profraw_write.h"

int jitscope_rt_write_records(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                              unsigned llvm_release, jitscope_rt_write_fn *write, void *context) {
    uint64_t profile_flags, version_word;
    int result = jitscope_records_flags(flags, &profile_flags);
    for (size_t i = 0; i < count && result == 0; i++)
        result = jitscope_record_is_valid(&records[i], profile_flags) ? 0 : -EINVAL;
    if (result == 0)
        result = jitscope_records_version(records, count, profile_flags, llvm_release, &version_word);
    return result < 0 ? result
                      : jitscope_records_write(records, count, version_word, NULL, 0,
                                               &(struct jitscope_stream){write, context, 0});
}
