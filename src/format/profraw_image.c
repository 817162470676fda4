#include "format/profraw_image.h"

#include <errno.h>

#include "base/array.h"
#include "base/table.h"

static struct jitscope_span read_section(struct jitscope_reader *reader, uint64_t count, size_t item_size) {
    uint64_t size = jitscope_reader_expect(reader, count, item_size) ? count * item_size : 0;
    return (struct jitscope_span){jitscope_reader_bytes(reader, size), size};
}

static void read_kind(struct jitscope_reader *block, const struct jitscope_image *image, size_t record,
                      struct jitscope_tallies *tallies) {
    uint32_t kind = jitscope_reader_u32(block), site_count = jitscope_reader_u32(block);
    if (site_count != jitscope_image_site_count(image, record, kind))
        block->failed = true;
    const uint8_t *value_counts = jitscope_reader_bytes(block, site_count);
    jitscope_reader_align(block, JITSCOPE_PROFRAW_ALIGNMENT);
    for (unsigned site = 0; site < site_count && !block->failed; site++) {
        for (unsigned i = 0; i < value_counts[site]; i++) {
            uint64_t value = jitscope_reader_u64(block), count = jitscope_reader_u64(block);
            if (value == 0 && kind != JITSCOPE_PROFRAW_MEMOP_SIZES)
                value = JITSCOPE_TALLY_OTHER;
            if (tallies)
                jitscope_tallies_add(tallies, jitscope_tally_site(record, kind, site), value, count);
        }
    }
}

static size_t count_sites(const struct jitscope_image *image, size_t record) {
    size_t count = 0;
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++)
        count += jitscope_image_site_count(image, record, kind);
    return count;
}

static void read_values(struct jitscope_reader *reader, const struct jitscope_image *image,
                        struct jitscope_tallies *tallies) {
    for (size_t record = 0; record < jitscope_image_record_count(image) && !reader->failed; record++) {
        if (!count_sites(image, record))
            continue;
        uint64_t size = jitscope_reader_u32(reader), kind_count = jitscope_reader_u32(reader);
        struct jitscope_reader block = jitscope_reader_slice(reader, size - JITSCOPE_PROFRAW_VALUE_HEAD_SIZE);
        while (kind_count-- && !block.failed)
            read_kind(&block, image, record, tallies);
        if (block.failed || jitscope_reader_left(&block) || size < count_sites(image, record))
            reader->failed = true;
    }
}

