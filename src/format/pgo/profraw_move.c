#include "format/pgo/profraw_move.h"

#include "base/array.h"

/* Functions come first, then vtables. */
static size_t count_targets(const struct jitscope_raw_image *image) {
    return jitscope_raw_image_record_count(image) +
           image->vtables.size / jitscope_profraw_vtable_record_size(sizeof(uint64_t));
}

static inline struct jitscope_raw_span span_of_target(const struct jitscope_raw_image *image, size_t target,
                                                      size_t function_count) {
    if (target < function_count) {
        jitscope_raw_image_read_ahead(image, target);
        uint64_t address = JITSCOPE_RAW_IMAGE_FIELD(uint64_t, image, target, image->layout.function);
        return (struct jitscope_raw_span){address, address + 1};
    }
    const struct __attribute__((packed, may_alias)) {
        uint64_t name_hash, address;
        uint32_t size;
    } *vtable =
        (const void *)(image->vtables.data +
                       (target - function_count) * jitscope_profraw_vtable_record_size(sizeof(uint64_t)));
    return (struct jitscope_raw_span){vtable->address, vtable->address + vtable->size};
}

static struct jitscope_raw_span join(struct jitscope_raw_span a, struct jitscope_raw_span b) {
    return (struct jitscope_raw_span){JITSCOPE_MIN(a.start, b.start), JITSCOPE_MAX(a.end, b.end)};
}

static bool holds(struct jitscope_raw_span span, uint64_t address) {
    return address >= span.start && address < span.end;
}

void jitscope_raw_move_start(const struct jitscope_raw_image *from, const struct jitscope_raw_image *to,
                             struct jitscope_raw_move *move_out) {
    /* Of the header's three deltas, only that of the names is an address. */
    uint64_t distance = to->names_delta - from->names_delta;
    struct jitscope_raw_span own = {UINT64_MAX, 0}, strays = own;
    size_t function_count = jitscope_raw_image_record_count(from);
    for (size_t target = 0, count = count_targets(from); target < count; target++) {
        struct jitscope_raw_span old = span_of_target(from, target, function_count);
        if (!old.start)
            continue;
        if (span_of_target(to, target, function_count).start - old.start == distance)
            own = join(own, old);
        else
            strays = join(strays, old);
    }
    *move_out = (struct jitscope_raw_move){from, to, distance, own, strays};
}

static bool find_stray(const struct jitscope_raw_move *move, uint64_t address, uint64_t *moved_out) {
    size_t function_count = jitscope_raw_image_record_count(move->from);
    for (size_t target = 0, count = count_targets(move->from); target < count; target++) {
        struct jitscope_raw_span old = span_of_target(move->from, target, function_count);
        if (holds(old, address)) {
            uint64_t start = span_of_target(move->to, target, function_count).start;
            *moved_out = start ? start + (address - old.start) : JITSCOPE_OTHER_VALUES;
            return true;
        }
    }
    return false;
}

uint64_t jitscope_raw_move_value(const struct jitscope_raw_move *move, uint64_t site, uint64_t value) {
    uint64_t moved;
    if (jitscope_site_kind(site) == JITSCOPE_PROFRAW_MEMOP_SIZES)
        return value;
    if (holds(move->strays, value) && find_stray(move, value, &moved))
        return moved;
    return holds(move->own, value) ? value + move->distance : JITSCOPE_OTHER_VALUES;
}
