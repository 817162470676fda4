#include "profiler/vm/v8/heap.h"

#include "base/must.h"
#include "base/table.h"

enum {
    MAP_TYPE = 12,
    FIRST_PROGRAM_TYPE = 1024, /* the maps of the program's own objects come and go */
    WEAK_BIT = 2,
    MAX_COPY = 4 << 20,
};

struct map {
    uint64_t map;
    uint8_t sizes[MAP_TYPE - sizeof(uint64_t)];
    uint16_t type;
};

static bool read_map(const struct jitscope_v8_heap *heap, uint64_t pointer, struct map *map_out) {
    return jitscope_v8_is_pointer(pointer) &&
           jitscope_vm_read(heap->memory, pointer - 1, map_out, sizeof *map_out);
}

uint32_t jitscope_v8_heap_type_of_map(struct jitscope_v8_heap *heap, uint64_t pointer) {
    size_t slot = jitscope_hash_u64(pointer) % JITSCOPE_COUNT_OF(heap->types);
    if (pointer && heap->types[slot].map == pointer)
        return heap->types[slot].type;
    struct map map, meta_map;
    if (!read_map(heap, pointer, &map) || !read_map(heap, map.map, &meta_map) ||
        meta_map.type != heap->is.map)
        return JITSCOPE_V8_ABSENT;
    if (map.type < FIRST_PROGRAM_TYPE || map.type == heap->is.first_function) {
        heap->types[slot].map = pointer;
        heap->types[slot].type = map.type;
    }
    return map.type;
}

void jitscope_v8_heap_forget_maps(struct jitscope_v8_heap *heap) {
    memset(heap->types, 0, sizeof heap->types);
}

void jitscope_v8_heap_forget_objects(struct jitscope_v8_heap *heap) {
    heap->recent_bits = 0;
}

static bool read_afresh(struct jitscope_v8_heap *heap, uint64_t pointer,
                        struct jitscope_v8_object *object_out) {
    for (int moves = 0; moves < 3 && jitscope_v8_is_pointer(pointer); moves++) {
        *object_out = (struct jitscope_v8_object){.address = pointer - 1};
        jitscope_vm_read_some(heap->memory, object_out->address, object_out->bytes, sizeof object_out->bytes);
        uint64_t map = jitscope_v8_object_word(object_out, 0);
        if (jitscope_v8_is_pointer(map)) {
            object_out->type = jitscope_v8_heap_type_of_map(heap, map);
            return object_out->type != JITSCOPE_V8_ABSENT;
        }
        pointer = map + 1; /* the new address is left in place of the map, untagged */
    }
    return false;
}

bool jitscope_v8_heap_read(struct jitscope_v8_heap *heap, uint64_t pointer,
                           struct jitscope_v8_object *object_out) {
    size_t slot = jitscope_hash_u64(pointer) % JITSCOPE_COUNT_OF(heap->recent);
    if (heap->recent_bits & 1U << slot && jitscope_v8_object_pointer(&heap->recent[slot]) == pointer) {
        *object_out = heap->recent[slot];
        return true;
    }
    if (!read_afresh(heap, pointer, object_out))
        return false;
    heap->recent[slot] = *object_out;
    heap->recent_bits |= 1U << slot;
    return true;
}

bool jitscope_v8_heap_read_as(struct jitscope_v8_heap *heap, uint64_t pointer, uint32_t type,
                              struct jitscope_v8_object *object_out) {
    return jitscope_v8_heap_read(heap, pointer, object_out) && object_out->type == type;
}

static size_t length_of(const struct jitscope_v8_object *array) {
    int32_t length = jitscope_v8_integer(jitscope_v8_object_word(array, JITSCOPE_V8_ARRAY_LENGTH));
    return length < 0 ? 0 : (size_t)length;
}

size_t jitscope_v8_heap_read_array(struct jitscope_v8_heap *heap, uint64_t pointer,
                                   struct jitscope_v8_object *array_out) {
    if (!jitscope_v8_heap_read(heap, pointer, array_out))
        return 0;
    uint32_t type = array_out->type;
    bool is_array = type == heap->is.fixed_array || type == heap->is.weak_array ||
                    type == heap->is.trusted_array || type == heap->is.trusted_weak_array ||
                    type == heap->is.protected_array;
    return is_array ? length_of(array_out) : 0;
}

uint64_t jitscope_v8_heap_item(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *array,
                               size_t index) {
    if (index >= length_of(array))
        return 0;
    size_t offset = JITSCOPE_V8_ARRAY_ITEMS + index * sizeof(uint64_t);
    uint64_t item = offset < sizeof array->bytes
                        ? jitscope_v8_object_word(array, offset)
                        : jitscope_vm_read_u64(heap->memory, array->address + offset);
    return item & ~(uint64_t)WEAK_BIT;
}

bool jitscope_v8_heap_copy(struct jitscope_v8_heap *heap, uint64_t address, size_t size,
                           struct jitscope_buffer *bytes) {
    jitscope_buffer_clear(bytes);
    if (size == 0 || size > MAX_COPY)
        return false;
    if (!jitscope_vm_read(heap->memory, address, jitscope_must_have(jitscope_buffer_extend(bytes, size)),
                          size))
        jitscope_buffer_clear(bytes);
    return bytes->size > 0;
}

bool jitscope_v8_heap_copy_array(struct jitscope_v8_heap *heap, uint64_t pointer,
                                 struct jitscope_buffer *bytes) {
    struct jitscope_v8_object array;
    jitscope_buffer_clear(bytes);
    return jitscope_v8_heap_read(heap, pointer, &array) &&
           (array.type == heap->is.byte_array || array.type == heap->is.trusted_byte_array) &&
           jitscope_v8_heap_copy(heap, array.address + JITSCOPE_V8_ARRAY_ITEMS, length_of(&array), bytes);
}