int jitscope_image_read(struct jitscope_reader *reader, struct jitscope_tallies *tallies,
                        struct jitscope_error *error, struct jitscope_image *image_out) {
    struct jitscope_image image = {.version_word = jitscope_reader_u64(reader)};
    unsigned version = image.version_word & JITSCOPE_PROFRAW_VERSION_MASK;
    if (version < JITSCOPE_PROFRAW_RELATIVE_VERSION || version > JITSCOPE_PROFRAW_NEWEST_VERSION)
        return jitscope_error_set(
            error, -EBADMSG, "offset %zu: expected a raw profile of version %d to %d, found %u",
            reader->position, JITSCOPE_PROFRAW_RELATIVE_VERSION, JITSCOPE_PROFRAW_NEWEST_VERSION, version);
    uint64_t fields[JITSCOPE_PROFRAW_FIELDS] = {0};
    for (unsigned field = JITSCOPE_PROFRAW_VERSION + 1; field < JITSCOPE_PROFRAW_FIELDS; field++)
        if (jitscope_profraw_has_field(version, field))
            fields[field] = jitscope_reader_u64(reader);
    image.layout = jitscope_profraw_record_layout(version, sizeof(uint64_t));
    image.counters_delta = fields[JITSCOPE_PROFRAW_COUNTERS_DELTA];
    image.bitmap_delta = fields[JITSCOPE_PROFRAW_BITMAP_DELTA];
    image.names_delta = fields[JITSCOPE_PROFRAW_NAMES_DELTA];
    image.binary_ids = read_section(reader, fields[JITSCOPE_PROFRAW_BINARY_IDS_SIZE], 1);
    image.records = read_section(reader, fields[JITSCOPE_PROFRAW_RECORD_COUNT], image.layout.size);
    jitscope_reader_bytes(reader, fields[JITSCOPE_PROFRAW_PADDING_BEFORE_COUNTERS]);
    image.counters = read_section(reader, fields[JITSCOPE_PROFRAW_COUNTER_COUNT],
                                  jitscope_profraw_counter_size(image.version_word));
    jitscope_reader_bytes(reader, fields[JITSCOPE_PROFRAW_PADDING_AFTER_COUNTERS]);
    image.bitmap = read_section(reader, fields[JITSCOPE_PROFRAW_BITMAP_SIZE], 1);
    jitscope_reader_bytes(reader, fields[JITSCOPE_PROFRAW_PADDING_AFTER_BITMAP]);
    image.names = read_section(reader, fields[JITSCOPE_PROFRAW_NAMES_SIZE], 1);
    jitscope_reader_align(reader, JITSCOPE_PROFRAW_ALIGNMENT);
    image.vtables = read_section(reader, fields[JITSCOPE_PROFRAW_VTABLE_COUNT],
                                 jitscope_profraw_vtable_record_size(sizeof(uint64_t)));
    image.vtable_names = read_section(reader, fields[JITSCOPE_PROFRAW_VTABLE_NAMES_SIZE], 1);
    jitscope_reader_align(reader, JITSCOPE_PROFRAW_ALIGNMENT);
    read_values(reader, &image, tallies);
    if (reader->failed || fields[JITSCOPE_PROFRAW_UNIFORM_COUNT] ||
        jitscope_profraw_padding(image.binary_ids.size))
        return jitscope_error_set(error, -EBADMSG, "offset %zu: the raw profile is cut short or damaged",
                                  reader->position);
    *image_out = image;
    return 0;
}

/* ---- Comparing ---- */

/* The parts of a record that do not depend on where it was loaded. */
struct record_shape {
    uint64_t name_hash, hash, counters_offset, counter_count, bitmap_size;
    uint64_t site_counts[JITSCOPE_PROFRAW_VALUE_KINDS];
};

static struct record_shape shape_of(const struct jitscope_image *image, size_t record) {
    const struct jitscope_profraw_record_layout *layout = &image->layout;
    struct record_shape shape = {
        .name_hash = JITSCOPE_IMAGE_FIELD(uint64_t, image, record, JITSCOPE_PROFRAW_NAME_HASH_OFFSET),
        .hash = JITSCOPE_IMAGE_FIELD(uint64_t, image, record, JITSCOPE_PROFRAW_FUNCTION_HASH_OFFSET),
        .counters_offset =
            JITSCOPE_IMAGE_FIELD(uint64_t, image, record, layout->counters) - image->counters_delta,
        .counter_count = JITSCOPE_IMAGE_FIELD(uint32_t, image, record, layout->counter_count),
        .bitmap_size =
            layout->bitmap_size ? JITSCOPE_IMAGE_FIELD(uint32_t, image, record, layout->bitmap_size) : 0,
    };
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++)
        shape.site_counts[kind] = jitscope_image_site_count(image, record, kind);
    return shape;
}

