#include "format/profiler/frame_copy.h"

#include <errno.h>

#include "base/reader.h"

/* DW_EH_PE_*: how a pointer is stored, and what it counts from. */
enum pointer_encoding {
    POINTER_NATIVE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORM_MASK = 0x0f,
    POINTER_FROM_FIELD = 0x10,
    POINTER_FROM_HEADER = 0x30,
};

enum { ENTRY_ALIGNMENT = 4, HEADER_VERSION = 1 };

struct bytes {
    const uint8_t *data;
    size_t size;
};

/* A CIE. */
struct jitscope_frame_common {
    size_t offset;
    uint8_t version, encoding;
    bool has_augmentation_data, is_signal_frame;
    struct bytes factors; /* the two alignment factors and the return address column */
    struct bytes instructions;
};

/* An FDE. */
struct jitscope_frame_entry {
    uint64_t address, size;
    size_t common;
    struct bytes instructions;
};

static uint64_t read_number(struct jitscope_reader *reader, uint8_t encoding) {
    switch (encoding & POINTER_FORM_MASK) {
    case POINTER_NATIVE:
        return sizeof(void *) == sizeof(uint64_t) ? jitscope_reader_u64(reader) : jitscope_reader_u32(reader);
    case POINTER_U64:
    case POINTER_S64:
        return jitscope_reader_u64(reader);
    case POINTER_ULEB:
        return jitscope_reader_uleb(reader);
    case POINTER_SLEB:
        return (uint64_t)jitscope_reader_sleb(reader);
    case POINTER_U16:
        return jitscope_reader_u16(reader);
    case POINTER_S16:
        return (uint64_t)(int16_t)jitscope_reader_u16(reader);
    case POINTER_U32:
        return jitscope_reader_u32(reader);
    case POINTER_S32:
        return (uint64_t)(int32_t)jitscope_reader_u32(reader);
    default:
        reader->failed = true;
        return 0;
    }
}

static struct bytes read_rest(struct jitscope_reader *reader) {
    size_t size = jitscope_reader_left(reader);
    return (struct bytes){jitscope_reader_bytes(reader, size), size};
}

static bool read_augmentation(struct jitscope_reader data, const char *letters,
                              struct jitscope_frame_common *common) {
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->encoding = jitscope_reader_u8(&data);
        else if (*letters == 'L')
            jitscope_reader_u8(&data);
        else if (*letters == 'P')
            read_number(&data, jitscope_reader_u8(&data));
        else if (*letters == 'S')
            common->is_signal_frame = true;
        else if (*letters != 'B' && *letters != 'G') /* AArch64's, which carry no data */
            return false;
    }
    return !data.failed && (common->encoding & ~(POINTER_FORM_MASK | POINTER_FROM_FIELD)) == 0;
}

static int add_common(struct jitscope_frame_index *index, struct jitscope_reader *body, size_t offset) {
    struct jitscope_frame_common common = {.offset = offset, .version = jitscope_reader_u8(body)};
    const char *letters = jitscope_reader_string(body);
    size_t factors = body->position;
    jitscope_reader_uleb(body);
    jitscope_reader_sleb(body);
    if (common.version == 1)
        jitscope_reader_u8(body);
    else
        jitscope_reader_uleb(body);
    common.factors = (struct bytes){body->data + factors, body->position - factors};
    common.has_augmentation_data = *letters == 'z';
    if (*letters &&
        !(common.has_augmentation_data &&
          read_augmentation(jitscope_reader_slice(body, jitscope_reader_uleb(body)), letters + 1, &common)))
        return -EINVAL;
    common.instructions = read_rest(body);
    if (body->failed || (common.version != 1 && common.version != 3))
        return -EINVAL;
    struct jitscope_frame_common *slot = JITSCOPE_ARRAY_PUSH(&index->commons);
    if (!slot)
        return -ENOMEM;
    *slot = common;
    return 0;
}

static int compare_offsets(const void *key, const void *item) {
    return JITSCOPE_COMPARE(*(const size_t *)key, ((const struct jitscope_frame_common *)item)->offset);
}

/* `body_address` is where the first byte of `body` is assumed to lie. */
static int add_entry(struct jitscope_frame_index *index, struct jitscope_reader *body, size_t common_offset,
                     uint64_t body_address) {
    if (!index->commons.count)
        return -EINVAL;
    const struct jitscope_frame_common *common =
        bsearch(&common_offset, index->commons.items, index->commons.count, sizeof *common, compare_offsets);
    if (!common)
        return -EINVAL;
    struct jitscope_frame_entry entry = {.common = (size_t)(common - index->commons.items)};
    entry.address = common->encoding & POINTER_FROM_FIELD ? body_address + body->position : 0;
    entry.address += read_number(body, common->encoding);
    entry.size = read_number(body, common->encoding);
    if (common->has_augmentation_data)
        jitscope_reader_bytes(body, jitscope_reader_uleb(body));
    entry.instructions = read_rest(body);
    if (body->failed || entry.size > UINT64_MAX - entry.address)
        return -EINVAL;
    if (!entry.size)
        return 0;
    struct jitscope_frame_entry *slot = JITSCOPE_ARRAY_PUSH(&index->entries);
    if (!slot)
        return -ENOMEM;
    *slot = entry;
    return 0;
}

static int compare_addresses(const void *left, const void *right) {
    const struct jitscope_frame_entry *a = left, *b = right;
    return JITSCOPE_COMPARE(a->address, b->address);
}

