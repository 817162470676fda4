#include "format/pgo/cells.h"

#include "base/array.h"

static const struct jitscope_cell *cell_at(const struct jitscope_cell_chunk *chunk, size_t position) {
    return (const void *)((const uint8_t *)chunk + position);
}

/* A cell that is being claimed has no size yet, and by the time a search is past its start, its middle may
 * look like a cell. Its size is visible by then, so the search is repeated until it finds nothing earlier. */
static size_t skip_unclaimed(const struct jitscope_cell_chunk *chunk, size_t start, size_t end) {
    for (size_t position = start; position < end;) {
        if (JITSCOPE_LOAD(cell_at(chunk, position)->size)) {
            end = position;
            position = start;
        } else {
            position += JITSCOPE_CELL_ALIGNMENT;
        }
    }
    return end;
}

static bool has_room(const struct jitscope_cell *cell, uint32_t type, uint64_t flags) {
    switch (type) {
    case JITSCOPE_CELL_SKETCH:
        return cell->size >= sizeof(struct jitscope_sketch_cell);
    case JITSCOPE_CELL_FUNCTION:
        return cell->size >= jitscope_function_cell_size((const void *)cell, flags);
    default:
        return type <= JITSCOPE_CELL_ADDRESS;
    }
}

const struct jitscope_cell *jitscope_cell_next(struct jitscope_cell_walk *walk) {
    const struct jitscope_cell_chunk *chunk = walk->chunk;
    uint64_t used = JITSCOPE_LOAD(chunk->used);
    size_t end = JITSCOPE_MIN(used, chunk->size) / JITSCOPE_CELL_ALIGNMENT * JITSCOPE_CELL_ALIGNMENT;
    walk->position = JITSCOPE_MAX(walk->position, sizeof *chunk);
    while ((walk->position = skip_unclaimed(chunk, walk->position, end)) < end) {
        const struct jitscope_cell *cell = cell_at(chunk, walk->position);
        uint32_t type = JITSCOPE_LOAD(cell->type), size = JITSCOPE_LOAD(cell->size);
        if (size % JITSCOPE_CELL_ALIGNMENT || size > end - walk->position ||
            !has_room(cell, type, chunk->flags)) {
            walk->failed = true;
            return NULL;
        }
        walk->position += size;
        if (type != JITSCOPE_CELL_PRIVATE)
            return cell;
    }
    return NULL;
}

/* Tries again if the slot may have gone to another value between the two reads. */
static struct jitscope_sketch_slot read_slot(const struct jitscope_sketch_cell *sketch, size_t index) {
    struct jitscope_sketch_slot slot;
    uint64_t generation;
    do {
        generation = JITSCOPE_LOAD(sketch->generation);
        slot.count = JITSCOPE_LOAD(sketch->slots[index].count);
        slot.value = JITSCOPE_LOAD(sketch->slots[index].value);
    } while (generation != JITSCOPE_LOAD(sketch->generation));
    return slot;
}

static uint64_t read_sketch(const struct jitscope_sketch_cell *sketch, uint64_t site,
                            struct jitscope_site_values *site_values) {
    if (JITSCOPE_LOAD(sketch->is_reset))
        return 0;
    /* Slots that change while they are read must not add up to more than was ever recorded. */
    uint64_t left = JITSCOPE_LOAD(sketch->whole.count);
    for (size_t i = 0; i < JITSCOPE_SKETCH_SLOTS; i++) {
        struct jitscope_sketch_slot slot = read_slot(sketch, i);
        uint64_t count = JITSCOPE_MIN(slot.count, left);
        jitscope_site_values_add(site_values, site, slot.value, count);
        left -= count;
    }
    jitscope_site_values_add(site_values, site, JITSCOPE_OTHER_VALUES, left);
    return JITSCOPE_LOAD(sketch->max_error);
}

uint64_t jitscope_cell_read_values(const struct jitscope_value_cell *cell, uint64_t site,
                                   struct jitscope_site_values *site_values) {
    if (JITSCOPE_LOAD(cell->head.type) == JITSCOPE_CELL_SKETCH)
        return read_sketch((const void *)cell, site, site_values);
    uint64_t count_at_reset = JITSCOPE_LOAD(cell->count_at_reset);
    uint64_t count = JITSCOPE_LOAD(cell->count);
    if (count > count_at_reset)
        jitscope_site_values_add(site_values, site, JITSCOPE_LOAD(cell->value), count - count_at_reset);
    return 0;
}

uint64_t jitscope_function_cell_size(const struct jitscope_function_cell *cell, uint64_t flags) {
    return sizeof *cell + cell->counter_count * jitscope_profraw_counter_size(flags) + cell->bitmap_size +
           cell->name_size + 1;
}

struct jitscope_rt_record jitscope_function_cell_record(const struct jitscope_function_cell *cell,
                                                        uint64_t flags) {
    const uint8_t *counters = (const uint8_t *)(cell + 1);
    const uint8_t *bitmap = counters + cell->counter_count * jitscope_profraw_counter_size(flags);
    struct jitscope_rt_record record = {
        .name = (const char *)bitmap + cell->bitmap_size,
        .name_size = cell->name_size,
        .name_hash = cell->name_hash,
        .hash = cell->hash,
        .counters = counters,
        .counter_count = cell->counter_count,
        .bitmap = bitmap,
        .bitmap_size = cell->bitmap_size,
    };
    memcpy(record.site_counts, cell->site_counts, sizeof record.site_counts);
    return record;
}
