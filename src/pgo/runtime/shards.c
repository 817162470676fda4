#include "pgo/runtime/shards.h"

#include "base/table.h"
#include "pgo/runtime/kernel.h"
#include "pgo/runtime/store.h"
#include "thread_table.h"

enum { WORD_BITS = 64, FIRST_TABLE_BITS = 8, PID_SHIFT = 32 };

/* A table also grows, with a new multiplier, when hot values collide; but only up to the larger of these. */
enum { ROOMY_CAPACITY = 1 << 15, ROOMY_SLOTS_PER_CELL = 8, DETOURS_PER_SLOT = 4 };

static struct jitscope_value_cell no_cell;

static struct {
    struct jitscope_shard_table table;
    struct jitscope_value_cell *slots[2];
} no_table = {.table.hashing.shift = WORD_BITS - 1, .slots = {&no_cell, &no_cell}};

__thread struct jitscope_rt_table *jitscope_thread_table = &no_table.table.hashing;

/* Process-wide, because a thread has one shard whichever profile its code counts for. Nothing here is freed:
 * a signal may have interrupted code that still holds an old table. */
static struct {
    struct jitscope_cell_store memory;
    struct jitscope_shard *first;
    uint64_t count;
    uint64_t next_sweep; /* look for exited threads once there are this many shards */
} shards;

/* Opaque, or a compiler could make the call to __tls_get_addr before it is known to be needed. */
__attribute__((noinline)) struct jitscope_rt_table **jitscope_thread_table_find_dynamic(void) {
    __asm__ volatile("");
    return &jitscope_thread_table;
}

static inline struct jitscope_rt_table **thread_table(void) {
    intptr_t offset = jitscope_thread_table_offset();
    return offset ? jitscope_thread_table_at(offset) : jitscope_thread_table_find_dynamic();
}

/* ---- Tables ---- */

static size_t capacity_of(const struct jitscope_shard_table *table) {
    return (size_t)1 << (WORD_BITS - table->hashing.shift);
}

static struct jitscope_shard_table *make_table(struct jitscope_shard *shard, unsigned bits,
                                               uint64_t multiplier) {
    struct jitscope_shard_table *table;
    size_t capacity = (size_t)1 << bits, size = sizeof *table + capacity * sizeof(void *);
    if (size > INT32_MAX || jitscope_cell_store_take(&shards.memory, size, (void **)&table) < 0)
        return NULL;
    table->shard = shard;
    table->hashing = (struct jitscope_rt_table){multiplier, WORD_BITS - bits};
    for (size_t i = 0; i < capacity; i++)
        jitscope_shard_slots(&table->hashing)[i] = &no_cell;
    return table;
}

/* The cells of a destroyed runtime read as zeros, and are dropped here. */
static void place(struct jitscope_shard_table *table, struct jitscope_value_cell *cell) {
    if (!cell->key)
        return;
    struct jitscope_value_cell **slots = jitscope_shard_slots(&table->hashing);
    size_t slot = jitscope_shard_home(&table->hashing, cell->key, JITSCOPE_LOAD(cell->value));
    while (slots[slot] != &no_cell)
        slot = (slot + 1) & (capacity_of(table) - 1);
    JITSCOPE_STORE(slots[slot], cell);
    table->filled++;
}

static size_t count_live_cells(const struct jitscope_shard_table *table) {
    size_t count = 0;
    for (size_t i = 0; i < capacity_of(table); i++)
        count += jitscope_shard_slots(&table->hashing)[i]->key != 0;
    return count;
}

/* Starting after a free slot, every cell can be placed again without moving past one that is yet to be. */
static void drop_dead_cells(struct jitscope_shard_table *table) {
    struct jitscope_value_cell **slots = jitscope_shard_slots(&table->hashing);
    size_t start = 0, capacity = capacity_of(table);
    while (slots[start] != &no_cell)
        start++;
    for (size_t i = 1; i < capacity; i++) {
        size_t slot = (start + i) & (capacity - 1);
        struct jitscope_value_cell *cell = slots[slot];
        if (cell == &no_cell)
            continue;
        JITSCOPE_STORE(slots[slot], &no_cell);
        table->filled--;
        place(table, cell);
    }
}

static int grow(struct jitscope_shard *shard) {
    struct jitscope_shard_table *old = shard->table;
    struct jitscope_shard_table *table =
        make_table(shard, WORD_BITS - old->hashing.shift + 1, jitscope_hash_u64(old->hashing.multiplier) | 1);
    if (!table)
        return -ENOMEM;
    for (size_t i = 0; i < capacity_of(old); i++)
        place(table, jitscope_shard_slots(&old->hashing)[i]);
    shard->table = table;
    return 0;
}

int jitscope_shard_reserve(struct jitscope_shard *shard) {
    size_t capacity = capacity_of(shard->table);
    if (shard->table->filled < capacity / 2)
        return 0;
    if (count_live_cells(shard->table) >= capacity / 4)
        return grow(shard);
    drop_dead_cells(shard->table);
    return 0;
}

void jitscope_shard_add(struct jitscope_shard *shard, struct jitscope_value_cell *cell) {
    place(shard->table, cell);
}