int jitscope_frame_index_fill(struct jitscope_frame_index *index, const void *section, size_t size,
                              uint64_t address, struct jitscope_error *error) {
    index->commons.count = index->entries.count = 0;
    struct jitscope_reader reader = jitscope_reader_over(section, size);
    while (jitscope_reader_left(&reader)) {
        size_t offset = reader.position;
        uint32_t length = jitscope_reader_u32(&reader);
        if (!length && !reader.failed)
            break;
        size_t body_offset = reader.position;
        struct jitscope_reader body = jitscope_reader_slice(&reader, length);
        uint32_t distance = jitscope_reader_u32(&body);
        int result = distance ? add_entry(index, &body, body_offset - distance, address + body_offset)
                              : add_common(index, &body, offset);
        if (result == -EINVAL)
            jitscope_error_set(error, result, "expected a CIE or an FDE at offset %zu of its unwind data",
                               offset);
        if (result < 0)
            return result;
    }
    JITSCOPE_ARRAY_SORT(&index->entries, compare_addresses);
    return 0;
}

void jitscope_frame_index_free(struct jitscope_frame_index *index) {
    free(index->commons.items);
    free(index->entries.items);
    *index = (struct jitscope_frame_index){0};
}

/* The padding is DW_CFA_nop. */
static void end_item(struct jitscope_buffer *buffer, size_t start, struct bytes instructions) {
    jitscope_buffer_bytes(buffer, instructions.data, instructions.size);
    jitscope_buffer_align(buffer, ENTRY_ALIGNMENT);
    uint32_t length = (uint32_t)(buffer->size - start - sizeof length);
    jitscope_buffer_patch(buffer, start, &length, sizeof length);
}

static void write_common(struct jitscope_buffer *buffer, const struct jitscope_frame_common *common) {
    size_t start = buffer->size;
    jitscope_buffer_zeros(buffer, 2 * sizeof(uint32_t)); /* the length, and the mark of a CIE */
    jitscope_buffer_u8(buffer, common->version);
    jitscope_buffer_string(buffer, common->is_signal_frame ? "zRS" : "zR");
    jitscope_buffer_bytes(buffer, common->factors.data, common->factors.size);
    jitscope_buffer_uleb(buffer, sizeof common->encoding);
    jitscope_buffer_u8(buffer, POINTER_FROM_FIELD | POINTER_S64); /* ranges may lie far apart */
    end_item(buffer, start, common->instructions);
}

static void write_entry(struct jitscope_buffer *buffer, const struct jitscope_frame_entry *entry,
                        size_t common_offset, uint64_t address) {
    size_t start = buffer->size;
    jitscope_buffer_u32(buffer, 0);
    jitscope_buffer_u32(buffer, (uint32_t)(buffer->size - common_offset));
    jitscope_buffer_u64(buffer, entry->address - (address + buffer->size));
    jitscope_buffer_u64(buffer, entry->size);
    jitscope_buffer_uleb(buffer, 0); /* no augmentation data */
    end_item(buffer, start, entry->instructions);
}

static size_t first_ending_after(const struct jitscope_frame_index *index, uint64_t address) {
    size_t low = 0, high = index->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->entries.items[middle].address + index->entries.items[middle].size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool jitscope_frame_index_find(const struct jitscope_frame_index *index, uint64_t address,
                               uint64_t *start_out, uint64_t *size_out) {
    size_t found = first_ending_after(index, address);
    if (found == index->entries.count)
        return false;
    *start_out = index->entries.items[found].address;
    *size_out = index->entries.items[found].size;
    return true;
}

void jitscope_frame_copy(struct jitscope_buffer *buffer, const struct jitscope_frame_index *index,
                         const struct jitscope_range *ranges, size_t range_count, uint64_t address) {
    jitscope_buffer_clear(buffer);
    const struct jitscope_frame_entry *previous = NULL;
    size_t common_offset = 0;
    for (const struct jitscope_range *range = ranges; range < ranges + range_count; range++) {
        for (size_t i = first_ending_after(index, range->address); i < index->entries.count; i++) {
            const struct jitscope_frame_entry *entry = &index->entries.items[i];
            if (entry->address >= range->address + range->size)
                break;
            if (!previous || entry->common != previous->common) {
                common_offset = buffer->size;
                write_common(buffer, &index->commons.items[entry->common]);
            }
            if (entry != previous)
                write_entry(buffer, entry, common_offset, address);
            previous = entry;
        }
    }
    if (previous)
        jitscope_buffer_u32(buffer, 0);
}

size_t jitscope_frame_append_header(struct jitscope_buffer *buffer) {
    size_t start = buffer->size;
    const uint8_t encodings[] = {HEADER_VERSION, POINTER_FROM_FIELD | POINTER_S32, POINTER_U32,
                                 POINTER_FROM_HEADER | POINTER_S32};
    jitscope_buffer_bytes(buffer, encodings, sizeof encodings);
    jitscope_buffer_u32(buffer, (uint32_t)-buffer->size);
    size_t count_offset = buffer->size;
    uint32_t count = 0;
    jitscope_buffer_u32(buffer, count);
    for (size_t offset = 0; !buffer->failed;) {
        struct jitscope_reader item = jitscope_reader_over(buffer->data + offset, start - offset);
        uint32_t length = jitscope_reader_u32(&item);
        if (!length)
            break;
        if (jitscope_reader_u32(&item)) {
            uint64_t field = offset + item.position;
            jitscope_buffer_u32(buffer, (uint32_t)(field + jitscope_reader_u64(&item) - start));
            jitscope_buffer_u32(buffer, (uint32_t)(offset - start));
            count++;
        }
        offset += sizeof length + length;
    }
    jitscope_buffer_patch(buffer, count_offset, &count, sizeof count);
    return buffer->size - start;
}
