#include "profiler/vm/hotspot/code_cache.h"

#include "base/must.h"
#include "profiler/vm/hotspot/nmethod.h"

enum {
    WORD = sizeof(uint64_t),
    SMALLEST_SHIFT = 4,
    LARGEST_SHIFT = 12,
    MAX_BLOB_SIZE = 16 << 20,
    MAX_FRAME_WORDS = 1 << 17,
    HINT_SHIFT = 6,
    MAX_HINTS = 1 << 16,
};

static bool add_heap(struct jitscope_hotspot_jvm *jvm, uint64_t address) {
    const struct jitscope_hotspot_layout *layout = &jvm->layout;
    uint64_t start = jitscope_vm_read_u64(jvm->memory, address + layout->heap.memory + layout->heap.start);
    uint64_t end = jitscope_vm_read_u64(jvm->memory, address + layout->heap.memory + layout->heap.end);
    struct jitscope_hotspot_heap heap = {
        start, end - start,
        jitscope_vm_read_u64(jvm->memory, address + layout->heap.segment_map + layout->heap.start),
        jitscope_vm_read_u32(jvm->memory, address + layout->heap.segment_shift)};
    jvm->heaps[jvm->heap_count++] = heap;
    return start && start < end && heap.size <= UINT32_MAX && heap.segment_shift >= SMALLEST_SHIFT &&
           heap.segment_shift <= LARGEST_SHIFT;
}

bool jitscope_hotspot_code_cache_open(struct jitscope_hotspot_jvm *jvm) {
    const struct jitscope_hotspot_layout *layout = &jvm->layout;
    if (layout->statics.heaps == JITSCOPE_HOTSPOT_ABSENT)
        return add_heap(jvm, jitscope_vm_read_u64(jvm->memory, layout->statics.heap));
    uint64_t array = jitscope_vm_read_u64(jvm->memory, layout->statics.heaps);
    uint64_t items = jitscope_vm_read_u64(jvm->memory, array + layout->array.items);
    uint32_t count = jitscope_vm_read_u32(jvm->memory, array + layout->array.length);
    bool is_sound = count > 0 && count <= JITSCOPE_HOTSPOT_MAX_HEAPS;
    for (uint64_t i = 0; is_sound && i < count; i++)
        is_sound = add_heap(jvm, jitscope_vm_read_u64(jvm->memory, items + i * WORD));
    return is_sound;
}

/* Each segment's byte says how far to go back, until one says 0. Returns 0 for free memory. */
static uint64_t find_block(const struct jitscope_hotspot_jvm *jvm, const struct jitscope_hotspot_heap *heap,
                           uint64_t address) {
    enum { FREE = 0xff };
    uint8_t window[2048];
    uint64_t segment = (address - heap->start) >> heap->segment_shift, first = segment + 1;
    uint64_t lowest = segment - JITSCOPE_MIN(segment, (uint64_t)MAX_BLOB_SIZE >> heap->segment_shift);
    for (;;) {
        if (segment < first) {
            first = segment - JITSCOPE_MIN(segment, sizeof window - 1);
            if (!jitscope_vm_read(jvm->memory, heap->segment_map + first, window, segment - first + 1))
                return 0;
        }
        uint8_t distance = window[segment - first];
        if (distance == 0)
            return heap->start + (segment << heap->segment_shift);
        if (distance == FREE || distance > segment - lowest)
            return 0;
        segment -= distance;
    }
}

static enum jitscope_hotspot_kind kind_of(const char *name) {
    static const struct {
        const char *name;
        enum jitscope_hotspot_kind kind;
    } kinds[] = {
        {"nmethod", JITSCOPE_HOTSPOT_COMPILED},
        {"native nmethod", JITSCOPE_HOTSPOT_NATIVE_WRAPPER},
        {"Interpreter", JITSCOPE_HOTSPOT_INTERPRETER},
        {"I2C/C2I adapters", JITSCOPE_HOTSPOT_ADAPTERS},
        {"MethodHandles adapters", JITSCOPE_HOTSPOT_ADAPTERS},
        {"vtable chunks", JITSCOPE_HOTSPOT_DISPATCH},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(kinds); i++)
        if (strcmp(name, kinds[i].name) == 0)
            return kinds[i].kind;
    return JITSCOPE_HOTSPOT_STUBS;
}

