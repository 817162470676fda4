/* Verifying that a module has a layout that was decoded from another. */
#include "pgo/profile/layout.h"

static bool same_bytes(const struct jitscope_buffer *kept, const struct jitscope_reader *given) {
    return kept->size == given->size && (!kept->size || memcmp(kept->data, given->data, kept->size) == 0);
}

/* Returns 0 if the sizes are the same, and the padding between them too. */
static inline uint64_t usual_sizes_differ(const struct jitscope_profraw_record *kept, const uint8_t *sizes) {
    uint64_t a[2], b[2];
    _Static_assert(offsetof(struct jitscope_profraw_record, counter_count) + sizeof a == sizeof *kept,
                   "the sizes come last");
    memcpy(a, (const char *)kept + offsetof(struct jitscope_profraw_record, counter_count), sizeof a);
    memcpy(b, sizes, sizeof b);
    return (a[0] ^ b[0]) | (a[1] ^ b[1]);
}

static inline uint64_t sizes_differ(const struct jitscope_profraw_record *a,
                                    const struct jitscope_profraw_record *b) {
    uint64_t difference = (a->counter_count ^ b->counter_count) | (a->bitmap_size ^ b->bitmap_size) |
                          (a->bitmap_offset ^ b->bitmap_offset);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        difference |= a->site_counts[kind] ^ b->site_counts[kind];
    return difference;
}

/* Gathers differences instead of branching on each. */
__attribute__((always_inline)) static inline bool same_records(const struct jitscope_module_layout *layout,
                                                               const struct jitscope_profraw_records *records,
                                                               bool is_usual, struct jitscope_slide *slide) {
    uint64_t changed = 0, displaced = 0, distance = slide->distance;
    for (size_t i = 0; i < records->count; i++) {
        const struct jitscope_profraw_record *kept = &layout->records[i];
        const uint8_t *bytes = records->data + i * records->layout.size;
        jitscope_profraw_read_ahead(kept);
        jitscope_profraw_stream_ahead(bytes);
        struct jitscope_profraw_record given = jitscope_profraw_record(records, i);
        changed |= (kept->name_hash ^ given.name_hash) | (kept->hash ^ given.hash) |
                   (kept->counter_offset ^ given.counter_offset) |
                   (is_usual ? usual_sizes_differ(kept, bytes + records->layout.counter_count)
                             : sizes_differ(kept, &given));
        displaced |= given.address ^ (kept->address + (distance & -(uint64_t)(kept->address != 0)));
    }
    slide->uniform = !displaced;
    return !changed;
}

bool jitscope_module_layout_matches(const struct jitscope_module_layout *layout,
                                    const struct jitscope_profraw_module *module,
                                    struct jitscope_slide *slide_out) {
    if (layout->version != module->version || layout->flags != module->flags ||
        layout->record_count != module->records.count || layout->counters_size != module->counters.size ||
        layout->bitmap_size != module->bitmap.size || !same_bytes(&layout->packed_names, &module->names) ||
        !same_bytes(&layout->packed_vtable_names, &module->vtable_names))
        return false;
    size_t first = layout->first_with_address;
    slide_out->distance =
        first < layout->record_count
            ? jitscope_profraw_record(&module->records, first).address - layout->records[first].address
            : 0;
    /* The quick loop passes over bitmaps and compares padding, so its "no" is not final. */
    struct jitscope_profraw_records usual;
    if (!layout->bitmap_size && jitscope_profraw_records_are_usual(&module->records, &usual) &&
        same_records(layout, &usual, true, slide_out))
        return true;
    return same_records(layout, &module->records, false, slide_out);
}
