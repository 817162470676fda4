/* libjitscope-rt, which keeps the counts of instrumented code and writes them as raw profiles.
 *
 * It has two interfaces: jit/ for code that is generated at run time, and module/ in place of compiler-rt for
 * code that clang or rustc compiled, with gcov/ for `clang --coverage`. This folder has what they share.
 * Instrumented code increments its counters itself, so most of the work is value profiling.
 *
 * A value is counted in a cell (format/pgo/cells.h). store.h hands cells out from memory or from a mapped
 * file, which keeps the counts of a program that is killed. Each thread counts in a shard of its own
 * (shards.h), so the common case below is one hash lookup and one addition, with no lock. A site that sees
 * too many values carries on in a sketch (sketch.h). shared_file.h and file_stream.h put profiles in files
 * that other processes may be writing too. The build takes increment.h and thread_table.h from x86_64/ or
 * from generic/.
 *
 * The library is a static archive, and a program gets only the members that it refers to. Mind what a new
 * call between files pulls in: the files that CMakeLists.txt lists as freestanding must do without libc.
 *
 * This header records a value. A signal handler or an allocator may call it.
 */
#ifndef JITSCOPE_PGO_RUNTIME_VALUES_H
#define JITSCOPE_PGO_RUNTIME_VALUES_H

#include "increment.h"
#include "pgo/runtime/shards.h"
#include "pgo/runtime/size_class.h"
#include "pgo/runtime/store.h"
#include "thread_table.h"

static inline bool jitscope_value_try_count_in(struct jitscope_rt_table **table, uint64_t key,
                                               uint64_t value) {
    const struct jitscope_rt_table *hashing = __atomic_load_n(table, __ATOMIC_RELAXED);
    struct jitscope_value_cell *cell = __atomic_load_n(
        &jitscope_shard_slots(hashing)[jitscope_shard_home(hashing, key, value)], __ATOMIC_RELAXED);
    if (__builtin_expect(__atomic_load_n(&cell->value, __ATOMIC_RELAXED) != value || cell->key != key, false))
        return false;
    jitscope_count_increase(&cell->count, 1);
    return true;
}

/* The common case, as runtime.h describes it for generated code. Returns whether the value was counted. */
static inline bool jitscope_value_try_count(uint64_t key, uint64_t value) {
    intptr_t offset = jitscope_thread_table_offset();
    return __builtin_expect(offset != 0, true) &&
           jitscope_value_try_count_in(jitscope_thread_table_at(offset), key, value);
}

/* Lists that a site's new cells are put on. Either may be NULL. */
struct jitscope_cell_lists {
    struct jitscope_value_cell **at_site;
    struct jitscope_value_cell **unindexed;
};

/* Every other case. Keeps errno. If there is no room, the reason is left in the store. */
void jitscope_value_count(struct jitscope_cell_store *store, uint64_t key, uint64_t value, uint64_t count,
                          struct jitscope_cell_lists lists);

#endif
