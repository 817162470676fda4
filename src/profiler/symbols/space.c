#include "profiler/symbols/space.h"

#include <string.h>

#include "base/must.h"
#include "profiler/symbols/binary.h"

void jitscope_address_space_copy(struct jitscope_address_space *copy,
                                 const struct jitscope_address_space *space) {
    for (size_t i = 0; i < space->regions.count; i++) {
        JITSCOPE_MUST_APPEND(&copy->regions, space->regions.items[i]);
        jitscope_binary_retain(space->regions.items[i].binary);
    }
}

void jitscope_address_space_free(struct jitscope_address_space *space) {
    for (size_t i = 0; i < space->regions.count; i++)
        jitscope_binary_release(space->regions.items[i].binary);
    free(space->regions.items);
}

/* Free of branches on the data: the unwinder asks about every word of some frames, in no order. */
static size_t first_ending_after(const struct jitscope_address_space *space, uint64_t address) {
    size_t low = 0, count = space->regions.count;
    for (; count > 1; count -= count / 2)
        low += space->regions.items[low + count / 2 - 1].end <= address ? count / 2 : 0;
    return low + (count == 1 && space->regions.items[low].end <= address);
}

const struct jitscope_region *jitscope_address_space_find(const struct jitscope_address_space *space,
                                                          uint64_t address) {
    size_t index = first_ending_after(space, address);
    if (index == space->regions.count || space->regions.items[index].start > address)
        return NULL;
    return &space->regions.items[index];
}

bool jitscope_address_space_would_change_a_binary(const struct jitscope_address_space *space,
                                                  struct jitscope_region region) {
    const struct jitscope_region *regions = space->regions.items;
    for (size_t i = first_ending_after(space, region.start);
         i < space->regions.count && regions[i].start < region.end; i++)
        if (region.binary || regions[i].binary)
            return true;
    return false;
}

/* A JIT that protects its code page by page would otherwise leave a region for each page. */
static void absorb_neighbours(const struct jitscope_address_space *space, struct jitscope_region *region) {
    const struct jitscope_region *before = jitscope_address_space_find(space, region->start - 1);
    const struct jitscope_region *after = jitscope_address_space_find(space, region->end);
    if (before && !before->binary)
        region->start = before->start;
    if (after && !after->binary)
        region->end = after->end;
}

/* With a reference of its own. */
static struct jitscope_region part_of(const struct jitscope_region *region, uint64_t start, uint64_t end) {
    struct jitscope_region part = *region;
    part.start = JITSCOPE_MAX(start, region->start);
    part.end = JITSCOPE_MIN(end, region->end);
    part.file_offset = jitscope_region_file_offset(region, part.start);
    jitscope_binary_retain(part.binary);
    return part;
}

static void replace(struct jitscope_address_space *space, struct jitscope_region region) {
    if (!region.binary)
        absorb_neighbours(space, &region);
    size_t count = space->regions.count;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&space->regions, count + 2));
    struct jitscope_region *regions = space->regions.items;
    size_t first = first_ending_after(space, region.start), end = first;
    while (end < count && regions[end].start < region.end)
        end++;

    struct jitscope_region pieces[3];
    size_t piece_count = 0;
    if (first < end && regions[first].start < region.start)
        pieces[piece_count++] = part_of(&regions[first], 0, region.start);
    pieces[piece_count++] = region;
    if (first < end && regions[end - 1].end > region.end)
        pieces[piece_count++] = part_of(&regions[end - 1], region.end, UINT64_MAX);
    for (size_t i = first; i < end; i++)
        jitscope_binary_release(regions[i].binary);
    memmove(&regions[first + piece_count], &regions[end], (count - end) * sizeof *regions);
    memcpy(&regions[first], pieces, piece_count * sizeof *regions);
    space->regions.count = count - (end - first) + piece_count;
}

void jitscope_address_space_map(struct jitscope_address_space *space, struct jitscope_region region) {
    JITSCOPE_ARRAY(struct jitscope_region) covered = {0};
    const struct jitscope_region *regions = space->regions.items;
    for (size_t i = first_ending_after(space, region.start);
         !region.binary && i < space->regions.count && regions[i].start < region.end; i++)
        if (regions[i].binary && jitscope_binary_mapped_image(regions[i].binary))
            JITSCOPE_MUST_APPEND(&covered, part_of(&regions[i], region.start, region.end));
    replace(space, region);
    for (size_t i = 0; i < covered.count; i++) {
        covered.items[i].may_be_copy = true;
        replace(space, covered.items[i]);
    }
    free(covered.items);
}
