#include <stdlib.h>

#include "format/pgo/live_profile.h"
#include "format/pgo/profraw_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is converted must read back, and go through the steps of a %m merge with itself. */
static void merge_each_profile(const struct jitscope_buffer *raw) {
    struct jitscope_reader reader = jitscope_reader_over(raw->data, raw->size);
    while (jitscope_reader_left(&reader)) {
        struct jitscope_raw_image image;
        struct jitscope_site_values site_values = {0};
        if (jitscope_raw_image_read(&reader, &site_values, NULL, &image) < 0 ||
            !jitscope_raw_image_matches(&image, &image))
            abort();
        jitscope_raw_image_move_addresses(&image, &image, &site_values);
        jitscope_raw_image_add_counts(&image, (uint8_t *)image.counters.data, (uint8_t *)image.bitmap.data);
        free(site_values.items);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_buffer raw = {0};
    struct jitscope_error error = {0};
    if (jitscope_live_convert(data, size, &error, &raw) == 0)
        merge_each_profile(&raw);
    else if (!error.message[0])
        abort();
    jitscope_buffer_free(&raw);
    return 0;
}
