#include "format/pgo/profraw_image.h"

#include "base/table.h"
#include "format/pgo/profraw.h"

/* base/reader.h loads numbers through memcpy. */
typedef uint64_t __attribute__((aligned(1), may_alias)) unaligned_u64;
typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_u32;

/* ---- Values ---- */

/* A function's value data, and that of each kind, starts with two of these. */
static const unaligned_u32 *read_value_head(struct jitscope_reader *reader) {
    return (const void *)jitscope_reader_bytes(reader, JITSCOPE_PROFRAW_VALUE_HEAD_SIZE);
}

static bool read_kind(struct jitscope_reader *reader, uint64_t first_site, unsigned site_count,
                      jitscope_raw_site_fn *visit, void *context) {
    const unaligned_u32 *head = read_value_head(reader);
    const uint8_t *value_counts =
        jitscope_reader_bytes(reader, site_count + jitscope_profraw_padding(site_count));
    if (!value_counts || head[0] != jitscope_site_kind(first_site) || head[1] != site_count)
        return false;
    for (unsigned site = 0; site < site_count; site++) {
        unsigned count = value_counts[site];
        const void *values = jitscope_reader_bytes(reader, count * sizeof(struct jitscope_raw_value));
        if (values && count && visit)
            visit(context, first_site + site, values, count);
    }
    return !reader->failed;
}

bool jitscope_raw_values_read(struct jitscope_reader *reader, const struct jitscope_raw_image *image,
                              size_t record, jitscope_raw_site_fn *visit, void *context) {
    size_t start = reader->position;
    const unaligned_u32 *head = read_value_head(reader);
    unsigned kind_count = 0;
    for (unsigned kind = 0; kind < JITSCOPE_PROFRAW_VALUE_KINDS; kind++) {
        unsigned site_count = jitscope_raw_image_site_count(image, record, kind);
        if (site_count &&
            !read_kind(reader, jitscope_site_number(record, kind, 0), site_count, visit, context))
            return false;
        kind_count += site_count > 0;
    }
    return head && head[0] == reader->position - start && head[1] == kind_count;
}

static bool read_all_values(struct jitscope_reader *reader, const struct jitscope_raw_image *image,
                            jitscope_raw_site_fn *visit, void *context) {
    size_t end = jitscope_raw_image_record_count(image);
    for (size_t record = 0; (record = jitscope_raw_image_next_with_sites(image, record, end)) < end; record++)
        if (!jitscope_raw_values_read(reader, image, record, visit, context))
            return false;
    return true;
}

void jitscope_raw_image_visit_sites(const struct jitscope_raw_image *image, jitscope_raw_site_fn *visit,
                                    void *context) {
    struct jitscope_reader reader = jitscope_reader_over(image->values.data, image->values.size);
    if (image->values.size)
        read_all_values(&reader, image, visit, context);
}

struct jitscope_raw_section jitscope_raw_walk_skip_to(struct jitscope_raw_walk *walk, size_t record) {
    const struct jitscope_raw_image *image = walk->image;
    size_t start = walk->position;
    for (; (walk->record = jitscope_raw_image_next_with_sites(image, walk->record, record)) < record;
         walk->record++)
        walk->position += *(const unaligned_u32 *)(image->values.data + walk->position);
    return (struct jitscope_raw_section){image->values.data + start, walk->position - start};
}

void jitscope_raw_walk_visit(struct jitscope_raw_walk *walk, jitscope_raw_site_fn *visit, void *context) {
    struct jitscope_reader reader = jitscope_reader_over(walk->image->values.data, walk->image->values.size);
    reader.position = walk->position;
    jitscope_raw_values_read(&reader, walk->image, walk->record++, visit, context);
    walk->position = reader.position;
}

uint64_t jitscope_raw_image_count_sites(const struct jitscope_raw_image *image) {
    uint64_t sites = 0;
    for (size_t record = 0, count = jitscope_raw_image_record_count(image); record < count; record++)
        sites += jitscope_raw_image_all_sites(image, record);
    return sites;
}

/* ---- Reading ---- */

static bool read_header(struct jitscope_reader *reader, uint64_t fields[JITSCOPE_PROFRAW_FIELDS]) {
    unsigned version = JITSCOPE_PROFRAW_NEWEST_VERSION;
    for (unsigned field = 0; field < JITSCOPE_PROFRAW_FIELDS; field++) {
        const unaligned_u64 *word = jitscope_profraw_has_field(version, field)
                                        ? (const void *)jitscope_reader_bytes(reader, sizeof *word)
                                        : NULL;
        fields[field] = word ? *word : 0;
        if (field == JITSCOPE_PROFRAW_VERSION)
            version = fields[field] & JITSCOPE_PROFRAW_VERSION_MASK;
    }
    return !reader->failed && version >= JITSCOPE_PROFRAW_RELATIVE_VERSION &&
           version <= JITSCOPE_PROFRAW_NEWEST_VERSION;
}