/* Recording looks in the first slot alone before it comes here, so the busier cell should have that. */
static void note_detour(struct jitscope_shard *shard, size_t home, size_t found) {
    struct jitscope_shard_table *table = shard->table;
    struct jitscope_value_cell **slots = jitscope_shard_slots(&table->hashing);
    struct jitscope_value_cell *resident = slots[home], *visitor = slots[found];
    if (JITSCOPE_LOAD(visitor->count) > JITSCOPE_LOAD(resident->count)) {
        JITSCOPE_STORE(slots[home], visitor);
        JITSCOPE_STORE(slots[found], resident);
    }
    size_t capacity = capacity_of(table);
    if (++table->detours < capacity * DETOURS_PER_SLOT)
        return;
    table->detours = 0;
    if (capacity < ROOMY_CAPACITY || capacity < table->filled * ROOMY_SLOTS_PER_CELL)
        grow(shard); /* The old table still works if this fails. */
}

struct jitscope_value_cell *jitscope_shard_find(struct jitscope_shard *shard, uint64_t key, uint64_t value) {
    const struct jitscope_shard_table *table = shard->table;
    struct jitscope_value_cell **slots = jitscope_shard_slots(&table->hashing);
    size_t home = jitscope_shard_home(&table->hashing, key, value);
    for (size_t slot = home; slots[slot] != &no_cell; slot = (slot + 1) & (capacity_of(table) - 1)) {
        struct jitscope_value_cell *cell = slots[slot];
        if (cell->key == key && JITSCOPE_LOAD(cell->value) == value) {
            if (slot != home)
                note_detour(shard, home, slot);
            return cell;
        }
    }
    return NULL;
}

/* ---- Who has which shard ---- */

static bool change_owner(struct jitscope_shard *shard, uint64_t from, uint64_t to) {
    return JITSCOPE_LOAD(shard->owner) == from &&
           __atomic_compare_exchange_n(&shard->owner, &from, to, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/* A signal handler that comes between the test and the store has left the shard again before it returns. */
static bool try_enter(struct jitscope_shard *shard) {
    if (JITSCOPE_LOAD(shard->entered))
        return false;
    JITSCOPE_STORE(shard->entered, true);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return true;
}

static struct jitscope_shard *find_shard(uint64_t owner, uint64_t self) {
    for (struct jitscope_shard *shard = JITSCOPE_LOAD(shards.first); shard; shard = shard->next)
        if (change_owner(shard, owner, self) && try_enter(shard))
            return shard;
    return NULL;
}

/* Asking the kernel needs no hook at thread exit, which could call malloc, run before other instrumented
 * destructors, or outlive a dlclose. Sweeping only when the shards have doubled keeps the cost of a new
 * thread constant. A shard taken under another process id is that of a vfork, whose parent still uses it. */
static void free_shards_of_exited_threads(uint64_t pid) {
    uint64_t in_use = 0;
    for (struct jitscope_shard *shard = JITSCOPE_LOAD(shards.first); shard; shard = shard->next) {
        uint64_t owner = JITSCOPE_LOAD(shard->owner);
        if (owner >> PID_SHIFT == pid && JITSCOPE_KERNEL(tgkill, pid, owner & UINT32_MAX, 0L) == -ESRCH)
            change_owner(shard, owner, 0);
        else
            in_use++;
    }
    JITSCOPE_STORE(shards.next_sweep, 2 * in_use);
}

static struct jitscope_shard *make_shard(uint64_t self) {
    struct jitscope_shard *shard;
    if (jitscope_cell_store_take(&shards.memory, sizeof *shard, (void **)&shard) < 0 ||
        !(shard->table = make_table(shard, FIRST_TABLE_BITS, JITSCOPE_KEY_SCRAMBLE)))
        return NULL;
    shard->owner = self;
    shard->entered = true;
    JITSCOPE_PUSH(shards.first, shard, next);
    __atomic_fetch_add(&shards.count, 1, __ATOMIC_RELAXED);
    return shard;
}

static struct jitscope_shard *claim_shard(void) {
    uint64_t pid = syscall(SYS_getpid), self = pid << PID_SHIFT | syscall(SYS_gettid);
    struct jitscope_shard *shard = find_shard(self, self);
    if (!shard)
        shard = find_shard(0, self);
    if (!shard && JITSCOPE_LOAD(shards.count) >= JITSCOPE_LOAD(shards.next_sweep)) {
        free_shards_of_exited_threads(pid);
        shard = find_shard(0, self);
    }
    return shard ? shard : make_shard(self);
}

/* If the thread's shard is already entered, this is a signal handler, or one jumped out of the runtime. The
 * thread then takes a second shard, so no shard is ever seen half changed. */
struct jitscope_shard *jitscope_shard_enter(void) {
    const char *hashing = (const char *)JITSCOPE_LOAD(*thread_table());
    const struct jitscope_shard_table *table =
        (const void *)(hashing - offsetof(struct jitscope_shard_table, hashing));
    return table->shard && try_enter(table->shard) ? table->shard : claim_shard();
}

void jitscope_shard_leave(struct jitscope_shard *shard) {
    JITSCOPE_STORE(*thread_table(), &shard->table->hashing);
    JITSCOPE_STORE(shard->entered, false);
}

void jitscope_shards_forget(void) {
    *thread_table() = &no_table.table.hashing;
    shards.first = NULL;
    shards.count = shards.next_sweep = 0;
}
