/* The public face of the writer, for callers that keep their own counters. It needs no libc. */
#include <errno.h>

#include "format/pgo/profraw_write.h"

int jitscope_rt_write_records(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                              unsigned llvm_release, jitscope_rt_write_fn *write, void *context) {
    uint64_t profile_flags, version_word;
    int result = jitscope_records_flags(flags, &profile_flags);
    if (result < 0)
        return result;
    for (size_t i = 0; i < count; i++)
        if (!jitscope_record_is_valid(&records[i], profile_flags))
            return -EINVAL;
    result = jitscope_records_version(records, count, profile_flags, llvm_release, &version_word);
    if (result < 0)
        return result;
    return jitscope_records_write(records, count, version_word, NULL, 0,
                                  &(struct jitscope_byte_stream){write, context, 0});
}
