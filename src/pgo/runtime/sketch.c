#include "pgo/runtime/sketch.h"

#include "base/array.h"

/* The index's entry for this value, or the empty one where it belongs. */
static uint8_t *look_up(struct jitscope_sketch *sketch, uint64_t value) {
    for (size_t position = value * JITSCOPE_KEY_SCRAMBLE / (UINT64_MAX / JITSCOPE_SKETCH_INDEX_SIZE + 1);;
         position++) {
        uint8_t *entry = &sketch->index[position % JITSCOPE_SKETCH_INDEX_SIZE];
        if (!*entry || JITSCOPE_LOAD(sketch->cell.slots[*entry - 1].value) == value)
            return entry;
    }
}

/* Takes `amount` from every count, which frees the slots that had no more. */
static void decay(struct jitscope_sketch *sketch, uint64_t amount) {
    memset(sketch->index, 0, sizeof sketch->index);
    for (size_t i = 0; i < JITSCOPE_SKETCH_SLOTS; i++) {
        struct jitscope_sketch_slot *slot = &sketch->cell.slots[i];
        JITSCOPE_STORE(slot->count, slot->count - JITSCOPE_MIN(slot->count, amount));
        if (slot->count)
            *look_up(sketch, JITSCOPE_LOAD(slot->value)) = i + 1;
    }
    sketch->next_free = 0;
    JITSCOPE_STORE(sketch->cell.generation, sketch->cell.generation + 1);
}

static void empty(struct jitscope_sketch *sketch) {
    decay(sketch, UINT64_MAX);
    JITSCOPE_STORE(sketch->cell.whole.count, 0);
    JITSCOPE_STORE(sketch->cell.max_error, 0);
    JITSCOPE_STORE(sketch->cell.is_reset, false);
}

/* Returns false if the value has no slot and none is free. */
static bool try_add(struct jitscope_sketch *sketch, uint64_t value, uint64_t count) {
    struct jitscope_sketch_slot *slots = sketch->cell.slots;
    uint8_t *entry = look_up(sketch, value);
    if (!*entry) {
        while (sketch->next_free < JITSCOPE_SKETCH_SLOTS && slots[sketch->next_free].count)
            sketch->next_free++;
        if (sketch->next_free == JITSCOPE_SKETCH_SLOTS)
            return false;
        JITSCOPE_STORE(slots[sketch->next_free].value, value);
        *entry = ++sketch->next_free;
    }
    JITSCOPE_STORE(slots[*entry - 1].count, slots[*entry - 1].count + count);
    return true;
}

void jitscope_sketch_add(struct jitscope_sketch *sketch, uint64_t value, uint64_t count) {
    struct jitscope_sketch_cell *cell = &sketch->cell;
    if (JITSCOPE_LOAD(cell->is_reset))
        empty(sketch);
    JITSCOPE_STORE(cell->whole.count, cell->whole.count + count);
    while (count && !try_add(sketch, value, count)) {
        uint64_t loss = count;
        for (size_t i = 0; i < JITSCOPE_SKETCH_SLOTS && loss > 1; i++)
            loss = JITSCOPE_MIN(loss, cell->slots[i].count);
        JITSCOPE_STORE(cell->max_error, cell->max_error + loss);
        decay(sketch, loss);
        count -= loss;
    }
}

bool jitscope_sketch_try_increase(struct jitscope_sketch *sketch, uint64_t value, uint64_t count) {
    struct jitscope_sketch_cell *cell = &sketch->cell;
    uint8_t entry = *look_up(sketch, value);
    if (!entry || JITSCOPE_LOAD(cell->is_reset))
        return false;
    JITSCOPE_STORE(cell->whole.count, cell->whole.count + count);
    JITSCOPE_STORE(cell->slots[entry - 1].count, cell->slots[entry - 1].count + count);
    return true;
}