static struct jitscope_raw_section read_section(struct jitscope_reader *reader, uint64_t count,
                                                size_t item_size, uint64_t padding) {
    jitscope_reader_expect(reader, count, item_size);
    const uint8_t *data = jitscope_reader_bytes(reader, count * item_size);
    jitscope_reader_bytes(reader, padding);
    return (struct jitscope_raw_section){data, count * item_size};
}

static struct jitscope_raw_section read_padded(struct jitscope_reader *reader, uint64_t size) {
    return read_section(reader, size, 1, jitscope_profraw_padding(size));
}

static void read_sections(struct jitscope_reader *reader, const uint64_t fields[JITSCOPE_PROFRAW_FIELDS],
                          struct jitscope_raw_image *image) {
    uint64_t before = fields[JITSCOPE_PROFRAW_PADDING_BEFORE_COUNTERS],
             between = fields[JITSCOPE_PROFRAW_PADDING_AFTER_COUNTERS],
             after = fields[JITSCOPE_PROFRAW_PADDING_AFTER_BITMAP];
    image->binary_ids = read_padded(reader, fields[JITSCOPE_PROFRAW_BINARY_IDS_SIZE]);
    image->records = read_section(reader, fields[JITSCOPE_PROFRAW_RECORD_COUNT], image->layout.size, before);
    image->counters = read_section(reader, fields[JITSCOPE_PROFRAW_COUNTER_COUNT],
                                   jitscope_profraw_counter_size(image->version_word), between);
    image->bitmap = read_section(reader, fields[JITSCOPE_PROFRAW_BITMAP_SIZE], 1, after);
    image->names = read_padded(reader, fields[JITSCOPE_PROFRAW_NAMES_SIZE]);
    image->vtables = read_section(reader, fields[JITSCOPE_PROFRAW_VTABLE_COUNT],
                                  jitscope_profraw_vtable_record_size(sizeof(uint64_t)), 0);
    image->vtable_names = read_padded(reader, fields[JITSCOPE_PROFRAW_VTABLE_NAMES_SIZE]);
    image->spare = before                                            ? JITSCOPE_RAW_SPARE_BEFORE
                   : (between | after) >= JITSCOPE_PROFRAW_ALIGNMENT ? JITSCOPE_RAW_SPARE_AFTER
                                                                     : JITSCOPE_RAW_NO_SPARE;
}

static bool is_own_header(const uint64_t fields[JITSCOPE_PROFRAW_FIELDS],
                          const struct jitscope_raw_image *image) {
    uint64_t own[JITSCOPE_PROFRAW_FIELDS];
    jitscope_raw_image_fill_header(image, own);
    for (unsigned field = 0; field < JITSCOPE_PROFRAW_FIELDS; field++)
        if (fields[field] != own[field])
            return false;
    return true;
}

bool jitscope_raw_image_read(struct jitscope_reader *reader, struct jitscope_raw_image *image_out) {
    uint64_t fields[JITSCOPE_PROFRAW_FIELDS];
    size_t start = reader->position;
    if (!read_header(reader, fields)) {
        reader->position = start;
        return false;
    }
    struct jitscope_raw_image *image = image_out;
    jitscope_raw_image_set_version(image, fields[JITSCOPE_PROFRAW_VERSION]);
    image->counters_delta = fields[JITSCOPE_PROFRAW_COUNTERS_DELTA];
    image->bitmap_delta = fields[JITSCOPE_PROFRAW_BITMAP_DELTA];
    image->names_delta = fields[JITSCOPE_PROFRAW_NAMES_DELTA];
    read_sections(reader, fields, image);
    if (reader->failed || !is_own_header(fields, image)) {
        reader->position = start;
        return false;
    }
    size_t values_start = reader->position;
    if (!read_all_values(reader, image, NULL, NULL))
        return false;
    image->values =
        (struct jitscope_raw_section){reader->data + values_start, reader->position - values_start};
    while (jitscope_reader_left(reader) >= sizeof(uint64_t) &&
           *(const unaligned_u64 *)(reader->data + reader->position) == 0)
        reader->position += sizeof(uint64_t);
    return true;
}

/* ---- Comparing ---- */

/* The parts of a record that do not depend on where it was loaded. From the number of counters to the
 * record's end, one word or two, there are only counts. */
struct record_shape {
    uint64_t name_hash, hash, counters_offset, first_counts, last_counts;
};

static inline struct record_shape shape_of(const struct jitscope_raw_image *image, size_t record) {
    const struct jitscope_profraw_record_layout *layout = &image->layout;
    jitscope_raw_image_read_ahead(image, record);
    return (struct record_shape){
        JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, JITSCOPE_PROFRAW_NAME_HASH_OFFSET),
        JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, JITSCOPE_PROFRAW_FUNCTION_HASH_OFFSET),
        JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, layout->counters) - image->counters_delta,
        JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, layout->counter_count),
        JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, record, layout->size - sizeof(uint64_t)),
    };
}

