#include "runtime/file_stream.h"

#include "base/file.h"
#include "runtime/kernel.h"

static int write_to_file(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size ? 0 : errno ? -errno : -EIO;
}

struct jitscope_stream jitscope_stream_to_file(FILE *file) {
    return (struct jitscope_stream){.write = write_to_file, .context = file};
}

int jitscope_file_replace(const char *path, jitscope_contents_fn *contents, void *context) {
    struct jitscope_output output;
    int result = jitscope_output_open(path, NULL, &output);
    if (result < 0)
        return result;
    struct jitscope_shield shield;
    jitscope_shield_raise(&shield, false);
    struct jitscope_stream stream = jitscope_stream_to_file(output.stream);
    result = contents(context, &stream);
    if (result < 0)
        jitscope_output_abandon(&output);
    else
        result = jitscope_output_commit(&output, NULL);
    jitscope_shield_lower(&shield);
    return result;
}
