#include "pgo/runtime/store.h"

#include "base/array.h"
#include "format/pgo/live_profile.h"
#include "pgo/runtime/kernel.h"

enum { FIRST_CHUNK_SIZE = 16 * 1024, LARGEST_USUAL_CHUNK_SIZE = 1024 * 1024 };

/* A short process pays more for the faults in its chunks than for counting in them. */
enum { LARGEST_POPULATED_SIZE = 128 * 1024 };

/* The header goes in with one write, so a process that dies leaves either zeros or a chunk. */
static long map_in_turn(struct jitscope_turn *turn, const struct jitscope_cell_chunk *header) {
    int64_t offset = jitscope_turn_extend(turn, getpagesize(), header->size);
    if (offset < 0)
        return offset;
    int result = jitscope_turn_swap_magic(turn, JITSCOPE_PROFRAW_MAGIC_64, JITSCOPE_LIVE_MAGIC);
    if (result >= 0)
        result = jitscope_turn_write_at(turn, offset, header, sizeof *header);
    return result < 0 ? result : jitscope_kernel_map(header->size, turn->fd, offset);
}

static long map_from_file(const struct jitscope_live_file *file, const struct jitscope_cell_chunk *header) {
    struct jitscope_shield shield;
    jitscope_shield_raise(&shield, true);
    struct jitscope_turn turn;
    long result = jitscope_live_file_turn(file, &turn);
    if (result == 0) {
        result = map_in_turn(&turn, header);
        jitscope_turn_end(&turn);
    }
    jitscope_shield_lower(&shield);
    return result;
}

/* Succeeds too if another thread has put a chunk after `full` first. */
static int add_chunk(struct jitscope_cell_store *store, struct jitscope_cell_chunk *full, size_t room) {
    uint64_t usual_size = full ? JITSCOPE_MIN(2 * full->size, LARGEST_USUAL_CHUNK_SIZE) : FIRST_CHUNK_SIZE;
    struct jitscope_cell_chunk header = store->pattern;
    header.magic = JITSCOPE_CHUNK_MAGIC;
    header.version = JITSCOPE_CHUNK_VERSION;
    header.size = jitscope_round_up(JITSCOPE_MAX(usual_size, sizeof header + room), getpagesize());
    header.used = sizeof header;
    header.previous = full;
    const struct jitscope_live_file *file = JITSCOPE_LOAD(store->file);
    long address = file ? map_from_file(file, &header) : jitscope_kernel_map(header.size, -1, 0);
    if (address < 0)
        return address;
    struct jitscope_cell_chunk *chunk = (void *)address;
    if (!file && full && header.size <= LARGEST_POPULATED_SIZE)
        jitscope_kernel_populate(chunk, header.size);
    *chunk = header;
    if (!__atomic_compare_exchange_n(&store->newest, &full, chunk, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        JITSCOPE_KERNEL(munmap, chunk, header.size);
    return 0;
}

int jitscope_cell_store_start(struct jitscope_cell_store *store) {
    return add_chunk(store, NULL, 0);
}

int jitscope_cell_store_take(struct jitscope_cell_store *store, size_t size, void **cell_out) {
    size = jitscope_round_up(size, JITSCOPE_CELL_ALIGNMENT);
    for (;;) {
        struct jitscope_cell_chunk *chunk = JITSCOPE_LOAD(store->newest);
        uint64_t offset = chunk ? __atomic_fetch_add(&chunk->used, size, __ATOMIC_RELAXED) : 0;
        if (chunk && offset + size <= chunk->size) {
            struct jitscope_cell *cell = (void *)((char *)chunk + offset);
            /* An exchange, so that no write to the cell's body can be seen before its size. */
            __atomic_exchange_n(&cell->size, size, __ATOMIC_SEQ_CST);
            *cell_out = cell;
            return 0;
        }
        int result = add_chunk(store, chunk, size);
        if (result < 0)
            return result;
    }
}

void jitscope_cell_store_reset_values(struct jitscope_cell_store *store) {
    for (struct jitscope_cell_chunk *chunk = JITSCOPE_LOAD(store->newest); chunk; chunk = chunk->previous) {
        struct jitscope_cell_walk walk = {.chunk = chunk};
        for (const struct jitscope_cell *cell; (cell = jitscope_cell_next(&walk));) {
            struct jitscope_value_cell *value = (void *)cell;
            if (cell->type == JITSCOPE_CELL_VALUE)
                JITSCOPE_STORE(value->count_at_reset, JITSCOPE_LOAD(value->count));
            else if (cell->type == JITSCOPE_CELL_SKETCH)
                JITSCOPE_STORE(((struct jitscope_sketch_cell *)value)->is_reset, true);
        }
    }
}

void jitscope_cell_store_detach(struct jitscope_cell_store *store) {
    for (struct jitscope_cell_chunk *chunk = store->newest; chunk; chunk = chunk->previous) {
        size_t size = chunk->size;
        long copy = jitscope_kernel_map(size, -1, 0);
        if (copy < 0) {
            store->status = copy;
            continue;
        }
        memcpy((void *)copy, chunk, size);
        /* The parent may have taken more cells while they were being copied. */
        ((struct jitscope_cell_chunk *)copy)->used = size;
        JITSCOPE_KERNEL(mremap, copy, size, size, (long)(MREMAP_MAYMOVE | MREMAP_FIXED), chunk);
    }
    store->file = NULL;
}

void jitscope_cell_store_drop_cells(struct jitscope_cell_store *store) {
    struct jitscope_cell_chunk *chunk = __atomic_exchange_n(&store->newest, NULL, __ATOMIC_ACQ_REL);
    for (struct jitscope_cell_chunk *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        madvise(chunk, chunk->size, MADV_DONTNEED);
    }
}

void jitscope_cell_store_free(struct jitscope_cell_store *store, bool keep_readable) {
    while (store->newest) {
        struct jitscope_cell_chunk *chunk = store->newest;
        store->newest = chunk->previous;
        if (keep_readable)
            JITSCOPE_KERNEL(mmap, chunk, chunk->size, (long)PROT_READ,
                            (long)(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED), -1L, 0L);
        else
            munmap(chunk, chunk->size);
    }
}
