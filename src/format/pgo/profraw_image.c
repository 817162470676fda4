#include "format/pgo/profraw_image.h"

#include <errno.h>

#include "base/array.h"
#include "base/table.h"
#include "format/pgo/profraw.h"

static size_t count_sites(const struct jitscope_raw_image *image, size_t record) {
    size_t count = 0;
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++)
        count += jitscope_raw_image_site_count(image, record, kind);
    return count;
}

static void add_kind(const struct jitscope_profvalues *values, size_t record, unsigned kind,
                     struct jitscope_site_values *site_values) {
    struct jitscope_reader pairs = jitscope_reader_over(
        values->kinds[kind].values, values->kinds[kind].value_count * JITSCOPE_PROFRAW_VALUE_SIZE);
    for (unsigned site = 0; site < values->kinds[kind].site_count; site++) {
        for (unsigned i = 0; i < values->kinds[kind].value_counts[site]; i++) {
            uint64_t value = jitscope_reader_u64(&pairs), count = jitscope_reader_u64(&pairs);
            bool is_unknown = value == 0 && kind != JITSCOPE_PROFRAW_MEMOP_SIZES;
            jitscope_site_values_add(site_values, jitscope_site_number(record, kind, site),
                                     is_unknown ? JITSCOPE_OTHER_VALUES : value, count);
        }
    }
}

static int read_values(struct jitscope_reader *reader, const struct jitscope_raw_image *image, size_t record,
                       struct jitscope_error *error, struct jitscope_site_values *site_values) {
    size_t offset = reader->position;
    struct jitscope_profvalues values;
    int result = jitscope_profvalues_read(reader, error, &values);
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS && result == 0; kind++) {
        if (values.kinds[kind].site_count != jitscope_raw_image_site_count(image, record, kind))
            return jitscope_profrecord_fail(error, offset,
                                            "expected as many value sites as the record declares");
        if (site_values)
            add_kind(&values, record, kind, site_values);
    }
    return result;
}

static struct jitscope_raw_section section_of(struct jitscope_reader reader) {
    return (struct jitscope_raw_section){reader.data, reader.size};
}

static uint64_t u64_at(const uint8_t *bytes) {
    return jitscope_profraw_load(bytes, sizeof(uint64_t), false);
}

int jitscope_raw_image_read(struct jitscope_reader *reader, struct jitscope_site_values *site_values,
                            struct jitscope_error *error, struct jitscope_raw_image *image_out) {
    struct jitscope_profraw_module module;
    int result = jitscope_profraw_read_module(reader, error, &module);
    if (result < 0)
        return result;
    const struct jitscope_profraw_records *records = &module.records;
    if (records->swapped || records->pointer_size != sizeof(uint64_t) ||
        module.version < JITSCOPE_PROFRAW_RELATIVE_VERSION || module.has_uniform_counters)
        return jitscope_profrecord_fail(error, module.offset,
                                        "expected a profile that this runtime could have written");
    struct jitscope_raw_image image = {
        .version_word = u64_at(reader->data + module.offset + JITSCOPE_PROFRAW_VERSION * sizeof(uint64_t)),
        .counters_delta = records->counters_delta,
        .bitmap_delta = records->bitmap_delta,
        .names_delta = module.names_address,
        .binary_ids = section_of(module.binary_ids),
        .records = {records->data, records->count * records->layout.size},
        .counters = section_of(module.counters),
        .bitmap = section_of(module.bitmap),
        .names = section_of(module.names),
        .vtables = section_of(module.vtables),
        .vtable_names = section_of(module.vtable_names),
        .layout = records->layout,
    };
    for (size_t record = 0; record < records->count && result == 0; record++)
        if (count_sites(&image, record))
            result = read_values(reader, &image, record, error, site_values);
    if (result == 0)
        *image_out = image;
    return result;
}

/* ---- Comparing ---- */

/* The parts of a record that do not depend on where it was loaded. */
struct record_shape {
    uint64_t name_hash, hash, counters_offset, counter_count, bitmap_size;
    uint64_t site_counts[JITSCOPE_PROFRAW_VALUE_KINDS];
};

static struct record_shape shape_of(const struct jitscope_raw_image *image, size_t record) {
    const struct jitscope_profraw_record_layout *layout = &image->layout;
    struct record_shape shape = {
        .name_hash = JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, JITSCOPE_PROFRAW_NAME_HASH_OFFSET),
        .hash = JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, JITSCOPE_PROFRAW_FUNCTION_HASH_OFFSET),
        .counters_offset =
            JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, layout->counters) - image->counters_delta,
        .counter_count = JITSCOPE_RAW_IMAGE_FIELD(uint32_t, image, record, layout->counter_count),
        .bitmap_size =
            layout->bitmap_size ? JITSCOPE_RAW_IMAGE_FIELD(uint32_t, image, record, layout->bitmap_size) : 0,
    };
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++)
        shape.site_counts[kind] = jitscope_raw_image_site_count(image, record, kind);
    return shape;
}

