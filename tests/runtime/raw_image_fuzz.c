#include <stdlib.h>

#include "format/pgo/profraw_move.h"
#include "format/pgo/site_values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever reads must go through the steps of a %m merge with itself, and read again once it is written. */
static void merge_with_itself(struct jitscope_raw_image *image) {
    struct jitscope_site_values site_values = {0};
    jitscope_raw_image_visit_sites(image, jitscope_site_values_add_raw, &site_values);
    struct jitscope_raw_move move;
    jitscope_raw_move_start(image, image, &move);
    for (size_t i = 0; i < site_values.count; i++) {
        struct jitscope_site_value *item = &site_values.items[i];
        item->value = jitscope_raw_move_value(&move, item->site, item->value);
    }
    struct jitscope_raw_walk walk = {.image = image};
    if (jitscope_raw_walk_skip_to(&walk, jitscope_raw_image_record_count(image)).size != image->values.size)
        abort();
    jitscope_site_values_settle(&site_values);
    struct jitscope_buffer written = {0};
    struct jitscope_byte_stream stream = jitscope_byte_stream_into(&written);
    image->spare = JITSCOPE_RAW_SPARE_BEFORE;
    jitscope_raw_image_write(image, site_values.items, site_values.count, &stream);
    struct jitscope_reader reader = jitscope_reader_over(written.data, written.size);
    struct jitscope_raw_image again;
    if (!jitscope_raw_image_read(&reader, &again) || !jitscope_raw_image_matches(image, &again) ||
        jitscope_raw_image_signature(image) != jitscope_raw_image_signature(&again))
        abort();
    jitscope_raw_image_add_counts(image, (uint8_t *)again.counters.data, (uint8_t *)again.bitmap.data);
    jitscope_buffer_free(&written);
    free(site_values.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_reader reader = jitscope_reader_over(data, size);
    for (struct jitscope_raw_image image; jitscope_raw_image_read(&reader, &image);)
        merge_with_itself(&image);
    return 0;
}