static bool same_bytes(struct jitscope_span a, struct jitscope_span b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

bool jitscope_image_matches(const struct jitscope_image *a, const struct jitscope_image *b) {
    if (a->version_word != b->version_word || a->records.size != b->records.size ||
        a->counters.size != b->counters.size || a->bitmap.size != b->bitmap.size ||
        a->vtables.size != b->vtables.size || !same_bytes(a->binary_ids, b->binary_ids) ||
        !same_bytes(a->names, b->names) || !same_bytes(a->vtable_names, b->vtable_names))
        return false;
    for (size_t record = 0; record < jitscope_image_record_count(a); record++) {
        struct record_shape ours = shape_of(a, record), theirs = shape_of(b, record);
        if (memcmp(&ours, &theirs, sizeof ours) != 0)
            return false;
    }
    return true;
}

uint64_t jitscope_image_signature(const struct jitscope_image *image) {
    uint64_t whole[] = {
        image->version_word, image->counters.size,
        image->bitmap.size,  image->vtables.size,
        image->names.size,   jitscope_hash_bytes(image->binary_ids.data, image->binary_ids.size)};
    uint64_t signature = jitscope_hash_bytes(whole, sizeof whole);
    for (size_t record = 0; record < jitscope_image_record_count(image); record++) {
        struct record_shape shape = shape_of(image, record);
        signature = jitscope_hash_u64(signature) + jitscope_hash_bytes(&shape, sizeof shape);
    }
    return signature;
}

bool jitscope_image_has_sites(const struct jitscope_image *image) {
    for (size_t record = 0; record < jitscope_image_record_count(image); record++)
        if (count_sites(image, record))
            return true;
    return false;
}

/* ---- Adding one run to another ---- */

static uint64_t u64_at(const uint8_t *bytes) {
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

void jitscope_image_add_counts(const struct jitscope_image *image, uint8_t *counters, uint8_t *bitmap) {
    size_t counter_size = jitscope_profraw_counter_size(image->version_word);
    /* Other processes may be counting in the target, so what would not change is not written. */
    for (size_t offset = 0; offset < image->counters.size; offset += counter_size) {
        const uint8_t *counter = image->counters.data + offset;
        if (counter_size == 1 && *counter == 0) {
            counters[offset] = 0;
        } else if (counter_size > 1 && u64_at(counter)) {
            uint64_t sum = jitscope_count_add(u64_at(counter), u64_at(counters + offset));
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

static int list_moves(const struct jitscope_image *from, const struct jitscope_image *to, move_list *moves) {
    enum { VTABLE_ADDRESS_OFFSET = 8, VTABLE_SIZE_OFFSET = 16 };
    size_t vtable_size = jitscope_profraw_vtable_record_size(sizeof(uint64_t));
    size_t record_count = jitscope_image_record_count(from);
    if (JITSCOPE_ARRAY_RESERVE(moves, record_count + from->vtables.size / vtable_size) < 0)
        return -ENOMEM;
    for (size_t record = 0; record < record_count; record++)
        moves->items[moves->count++] =
            (struct move){JITSCOPE_IMAGE_FIELD(uint64_t, from, record, from->layout.function), 1,
                          JITSCOPE_IMAGE_FIELD(uint64_t, to, record, to->layout.function)};
    for (size_t offset = 0; offset < from->vtables.size; offset += vtable_size) {
        uint32_t size;
        memcpy(&size, from->vtables.data + offset + VTABLE_SIZE_OFFSET, sizeof size);
        moves->items[moves->count++] =
            (struct move){u64_at(from->vtables.data + offset + VTABLE_ADDRESS_OFFSET), size,
                          u64_at(to->vtables.data + offset + VTABLE_ADDRESS_OFFSET)};
    }
    JITSCOPE_ARRAY_SORT(moves, by_old_start);
    return 0;
}

void jitscope_image_move_addresses(const struct jitscope_image *from, const struct jitscope_image *to,
                                   struct jitscope_tallies *tallies) {
    move_list moves = {0};
    if (tallies->count && list_moves(from, to, &moves) < 0)
        tallies->failed = true;
    for (size_t i = 0; i < tallies->count; i++) {
        struct jitscope_tally *tally = &tallies->items[i];
        if (jitscope_tally_kind(tally->site) == JITSCOPE_PROFRAW_MEMOP_SIZES)
            continue;
        const struct move *move =
            moves.count ? bsearch(&tally->value, moves.items, moves.count, sizeof *move, locate_address)
                        : NULL;
        tally->value = move ? move->new_start + (tally->value - move->old_start) : JITSCOPE_TALLY_OTHER;
    }
    free(moves.items);
}
