#include "base/sized.h"

#include <errno.h>
#include <string.h>

enum { LARGEST_STRUCT = 4096 };

int jitscope_sized_copy(void *ours, size_t our_size, const void *theirs, struct jitscope_error *error) {
    if (!theirs)
        return jitscope_error_set(error, -EINVAL, "the pointer to it is NULL");
    size_t their_size = *(const size_t *)theirs;
    if (!their_size || their_size % sizeof their_size || their_size > LARGEST_STRUCT)
        return jitscope_error_set(error, -EINVAL, "its struct_size is %zu; set it to the struct's size",
                                  their_size);
    for (size_t i = our_size; i < their_size; i++)
        if (((const char *)theirs)[i])
            return jitscope_error_set(error, -E2BIG, "it uses a field that libjitscope %s does not have",
                                      JITSCOPE_VERSION_TEXT);
    if (their_size < our_size)
        memset(ours, 0, our_size);
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    memcpy(ours, &our_size, sizeof our_size);
    return 0;
}

int jitscope_sized_copy_options(void *ours, size_t our_size, const void *theirs,
                                struct jitscope_error *error) {
    memset(ours, 0, our_size);
    int result = theirs ? jitscope_sized_copy(ours, our_size, theirs, error) : 0;
    return result < 0 ? jitscope_error_prefix(error, result, "the options struct") : 0;
}
