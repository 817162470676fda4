/* Memory for cells, in chunks that are anonymous or part of a live file. Cells never move and are not freed
 * one by one. Taking a cell needs no malloc, and a signal handler may do it. */
#ifndef JITSCOPE_PGO_RUNTIME_STORE_H
#define JITSCOPE_PGO_RUNTIME_STORE_H

#include "format/pgo/cells.h"
#include "pgo/runtime/shared_file.h"

/* Puts a cell at the head of a list that other threads read and add to. */
#define JITSCOPE_PUSH(first, cell, link)                                                                     \
    do {                                                                                                     \
        (cell)->link = JITSCOPE_LOAD(first);                                                                 \
    } while (!__atomic_compare_exchange_n(&(first), &(cell)->link, (cell), false, __ATOMIC_ACQ_REL,          \
                                          __ATOMIC_ACQUIRE))

/* Zero it to start. */
struct jitscope_cell_store {
    struct jitscope_cell_chunk *newest;
    struct jitscope_cell_chunk pattern;    /* what every chunk's header says of its owner */
    const struct jitscope_live_file *file; /* NULL for anonymous memory */
    int status;                            /* the first reason why a value went unrecorded */
};

/* A zeroed cell of at least `size` bytes, of type JITSCOPE_CELL_PRIVATE. */
int jitscope_cell_store_take(struct jitscope_cell_store *store, size_t size, void **cell_out);

/* Makes the first chunk now rather than when it is needed. */
int jitscope_cell_store_start(struct jitscope_cell_store *store);

/* Makes every value cell and sketch count as empty. */
void jitscope_cell_store_reset_values(struct jitscope_cell_store *store);

/* In a forked child: carries on with a copy of the file's chunks, and leaves the file to the parent. */
void jitscope_cell_store_detach(struct jitscope_cell_store *store);

/* Starts afresh while threads may be recording. The old cells, which are anonymous, turn to zeros and so
 * match nothing. */
void jitscope_cell_store_drop_cells(struct jitscope_cell_store *store);

/* Gives the memory back. With `keep_readable`, the addresses stay mapped and read as zeros, for the sake of
 * threads whose tables still point to value cells. */
void jitscope_cell_store_free(struct jitscope_cell_store *store, bool keep_readable);

#endif
