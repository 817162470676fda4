/* What the parts of the reader share about one JVM. reader.h gives the design. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_JVM_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_JVM_H

#include <string.h>

#include "profiler/vm/body.h"
#include "profiler/vm/hotspot/cache.h"
#include "profiler/vm/hotspot/layout.h"

enum { JITSCOPE_HOTSPOT_MAX_HEAPS = 8 };

/* One part of the code cache. */
struct jitscope_hotspot_heap {
    uint64_t start, size;
    uint64_t segment_map;
    uint32_t segment_shift;
};

/* How one object refers to another. */
enum jitscope_hotspot_references {
    JITSCOPE_HOTSPOT_PLAIN,
    JITSCOPE_HOTSPOT_COMPRESSED,
    JITSCOPE_HOTSPOT_COLOURED
};

struct jitscope_hotspot_jvm {
    const struct jitscope_vm_subject *subject;
    const struct jitscope_vm_memory *memory;
    struct jitscope_hotspot_layout layout;
    const char *top_tier; /* the name of the optimising compiler */

    struct jitscope_hotspot_heap heaps[JITSCOPE_HOTSPOT_MAX_HEAPS];
    size_t heap_count;
    uint64_t call_stub_return; /* where a Java method returns to the VM */
    uint64_t stub_list;        /* the address of StubCodeDesc::_list, once it is known */
    unsigned stub_list_searches;

    struct jitscope_hotspot_cache blobs, methods;
    struct jitscope_table blob_hints; /* where a blob started, by the addresses that were found in it */

    /* For virtual threads. */
    enum jitscope_hotspot_references references;
    uint64_t enter_special; /* the address of the variable that points to that method's blob, or 0 */
    uint64_t enter_special_code;
    struct {
        uint64_t carrier_sp; /* as in chunks.h; 0 unless frames were named */
        JITSCOPE_ARRAY(struct jitscope_vm_body *) bodies;
    } frozen; /* of the present sample */
};

/* NULL for an address outside the code cache. */
static inline const struct jitscope_hotspot_heap *
jitscope_hotspot_heap_of(const struct jitscope_hotspot_jvm *jvm, uint64_t address) {
    for (size_t i = 0; i < jvm->heap_count; i++)
        if (address - jvm->heaps[i].start < jvm->heaps[i].size)
            return &jvm->heaps[i];
    return NULL;
}

/* A copy of the start of one of the JVM's structures. */
struct jitscope_hotspot_struct {
    uint64_t address;
    size_t size;
    uint8_t bytes[JITSCOPE_HOTSPOT_LARGEST_STRUCT];
};

/* An unsigned field of up to 8 bytes; 0 if it is absent. */
static inline uint64_t jitscope_hotspot_field(const struct jitscope_hotspot_struct *copy, uint64_t offset,
                                              size_t size) {
    uint64_t value = 0;
    if (offset < copy->size && size <= copy->size - offset)
        memcpy(&value, copy->bytes + offset, size);
    return value;
}

/* The same for a field that the entry depends on. */
static inline uint64_t jitscope_hotspot_witness(const struct jitscope_hotspot_struct *copy, uint64_t offset,
                                                size_t size, struct jitscope_hotspot_entry *entry) {
    uint64_t value = jitscope_hotspot_field(copy, offset, size);
    jitscope_hotspot_entry_rely(entry, copy->address + offset, &value, size);
    return value;
}

#endif
