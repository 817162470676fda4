/* The frequent values of an unbounded stream in bounded memory (Misra and Gries).
 *
 * When a new value finds all 255 slots taken, every count and the new value's own lose 1. Each such round
 * discards 256 records, so no count is too low by more than 1/256 of the total, and none is ever too high.
 */
#ifndef JITSCOPE_PGO_RUNTIME_SKETCH_H
#define JITSCOPE_PGO_RUNTIME_SKETCH_H

#include "format/pgo/cells.h"

enum { JITSCOPE_SKETCH_INDEX_SIZE = 1024 };

/* Starts as zeros. What follows the cell is for its own thread alone. */
struct jitscope_sketch {
    struct jitscope_sketch_cell cell;
    uint8_t index[JITSCOPE_SKETCH_INDEX_SIZE]; /* a hash table of slots, counted from 1 */
    unsigned next_free;                        /* no slot before this one is free */
};

void jitscope_sketch_add(struct jitscope_sketch *sketch, uint64_t value, uint64_t count);

/* The same for a value that has a slot. Returns false, with nothing counted, for any other. */
bool jitscope_sketch_try_increase(struct jitscope_sketch *sketch, uint64_t value, uint64_t count);

#endif
