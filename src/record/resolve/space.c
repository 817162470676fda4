#include "record/resolve/space.h"

#include <string.h>

#include "base/must.h"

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

void jitscope_address_space_map(struct jitscope_address_space *space, struct jitscope_region region) {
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
    if (first < end && regions[first].start < region.start) {
        pieces[piece_count] = regions[first];
        pieces[piece_count++].end = region.start;
    }
    pieces[piece_count++] = region;
    if (first < end && regions[end - 1].end > region.end) {
        struct jitscope_region rest = regions[end - 1];
        rest.file_offset += region.end - rest.start;
        rest.start = region.end;
        pieces[piece_count++] = rest;
    }
    memmove(&regions[first + piece_count], &regions[end], (count - end) * sizeof *regions);
    memcpy(&regions[first], pieces, piece_count * sizeof *regions);
    space->regions.count = count - (end - first) + piece_count;
}