static bool same_bytes(struct jitscope_raw_section a, struct jitscope_raw_section b) {
    if (a.size != b.size)
        return false;
    uint64_t difference = 0;
    size_t offset = 0;
    for (; offset + sizeof(uint64_t) <= a.size; offset += sizeof(uint64_t))
        difference |= *(const unaligned_u64 *)(a.data + offset) ^ *(const unaligned_u64 *)(b.data + offset);
    for (; offset < a.size; offset++)
        difference |= a.data[offset] ^ b.data[offset];
    return !difference;
}

bool jitscope_raw_image_matches(const struct jitscope_raw_image *a, const struct jitscope_raw_image *b) {
    if (a->version_word != b->version_word || a->records.size != b->records.size ||
        a->counters.size != b->counters.size || a->bitmap.size != b->bitmap.size ||
        a->vtables.size != b->vtables.size || !same_bytes(a->binary_ids, b->binary_ids) ||
        !same_bytes(a->names, b->names) || !same_bytes(a->vtable_names, b->vtable_names))
        return false;
    uint64_t difference = 0;
    for (size_t record = 0, count = jitscope_raw_image_record_count(a); record < count; record++) {
        struct record_shape ours = shape_of(a, record), theirs = shape_of(b, record);
        difference |= (ours.name_hash ^ theirs.name_hash) | (ours.hash ^ theirs.hash) |
                      (ours.counters_offset ^ theirs.counters_offset) |
                      (ours.first_counts ^ theirs.first_counts) | (ours.last_counts ^ theirs.last_counts);
    }
    return !difference;
}

static uint64_t mix(uint64_t sum, uint64_t word) {
    enum { HALF = 32 };
    sum = (sum << HALF | sum >> HALF) * UINT64_C(0x9e3779b97f4a7c15);
    return sum + word;
}

uint64_t jitscope_raw_image_signature(const struct jitscope_raw_image *image) {
    enum { SHORTEST_HASH_SIZE = 16 };
    uint64_t signature = mix(image->version_word, image->counters.size);
    signature = mix(mix(signature, image->records.size), image->bitmap.size);
    signature = mix(mix(signature, image->vtables.size), image->names.size);
    for (size_t i = 0; i < image->binary_ids.size; i++)
        signature = mix(signature, image->binary_ids.data[i]);
    /* An id as long as a hash is taken for one, and covers the records too. */
    bool is_identified = image->binary_ids.size >= sizeof(uint64_t) + SHORTEST_HASH_SIZE;
    size_t count = is_identified ? 0 : jitscope_raw_image_record_count(image);
    for (size_t record = 0; record < count; record++) {
        struct record_shape shape = shape_of(image, record);
        uint64_t counts = mix(mix(shape.counters_offset, shape.first_counts), shape.last_counts);
        signature = mix(signature, mix(counts, mix(shape.hash, shape.name_hash)));
    }
    return jitscope_hash_u64(signature);
}

/* ---- Adding one run to another ---- */

/* Volatile, or the compiler would call memset. */
static void fill(volatile uint8_t *bytes, size_t size, uint64_t word) {
    size_t offset = 0;
    for (; offset + sizeof word <= size; offset += sizeof word)
        *(volatile unaligned_u64 *)(bytes + offset) = word;
    for (; offset < size; offset++)
        bytes[offset] = word;
}

void jitscope_raw_image_clear_counts(const struct jitscope_raw_image *image, uint8_t *counters,
                                     uint8_t *bitmap) {
    fill(counters, image->counters.size,
         image->version_word & JITSCOPE_PROFRAW_BYTE_COVERAGE ? UINT64_MAX : 0);
    fill(bitmap, image->bitmap.size, 0);
}

/* Other processes may be counting in the target, so what would not change is not written. */
void jitscope_raw_image_add_counts(const struct jitscope_raw_image *image, uint8_t *counters,
                                   uint8_t *bitmap) {
    const uint8_t *source = image->counters.data;
    size_t size = image->counters.size;
    if (image->version_word & JITSCOPE_PROFRAW_BYTE_COVERAGE) {
        for (size_t i = 0; i < size; i++)
            if (source[i] == 0)
                counters[i] = 0;
    } else {
        for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
            jitscope_profraw_read_ahead(source + offset);
            uint64_t count = *(const unaligned_u64 *)(source + offset);
            unaligned_u64 *sum = (void *)(counters + offset);
            if (count)
                *sum = jitscope_saturating_add(*sum, count);
        }
    }
    for (size_t i = 0; i < image->bitmap.size; i++)
        if (image->bitmap.data[i])
            bitmap[i] |= image->bitmap.data[i];
}
