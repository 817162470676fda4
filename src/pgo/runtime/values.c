#include "pgo/runtime/values.h"

#include <errno.h>

#include "pgo/runtime/sketch.h"

_Static_assert(offsetof(struct jitscope_value_cell, value) == offsetof(struct jitscope_rt_entry, value) &&
                   offsetof(struct jitscope_value_cell, key) == offsetof(struct jitscope_rt_entry, key) &&
                   offsetof(struct jitscope_value_cell, count) == offsetof(struct jitscope_rt_entry, count),
               "generated code reads value cells as entries");

/* What one shard knows of one site. It sits in the shard's table like a value cell, under a key of its own.
 */
struct allowance {
    struct jitscope_rt_entry entry; /* its count stays 0, so it never displaces a value cell */
    uint64_t cells_used;
    struct jitscope_sketch *sketch;
};

struct request {
    struct jitscope_cell_store *store;
    struct jitscope_shard *shard;
    uint64_t key;
    struct jitscope_cell_lists lists;
};

static void note_failure(struct jitscope_cell_store *store, int result) {
    int none = 0;
    __atomic_compare_exchange_n(&store->status, &none, result, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/* After one failure nothing more is asked of the system, or every later value would cost system calls. */
static void *take_cell(const struct request *request, size_t size) {
    if (JITSCOPE_LOAD(request->store->status))
        return NULL;
    void *cell = NULL;
    int result = jitscope_shard_reserve(request->shard);
    if (result == 0)
        result = jitscope_cell_store_take(request->store, size, &cell);
    if (result < 0)
        note_failure(request->store, result);
    return cell;
}

static void publish(const struct request *request, struct jitscope_value_cell *cell,
                    enum jitscope_cell_type type) {
    cell->key = request->key;
    JITSCOPE_STORE(cell->head.type, type);
    if (request->lists.at_site)
        JITSCOPE_PUSH(*request->lists.at_site, cell, next_at_site);
    if (request->lists.unindexed)
        JITSCOPE_PUSH(*request->lists.unindexed, cell, next_unindexed);
}

static struct allowance *find_allowance(const struct request *request) {
    uint64_t key = request->key | JITSCOPE_KEY_SPARE_BIT;
    struct jitscope_value_cell *cell = jitscope_shard_find(request->shard, key, 0);
    if (!cell && (cell = take_cell(request, sizeof(struct allowance)))) {
        cell->key = key;
        jitscope_shard_add(request->shard, cell);
    }
    return (struct allowance *)cell;
}

static bool count_in_new_cell(const struct request *request, uint64_t value, uint64_t count) {
    struct jitscope_value_cell *cell = take_cell(request, sizeof *cell);
    if (!cell)
        return false;
    cell->value = value;
    cell->count = count;
    publish(request, cell, JITSCOPE_CELL_VALUE);
    jitscope_shard_add(request->shard, cell);
    return true;
}

static void count_in_sketch(const struct request *request, struct allowance *allowance, uint64_t value,
                            uint64_t count) {
    struct jitscope_sketch *sketch = JITSCOPE_LOAD(allowance->sketch);
    if (!sketch) {
        if (!(sketch = take_cell(request, sizeof *sketch)))
            return;
        publish(request, &sketch->cell.whole, JITSCOPE_CELL_SKETCH);
        allowance->sketch = sketch;
    }
    request->shard->bookmark = (struct jitscope_value_cell *)allowance;
    jitscope_sketch_add(sketch, value, count);
}

/* A value that is in a sketch has no cell, so the site that overflowed last can do without the table. */
static bool count_in_last_sketch(const struct request *request, uint64_t value, uint64_t count) {
    const struct jitscope_value_cell *cell = request->shard->bookmark;
    if (!cell || cell->key != (request->key | JITSCOPE_KEY_SPARE_BIT))
        return false;
    struct jitscope_sketch *sketch = JITSCOPE_LOAD(((const struct allowance *)cell)->sketch);
    return sketch && jitscope_sketch_try_increase(sketch, value, count);
}

static void count_in_shard(const struct request *request, uint64_t value, uint64_t count) {
    if (count_in_last_sketch(request, value, count))
        return;
    struct jitscope_value_cell *cell = jitscope_shard_find(request->shard, request->key, value);
    if (cell) {
        jitscope_count_increase(&cell->count, count);
        return;
    }
    struct allowance *allowance = find_allowance(request);
    if (!allowance)
        return;
    if (allowance->cells_used == JITSCOPE_RT_MAX_VALUES)
        count_in_sketch(request, allowance, value, count);
    else if (count_in_new_cell(request, value, count))
        allowance->cells_used++;
}

void jitscope_value_count(struct jitscope_cell_store *store, uint64_t key, uint64_t value, uint64_t count,
                          struct jitscope_cell_lists lists) {
    int saved_errno = errno;
    struct request request = {store, jitscope_shard_enter(), key, lists};
    if (request.shard) {
        count_in_shard(&request, value, count);
        jitscope_shard_leave(request.shard);
    } else {
        note_failure(store, -ENOMEM);
    }
    errno = saved_errno;
}
