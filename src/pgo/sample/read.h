/* Reading a sample profile: text, LLVM's two binary formats, or the gcov format of AutoFDO for GCC 4. */
#ifndef JITSCOPE_PGO_SAMPLE_READ_H
#define JITSCOPE_PGO_SAMPLE_READ_H

#include "base/error.h"
#include "base/reader.h"
#include "pgo/sample/profile.h"

/* Zeroed, it reads a file as it is. */
struct jitscope_sample_reading {
    bool flow_sensitive;   /* only the extended format says so itself */
    uint32_t dropped_bits; /* of flow-sensitive discriminators */
};

/* Fills in an empty profile. A file with nothing in it is one with no functions. Fails with -EBADMSG, or with
 * -ENOTSUP for another kind of file, and leaves the profile empty. The message does not name the file. */
int jitscope_sample_read(struct jitscope_reader file, const struct jitscope_sample_reading *reading,
                         struct jitscope_error *error, struct jitscope_sample_profile *profile);

#endif
