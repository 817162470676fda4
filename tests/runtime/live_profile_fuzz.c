#include <stdlib.h>

#include "format/pgo/live_profile.h"
#include "format/pgo/profraw_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is converted must read back. */
static void read_each_profile(const struct jitscope_buffer *raw) {
    struct jitscope_reader reader = jitscope_reader_over(raw->data, raw->size);
    for (struct jitscope_raw_image image; jitscope_reader_left(&reader);)
        if (!jitscope_raw_image_read(&reader, &image))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_buffer raw = {0};
    struct jitscope_error error = {0};
    if (jitscope_live_convert(data, size, &error, &raw) == 0)
        read_each_profile(&raw);
    else if (!error.message[0])
        abort();
    jitscope_buffer_free(&raw);
    return 0;
}
