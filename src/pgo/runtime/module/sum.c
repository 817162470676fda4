#include "pgo/runtime/module/sum.h"

#include <errno.h>
#include <stdlib.h>

#include "format/pgo/live_profile.h"
#include "format/pgo/profraw_move.h"
#include "pgo/runtime/kernel.h"

void jitscope_sum_start(const struct jitscope_raw_image *image, const struct jitscope_cell_store *store,
                        struct jitscope_sum *sum_out) {
    *sum_out = (struct jitscope_sum){.image = *image};
    for (const struct jitscope_cell_chunk *chunk = JITSCOPE_LOAD(store->newest); chunk;
         chunk = chunk->previous)
        jitscope_live_read_module_values(chunk, image, (uintptr_t)image->records.data, NULL,
                                         &sum_out->site_values);
}

enum { WORTH_POPULATING = 32 * 1024 };

/* Gives the sum counters of its own, which are yet to be filled in. */
static int make_copy(struct jitscope_sum *sum) {
    struct jitscope_raw_image *image = &sum->image;
    size_t size = image->counters.size + image->bitmap.size;
    if (!(sum->copy = malloc(size + 1)))
        return -ENOMEM;
    if (size >= WORTH_POPULATING)
        jitscope_kernel_populate(sum->copy, size);
    image->counters.data = sum->copy;
    image->bitmap.data = sum->copy + image->counters.size;
    return 0;
}

int jitscope_sum_start_empty(const struct jitscope_raw_image *image, struct jitscope_sum *sum_out) {
    *sum_out = (struct jitscope_sum){.image = *image};
    int result = make_copy(sum_out);
    if (result == 0)
        jitscope_raw_image_clear_counts(image, sum_out->copy, sum_out->copy + image->counters.size);
    return result;
}

void jitscope_sum_free(struct jitscope_sum *sum) {
    free(sum->site_values.items);
    free(sum->copy);
}

static void copy_section(uint8_t *target, struct jitscope_raw_section section) {
    if (section.size)
        memcpy(target, section.data, section.size);
}

static int add_counts(struct jitscope_sum *sum, const struct jitscope_raw_image *run) {
    struct jitscope_raw_image own = sum->image;
    if (!sum->copy) {
        if (make_copy(sum) < 0)
            return -ENOMEM;
        copy_section(sum->copy, own.counters);
        copy_section(sum->copy + own.counters.size, own.bitmap);
    }
    jitscope_raw_image_add_counts(run, sum->copy, sum->copy + own.counters.size);
    return 0;
}

struct moved_values {
    struct jitscope_raw_move move;
    struct jitscope_site_values *site_values;
};

static void add_site(void *context, uint64_t site, const struct jitscope_raw_value *values, unsigned count) {
    struct moved_values *moved = context;
    for (unsigned i = 0; i < count; i++)
        jitscope_site_values_add(moved->site_values, site,
                                 jitscope_raw_move_value(&moved->move, site, values[i].value),
                                 values[i].count);
}

int jitscope_sum_add(struct jitscope_sum *sum, const void *bytes, size_t size) {
    for (struct jitscope_reader reader = jitscope_reader_over(bytes, size); jitscope_reader_left(&reader);) {
        struct jitscope_raw_image run;
        if (!jitscope_raw_image_read(&reader, &run) || !jitscope_raw_image_matches(&run, &sum->image))
            return -EBADMSG;
        struct moved_values moved = {.site_values = &sum->site_values};
        jitscope_raw_move_start(&run, &sum->image, &moved.move);
        jitscope_raw_image_visit_sites(&run, add_site, &moved);
        if (add_counts(sum, &run) < 0 || sum->site_values.failed)
            return -ENOMEM;
    }
    return 0;
}

void jitscope_sum_move_to(struct jitscope_sum *sum, const struct jitscope_raw_image *run) {
    struct jitscope_site_values *site_values = &sum->site_values;
    struct jitscope_raw_move move;
    if (site_values->count)
        jitscope_raw_move_start(&sum->image, run, &move);
    for (size_t i = 0; i < site_values->count; i++) {
        struct jitscope_site_value *item = &site_values->items[i];
        item->value = jitscope_raw_move_value(&move, item->site, item->value);
    }
    jitscope_site_values_combine(site_values);
    struct jitscope_raw_section counters = sum->image.counters, bitmap = sum->image.bitmap;
    sum->image = *run;
    sum->image.counters = counters;
    sum->image.bitmap = bitmap;
}

int jitscope_sum_borrow(struct jitscope_sum *sum, const struct jitscope_raw_image *run) {
    sum->borrowed = run;
    return add_counts(sum, run);
}

/* The value data of a function to which the sum adds nothing is copied as it is. */
static int write_values_with_borrowed(const struct jitscope_sum *sum, struct jitscope_byte_stream *stream) {
    const struct jitscope_site_values *own = &sum->site_values;
    struct jitscope_raw_walk walk = {.image = sum->borrowed};
    struct jitscope_site_values function = {0};
    for (size_t next = 0; next < own->count;) {
        size_t record = jitscope_site_record(own->items[next].site);
        struct jitscope_raw_section skipped = jitscope_raw_walk_skip_to(&walk, record);
        jitscope_byte_stream_write(stream, skipped.data, skipped.size);
        function.count = 0;
        jitscope_raw_walk_visit(&walk, jitscope_site_values_add_raw, &function);
        for (; next < own->count && jitscope_site_record(own->items[next].site) == record; next++)
            jitscope_site_values_add(&function, own->items[next].site, own->items[next].value,
                                     own->items[next].count);
        jitscope_site_values_settle(&function);
        jitscope_raw_image_write_values(&sum->image, record, function.items, function.count, stream);
    }
    jitscope_byte_stream_write(stream, sum->borrowed->values.data + walk.position,
                               sum->borrowed->values.size - walk.position);
    free(function.items);
    return function.failed ? -ENOMEM : stream->result;
}

int jitscope_sum_write(void *context, struct jitscope_byte_stream *stream) {
    struct jitscope_sum *sum = context;
    if (!sum->borrowed) {
        int result = jitscope_site_values_settle(&sum->site_values);
        return result < 0 ? result
                          : jitscope_raw_image_write(&sum->image, sum->site_values.items,
                                                     sum->site_values.count, stream);
    }
    jitscope_site_values_combine(&sum->site_values);
    if (sum->site_values.failed)
        return -ENOMEM;
    jitscope_raw_image_write_sections(&sum->image, stream);
    return write_values_with_borrowed(sum, stream);
}
