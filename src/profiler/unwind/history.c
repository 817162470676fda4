#include "profiler/unwind/history.h"

#include "base/must.h"

enum { REMEMBERED_THREADS = 64 };

struct remembered {
    uint64_t program;
    struct jitscope_unwound *unwound;
};

struct jitscope_unwind_history {
    struct jitscope_unwind_table *table;
    struct jitscope_unwound *spare;
    struct remembered remembered[REMEMBERED_THREADS]; /* by tid */
};

/* Its frames are left untouched, since few stacks need more than a page of them. */
static struct jitscope_unwound *create_unwound(void) {
    return memset(jitscope_must_have(malloc(sizeof(struct jitscope_unwound))), 0,
                  offsetof(struct jitscope_unwound, frames));
}

struct jitscope_unwind_history *jitscope_unwind_history_create(void) {
    struct jitscope_unwind_history *history = jitscope_must_allocate(1, sizeof *history);
    history->table = jitscope_unwind_table_create();
    history->spare = create_unwound();
    return history;
}

void jitscope_unwind_history_destroy(struct jitscope_unwind_history *history) {
    for (size_t i = 0; i < REMEMBERED_THREADS; i++)
        free(history->remembered[i].unwound);
    free(history->spare);
    jitscope_unwind_table_destroy(history->table);
    free(history);
}

const struct jitscope_unwound *jitscope_unwind_history_unwind(struct jitscope_unwind_history *history,
                                                              uint64_t program, pid_t tid,
                                                              const struct jitscope_unwind_job *job) {
    struct remembered *slot = &history->remembered[(uint32_t)tid % REMEMBERED_THREADS];
    struct jitscope_unwound *earlier = slot->unwound ? slot->unwound : create_unwound();
    if (slot->program != program)
        earlier->count = 0;
    jitscope_unwind(history->table, job, earlier, history->spare);
    *slot = (struct remembered){program, history->spare};
    history->spare = earlier;
    return slot->unwound;
}