static bool read_header(struct jitscope_hotspot_jvm *jvm, uint64_t block, struct jitscope_hotspot_blob *blob,
                        struct jitscope_hotspot_struct *header) {
    const struct jitscope_hotspot_layout *layout = &jvm->layout;
    uint8_t is_used = 0;
    header->address = block + layout->block.size;
    header->size = jitscope_vm_read_some(jvm->memory, header->address, header->bytes, layout->nmethod.size);
    if (!jitscope_vm_read(jvm->memory, block + layout->block.is_used, &is_used, 1) || is_used != 1)
        return false;
    jitscope_hotspot_entry_rely(&blob->entry, block + layout->block.is_used, &is_used, 1);
    uint64_t size = jitscope_hotspot_witness(header, layout->blob.length, sizeof(uint32_t), &blob->entry);
    uint64_t name = jitscope_hotspot_witness(header, layout->blob.name, WORD, &blob->entry);
    jitscope_hotspot_text_read(jvm->memory, name, blob->name, sizeof blob->name);
    blob->kind = kind_of(blob->name);

    uint64_t start = jitscope_hotspot_field(header, layout->blob.code_offset, sizeof(uint32_t));
    uint64_t end = jitscope_hotspot_field(header, layout->blob.data_offset, sizeof(uint32_t));
    if (layout->blob.code_begin != JITSCOPE_HOTSPOT_ABSENT) {
        start = jitscope_hotspot_field(header, layout->blob.code_begin, WORD) - header->address;
        end = jitscope_hotspot_field(header, layout->blob.code_end, WORD) - header->address;
    }
    blob->code = (struct jitscope_vm_span){header->address + start, end - start};
    uint64_t frame_words = jitscope_hotspot_field(header, layout->blob.frame_words, sizeof(uint32_t));
    blob->frame_size = frame_words <= MAX_FRAME_WORDS ? frame_words * WORD : 0;
    return *blob->name && start < end && end <= size && size <= MAX_BLOB_SIZE;
}

static void destroy(struct jitscope_hotspot_entry *entry) {
    struct jitscope_hotspot_blob *blob = (struct jitscope_hotspot_blob *)entry;
    for (size_t i = 0; i < blob->bodies.count; i++)
        jitscope_vm_body_release(blob->bodies.items[i]);
    free(blob->bodies.items);
    free(blob->places.items);
    free(blob->method_entries.items);
    free(blob);
}

static struct jitscope_hotspot_blob *read_blob(struct jitscope_hotspot_jvm *jvm, uint64_t block) {
    struct jitscope_hotspot_struct header;
    struct jitscope_hotspot_blob *blob = jitscope_must_allocate(1, sizeof *blob);
    blob->entry = (struct jitscope_hotspot_entry){.destroy = destroy, .footprint = sizeof *blob};
    if (!read_header(jvm, block, blob, &header) ||
        (jitscope_hotspot_blob_is_method(blob) && !jitscope_hotspot_nmethod_read(jvm, &header, blob))) {
        destroy(&blob->entry);
        return NULL;
    }
    return jitscope_hotspot_cache_add(&jvm->blobs, block, &blob->entry) ? blob : NULL;
}

struct jitscope_hotspot_blob *jitscope_hotspot_code_cache_find(struct jitscope_hotspot_jvm *jvm,
                                                               uint64_t address, bool is_doubted) {
    const struct jitscope_hotspot_heap *heap = jitscope_hotspot_heap_of(jvm, address);
    if (!heap)
        return NULL;
    uint64_t block = jitscope_table_get(&jvm->blob_hints, address >> HINT_SHIFT);
    struct jitscope_hotspot_blob *blob = jitscope_hotspot_cache_find(&jvm->blobs, block, is_doubted);
    if (blob && jitscope_vm_span_holds(blob->code, address))
        return blob;
    if (!(block = find_block(jvm, heap, address)))
        return NULL;
    if (jvm->blob_hints.count >= MAX_HINTS)
        jitscope_table_free(&jvm->blob_hints);
    jitscope_must_succeed(jitscope_table_put(&jvm->blob_hints, address >> HINT_SHIFT, block));
    if (!(blob = jitscope_hotspot_cache_find(&jvm->blobs, block, true)))
        blob = read_blob(jvm, block);
    return blob && jitscope_vm_span_holds(blob->code, address) ? blob : NULL;
}

uint64_t jitscope_hotspot_code_cache_code_of(struct jitscope_hotspot_jvm *jvm, uint64_t header) {
    struct jitscope_hotspot_struct copy;
    struct jitscope_hotspot_blob blob = {0};
    return read_header(jvm, header - jvm->layout.block.size, &blob, &copy) ? blob.code.address : 0;
}
