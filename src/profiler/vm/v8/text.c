#include "profiler/vm/v8/text.h"

#include "base/must.h"
#include "base/text.h"

/* Bits of a string's type. */
enum { SHAPE = 7, ONE_BYTE = 8, UNCACHED = 16, FIRST_OTHER_TYPE = 128 };
enum { SEQUENTIAL = 0, CONS = 1, EXTERNAL = 2, SLICED = 3, THIN = 5 };

enum { LENGTH = 12, FIRST_FIELD = 16, SECOND_FIELD = 24 };
enum { MAX_PARTS = 256, MAX_COPIED_UNITS = 1024 };

struct reading {
    struct jitscope_v8_heap *heap;
    size_t parts_left; /* which also bounds the recursion */
    size_t unit_size;  /* of the copy */
};

static bool read_string(struct jitscope_v8_heap *heap, uint64_t pointer, struct jitscope_v8_object *string) {
    return jitscope_v8_heap_read(heap, pointer, string) && string->type < FIRST_OTHER_TYPE;
}

int64_t jitscope_v8_text_length(struct jitscope_v8_heap *heap, uint64_t string) {
    struct jitscope_v8_object object;
    if (!jitscope_v8_heap_read(heap, string, &object))
        return jitscope_v8_is_pointer(string) ? JITSCOPE_V8_UNREADABLE : JITSCOPE_V8_NO_STRING;
    return object.type < FIRST_OTHER_TYPE ? (int64_t)jitscope_v8_object_u32(&object, LENGTH)
                                          : JITSCOPE_V8_NO_STRING;
}

static bool read_flat(const struct reading *reading, const struct jitscope_v8_object *string, uint64_t first,
                      size_t start, size_t count, uint8_t *bytes) {
    size_t unit_size = string->type & ONE_BYTE ? 1 : sizeof(uint16_t), size = count * unit_size;
    uint64_t address = first + start * unit_size, offset = address - string->address;
    if (unit_size > reading->unit_size)
        return false;
    if (offset < sizeof string->bytes && size <= sizeof string->bytes - offset)
        memcpy(bytes, string->bytes + offset, size);
    else if (!jitscope_vm_read(reading->heap->memory, address, bytes, size))
        return false;
    for (size_t i = count; unit_size < reading->unit_size && i-- > 0;)
        ((uint16_t *)bytes)[i] = bytes[i];
    return true;
}

static bool read_part(struct reading *reading, uint64_t pointer, size_t start, size_t count, uint8_t *units) {
    struct jitscope_v8_object string;
    if (count == 0)
        return true;
    if (reading->parts_left == 0 || !read_string(reading->heap, pointer, &string) ||
        start + count > jitscope_v8_object_u32(&string, LENGTH))
        return false;
    reading->parts_left--;
    uint64_t first = jitscope_v8_object_word(&string, FIRST_FIELD),
             second = jitscope_v8_object_word(&string, SECOND_FIELD);
    switch (string.type & SHAPE) {
    case SEQUENTIAL:
        return read_flat(reading, &string, string.address + FIRST_FIELD, start, count, units);
    case EXTERNAL: /* only the embedder's own code knows where an uncached one is */
        return !(string.type & UNCACHED) && read_flat(reading, &string, second, start, count, units);
    case SLICED:
        return read_part(reading, first, start + (uint32_t)jitscope_v8_integer(second), count, units);
    case THIN:
        return read_part(reading, first, start, count, units);
    case CONS: {
        int64_t split = jitscope_v8_text_length(reading->heap, first);
        if (split < 0)
            return false;
        size_t before = start < (size_t)split ? JITSCOPE_MIN(count, (size_t)split - start) : 0;
        return read_part(reading, first, start, before, units) &&
               read_part(reading, second, start + before - (size_t)split, count - before,
                         units + before * reading->unit_size);
    }
    default:
        return false;
    }
}

bool jitscope_v8_text_read(struct jitscope_v8_heap *heap, uint64_t string, size_t start, size_t count,
                           uint16_t *units) {
    return read_part(&(struct reading){heap, MAX_PARTS, sizeof *units}, string, start, count,
                     (uint8_t *)units);
}

bool jitscope_v8_text_read_narrow(struct jitscope_v8_heap *heap, uint64_t string, size_t start, size_t count,
                                  char *bytes) {
    return read_part(&(struct reading){heap, MAX_PARTS, 1}, string, start, count, (uint8_t *)bytes);
}

static void append_point(struct jitscope_buffer *text, uint32_t point) {
    if (point == 0 || (point >= 0xd800 && point < 0xe000))
        point = 0xfffd;
    char spelled[sizeof point + 1];
    jitscope_text_encode(point, spelled);
    jitscope_buffer_bytes(text, spelled, strlen(spelled));
}

char *jitscope_v8_text_copy(struct jitscope_v8_heap *heap, uint64_t string) {
    uint16_t units[MAX_COPIED_UNITS];
    int64_t length = jitscope_v8_text_length(heap, string);
    size_t count = JITSCOPE_MIN((size_t)length, MAX_COPIED_UNITS);
    if (length < 0 || !jitscope_v8_text_read(heap, string, 0, count, units))
        return NULL;
    struct jitscope_buffer text = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t point = units[i];
        if (point >> 10 == 0xd800 >> 10 && i + 1 < count && units[i + 1] >> 10 == 0xdc00 >> 10)
            point = 0x10000 + ((point & 0x3ff) << 10 | (units[++i] & 0x3ff));
        append_point(&text, point);
    }
    jitscope_buffer_string(&text, count < (size_t)length ? "…" : "");
    return jitscope_must_have(text.failed ? NULL : text.data);
}

char *jitscope_v8_text_copy_optional(struct jitscope_v8_heap *heap, uint64_t field) {
    return jitscope_v8_text_length(heap, field) == JITSCOPE_V8_NO_STRING ? jitscope_must_have(strdup(""))
                                                                         : jitscope_v8_text_copy(heap, field);
}
