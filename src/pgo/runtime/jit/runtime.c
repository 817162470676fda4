/* Making, resetting and destroying a runtime. */
#include "base/sized.h"
#include "format/pgo/lightweight.h"
#include "pgo/runtime/jit/function_cell.h"
#include "pgo/runtime/jit/functions.h"
#include "pgo/runtime/kernel.h"
#include "pgo/runtime/shards.h"

/* Process-wide, because a fork concerns every runtime. */
static struct {
    pthread_mutex_t lock;
    struct jitscope_rt *first;
    pthread_once_t once;
    int fork_error;
} runtimes = {.lock = PTHREAD_MUTEX_INITIALIZER, .once = PTHREAD_ONCE_INIT};

static void lock_all(void) {
    pthread_mutex_lock(&runtimes.lock);
    for (struct jitscope_rt *runtime = runtimes.first; runtime; runtime = runtime->next)
        pthread_mutex_lock(&runtime->lock);
}

static void unlock_all(void) {
    for (struct jitscope_rt *runtime = runtimes.first; runtime; runtime = runtime->next)
        pthread_mutex_unlock(&runtime->lock);
    pthread_mutex_unlock(&runtimes.lock);
}

static void resume_in_child(void) {
    jitscope_shards_forget();
    for (struct jitscope_rt *runtime = runtimes.first; runtime; runtime = runtime->next) {
        if (runtime->store.file)
            jitscope_cell_store_detach(&runtime->store);
        jitscope_live_file_leave(&runtime->file);
    }
    unlock_all();
}

static void watch_forks(void) {
    runtimes.fork_error = pthread_atfork(lock_all, unlock_all, resume_in_child);
}

static int open_live_file(struct jitscope_rt *runtime, const char *path) {
    struct jitscope_turn turn;
    int result = jitscope_shared_file_empty(path);
    if (result < 0 || (result = jitscope_live_file_enter(path, &runtime->file, &turn)) < 0)
        return result;
    jitscope_turn_end(&turn);
    runtime->store.file = &runtime->file;
    return 0;
}

static int start(struct jitscope_rt *runtime, const struct jitscope_rt_options *options) {
    runtime->flags = options->flags;
    runtime->store.pattern.owner = JITSCOPE_CHUNK_OF_JIT;
    int result = jitscope_records_flags(options->flags, &runtime->store.pattern.flags);
    runtime->map_digest = jitscope_lightweight_digest_start(jitscope_rt_profile_flags(runtime));
    if (result == 0 && options->live_path)
        result = open_live_file(runtime, options->live_path);
    return result < 0 ? result : jitscope_cell_store_start(&runtime->store);
}

static void free_runtime(struct jitscope_rt *runtime) {
    for (size_t i = 0; i < runtime->handles.capacity; i++)
        if (runtime->handles.entries[i].value)
            jitscope_rt_function_free((void *)(uintptr_t)runtime->handles.entries[i].value);
    jitscope_cell_store_free(&runtime->store, runtime->has_sites);
    jitscope_live_file_leave(&runtime->file);
    free(runtime->file.path);
    free(runtime->records.items);
    jitscope_table_free(&runtime->counts);
    jitscope_table_free(&runtime->handles);
    jitscope_table_free(&runtime->names);
    jitscope_table_free(&runtime->addresses);
    jitscope_table_free(&runtime->claimants);
    jitscope_table_free(&runtime->cells_by_value);
    jitscope_arena_free(&runtime->arena);
    pthread_mutex_destroy(&runtime->lock);
    free(runtime);
}

int jitscope_rt_create(const struct jitscope_rt_options *options, struct jitscope_rt **runtime_out) {
    struct jitscope_rt_options known;
    int result = jitscope_sized_copy_options(&known, sizeof known, options, NULL);
    if (result < 0)
        return result;
    pthread_once(&runtimes.once, watch_forks);
    struct jitscope_rt *runtime = runtimes.fork_error ? NULL : calloc(1, sizeof *runtime);
    if (!runtime)
        return -ENOMEM;
    pthread_mutex_init(&runtime->lock, NULL);
    result = start(runtime, &known);
    if (result < 0) {
        free_runtime(runtime);
        return result;
    }
    pthread_mutex_lock(&runtimes.lock);
    runtime->next = runtimes.first;
    runtimes.first = runtime;
    pthread_mutex_unlock(&runtimes.lock);
    *runtime_out = runtime;
    return 0;
}

void jitscope_rt_destroy(struct jitscope_rt *runtime) {
    if (!runtime)
        return;
    pthread_mutex_lock(&runtimes.lock);
    struct jitscope_rt **link = &runtimes.first;
    while (*link != runtime)
        link = &(*link)->next;
    *link = runtime->next;
    pthread_mutex_unlock(&runtimes.lock);
    free_runtime(runtime);
}

uint64_t jitscope_rt_get_flags(const struct jitscope_rt *runtime) {
    return runtime->flags;
}

int jitscope_rt_status(const struct jitscope_rt *runtime) {
    return JITSCOPE_LOAD(runtime->store.status);
}

void jitscope_rt_reset(struct jitscope_rt *runtime) {
    pthread_mutex_lock(&runtime->lock);
    for (size_t i = 0; i < runtime->records.count; i++)
        jitscope_rt_record_clear(&runtime->records.items[i], jitscope_rt_profile_flags(runtime));
    jitscope_cell_store_reset_values(&runtime->store);
    pthread_mutex_unlock(&runtime->lock);
}
