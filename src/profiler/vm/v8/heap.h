/* Reads the objects in V8's heap, by their tagged pointers.
 *
 * The collector may have moved or freed an object since its pointer was taken. So each is read together with
 * its type, which the caller checks, and its fields come from that one copy.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_HEAP_H
#define JITSCOPE_PROFILER_VM_V8_HEAP_H

#include <string.h>

#include "base/buffer.h"
#include "profiler/vm/v8/layout.h"

enum { JITSCOPE_V8_OBJECT_BYTES = 128, JITSCOPE_V8_ARRAY_LENGTH = 8, JITSCOPE_V8_ARRAY_ITEMS = 16 };

struct jitscope_v8_object {
    uint64_t address; /* untagged */
    uint32_t type;
    uint8_t bytes[JITSCOPE_V8_OBJECT_BYTES]; /* may go past its end */
};

struct jitscope_v8_heap {
    const struct jitscope_vm_memory *memory;
    struct jitscope_v8_offsets at;
    struct jitscope_v8_numbers is;
    struct {
        uint64_t map;
        uint32_t type;
    } types[128];
    struct jitscope_v8_object recent[32]; /* since describing code asks for some several times */
    uint32_t recent_bits;
};

static inline bool jitscope_v8_is_pointer(uint64_t word) {
    return (word & 7) == 1 && word > UINT16_MAX && word >> 56 == 0;
}

static inline bool jitscope_v8_is_integer(uint64_t word) {
    return (uint32_t)word == 0;
}

static inline int32_t jitscope_v8_integer(uint64_t word) {
    return (int32_t)(word >> 32);
}

static inline uint64_t jitscope_v8_object_pointer(const struct jitscope_v8_object *object) {
    return object->address + 1;
}

static inline uint64_t jitscope_v8_object_word(const struct jitscope_v8_object *object, size_t offset) {
    uint64_t word;
    memcpy(&word, object->bytes + offset, sizeof word);
    return word;
}

static inline uint32_t jitscope_v8_object_u32(const struct jitscope_v8_object *object, size_t offset) {
    uint32_t number;
    memcpy(&number, object->bytes + offset, sizeof number);
    return number;
}

/* The type of the objects that have this map, or JITSCOPE_V8_ABSENT if it is no map. */
uint32_t jitscope_v8_heap_type_of_map(struct jitscope_v8_heap *heap, uint64_t pointer);

/* A few maps can die, so their types are not to be remembered for long. */
void jitscope_v8_heap_forget_maps(struct jitscope_v8_heap *heap);

/* Call it before each sample. */
void jitscope_v8_heap_forget_objects(struct jitscope_v8_heap *heap);

/* These follow an object that the collector has just moved. */
bool jitscope_v8_heap_read(struct jitscope_v8_heap *heap, uint64_t pointer,
                           struct jitscope_v8_object *object_out);
bool jitscope_v8_heap_read_as(struct jitscope_v8_heap *heap, uint64_t pointer, uint32_t type,
                              struct jitscope_v8_object *object_out);

/* For any kind of array of pointers. Returns its length, or 0 if it is none. */
size_t jitscope_v8_heap_read_array(struct jitscope_v8_heap *heap, uint64_t pointer,
                                   struct jitscope_v8_object *array_out);

/* Makes a weak pointer strong. Gives 0 for an item that is not there. */
uint64_t jitscope_v8_heap_item(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *array,
                               size_t index);

/* These replace the buffer's contents, and leave it empty on failure. The second is for an array of bytes. */
bool jitscope_v8_heap_copy(struct jitscope_v8_heap *heap, uint64_t address, size_t size,
                           struct jitscope_buffer *bytes);
bool jitscope_v8_heap_copy_array(struct jitscope_v8_heap *heap, uint64_t pointer,
                                 struct jitscope_buffer *bytes);

#endif