static bool same_bytes(struct jitscope_raw_section a, struct jitscope_raw_section b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

bool jitscope_raw_image_matches(const struct jitscope_raw_image *a, const struct jitscope_raw_image *b) {
    if (a->version_word != b->version_word || a->records.size != b->records.size ||
        a->counters.size != b->counters.size || a->bitmap.size != b->bitmap.size ||
        a->vtables.size != b->vtables.size || !same_bytes(a->binary_ids, b->binary_ids) ||
        !same_bytes(a->names, b->names) || !same_bytes(a->vtable_names, b->vtable_names))
        return false;
    for (size_t record = 0; record < jitscope_raw_image_record_count(a); record++) {
        struct record_shape ours = shape_of(a, record), theirs = shape_of(b, record);
        if (memcmp(&ours, &theirs, sizeof ours) != 0)
            return false;
    }
    return true;
}

uint64_t jitscope_raw_image_signature(const struct jitscope_raw_image *image) {
    uint64_t whole[] = {
        image->version_word, image->counters.size,
        image->bitmap.size,  image->vtables.size,
        image->names.size,   jitscope_hash_bytes(image->binary_ids.data, image->binary_ids.size)};
    uint64_t signature = jitscope_hash_bytes(whole, sizeof whole);
    for (size_t record = 0; record < jitscope_raw_image_record_count(image); record++) {
        struct record_shape shape = shape_of(image, record);
        signature = jitscope_hash_u64(signature) + jitscope_hash_bytes(&shape, sizeof shape);
    }
    return signature;
}

bool jitscope_raw_image_has_sites(const struct jitscope_raw_image *image) {
    for (size_t record = 0; record < jitscope_raw_image_record_count(image); record++)
        if (count_sites(image, record))
            return true;
    return false;
}

/* ---- Adding one run to another ---- */

void jitscope_raw_image_add_counts(const struct jitscope_raw_image *image, uint8_t *counters,
                                   uint8_t *bitmap) {
    size_t counter_size = jitscope_profraw_counter_size(image->version_word);
    /* Other processes may be counting in the target, so what would not change is not written. */
    for (size_t offset = 0; offset < image->counters.size; offset += counter_size) {
        const uint8_t *counter = image->counters.data + offset;
        if (counter_size == 1 && *counter == 0) {
            counters[offset] = 0;
        } else if (counter_size > 1 && u64_at(counter)) {
            uint64_t sum = jitscope_saturating_add(u64_at(counter), u64_at(counters + offset));
            memcpy(counters + offset, &sum, sizeof sum);
        }
    }
    for (size_t i = 0; i < image->bitmap.size; i++)
        if (image->bitmap.data[i])
            bitmap[i] |= image->bitmap.data[i];
}

/* Addresses from `old_start`, for `size` bytes, are now at `new_start`. */
struct move {
    uint64_t old_start, size, new_start;
};

typedef JITSCOPE_ARRAY(struct move) move_list;

static int by_old_start(const void *left, const void *right) {
    const struct move *a = left, *b = right;
    return JITSCOPE_COMPARE(a->old_start, b->old_start);
}

static int locate_address(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const struct move *move = item;
    return address < move->old_start ? -1 : address - move->old_start >= move->size;
}

static int list_moves(const struct jitscope_raw_image *from, const struct jitscope_raw_image *to,
                      move_list *moves) {
    size_t vtable_size = jitscope_profraw_vtable_record_size(sizeof(uint64_t));
    size_t record_count = jitscope_raw_image_record_count(from);
    if (JITSCOPE_ARRAY_RESERVE(moves, record_count + from->vtables.size / vtable_size) < 0)
        return -ENOMEM;
    for (size_t record = 0; record < record_count; record++)
        moves->items[moves->count++] =
            (struct move){JITSCOPE_RAW_IMAGE_FIELD(uint64_t, from, record, from->layout.function), 1,
                          JITSCOPE_RAW_IMAGE_FIELD(uint64_t, to, record, to->layout.function)};
    struct jitscope_reader old_vtables = jitscope_reader_over(from->vtables.data, from->vtables.size);
    struct jitscope_reader new_vtables = jitscope_reader_over(to->vtables.data, to->vtables.size);
    while (jitscope_reader_left(&old_vtables) >= vtable_size) {
        struct jitscope_profraw_vtable old = jitscope_profraw_read_vtable(&old_vtables, sizeof(uint64_t));
        moves->items[moves->count++] = (struct move){
            old.address, old.size, jitscope_profraw_read_vtable(&new_vtables, sizeof(uint64_t)).address};
    }
    JITSCOPE_ARRAY_SORT(moves, by_old_start);
    return 0;
}

void jitscope_raw_image_move_addresses(const struct jitscope_raw_image *from,
                                       const struct jitscope_raw_image *to,
                                       struct jitscope_site_values *site_values) {
    move_list moves = {0};
    if (site_values->count && list_moves(from, to, &moves) < 0)
        site_values->failed = true;
    for (size_t i = 0; i < site_values->count; i++) {
        struct jitscope_site_value *entry = &site_values->items[i];
        if (jitscope_site_kind(entry->site) == JITSCOPE_PROFRAW_MEMOP_SIZES)
            continue;
        const struct move *move =
            moves.count ? bsearch(&entry->value, moves.items, moves.count, sizeof *move, locate_address)
                        : NULL;
        entry->value = move ? move->new_start + (entry->value - move->old_start) : JITSCOPE_OTHER_VALUES;
    }
    free(moves.items);
}
