#include "profiler/report/idle.h"

#include "profiler/report/numbering.h"
#include "profiler/report/roles.h"

enum { SMALLEST_POOL = 4 };

#define MOSTLY 90.0
#define ALL_BUT_ALWAYS 99.5

/* What a pool's threads do besides waiting, in percent of one thread's time. Threads that queue for a lock
 * keep one of their number busy, however many they are. */
#define ONE_THREAD_BUSY 80.0
#define SOME_WORK 10.0

/* What a waiting stack shows. */
struct wait {
    uint64_t hash; /* of functions and lines, which are the same in every tier and process */
    bool awaits_work;
    bool has_task;
    bool has_lock;
    bool listens; /* and is all native */
};

struct thread {
    bool has_runtime_code;
    bool has_generated_code; /* the program's, compiled or interpreted */
    bool has_task;
    bool is_helper;
    bool is_in_idle_pool;

    struct wait usual; /* the stack that has most of its time, if any has */
    uint64_t lead;     /* of that stack over the others, while it is being found */

    uint64_t total;
    uint64_t idle; /* by the first two rules */
    uint64_t in_usual;
    uint64_t working; /* in its own code or in other waits, as a thread that only starts and ends hardly is */
};

struct jitscope_idleness {
    const struct jitscope_recording *recording;
    struct jitscope_roles roles;
    struct thread *threads;
};

static bool is_generated(const struct jitscope_frame *frame) {
    return frame->owner == JITSCOPE_OWNER_PROGRAM &&
           (frame->kind == JITSCOPE_FRAME_JIT || frame->kind == JITSCOPE_FRAME_INTERPRETED);
}

static struct wait wait_of(const struct jitscope_idleness *idleness, const struct jitscope_sample *sample) {
    const struct jitscope_recording *recording = idleness->recording;
    struct wait wait = {0};
    bool is_native = true;
    for (uint32_t i = 0; i < sample->depth; i++) {
        const struct jitscope_site *site = &recording->sites.items[sample->sites[i]];
        for (uint32_t level = 0; level < site->frame_count; level++) {
            const struct jitscope_frame *frame = &recording->frames.items[site->first_frame + level];
            /* The call is not always known, and a timed wait that was interrupted goes on in another. */
            if (frame->kind == JITSCOPE_FRAME_KERNEL)
                continue;
            enum jitscope_vm_role role = jitscope_roles_of(&idleness->roles, frame);
            wait.hash = jitscope_hash_u64(wait.hash + jitscope_table_pair(frame->function + 1, frame->line));
            if (role == JITSCOPE_ROLE_NONE || role == JITSCOPE_ROLE_WORKS || role == JITSCOPE_ROLE_IDLES)
                wait.awaits_work = role == JITSCOPE_ROLE_IDLES;
            wait.has_task |= role == JITSCOPE_ROLE_WORKS;
            wait.has_lock |= role == JITSCOPE_ROLE_LOCKS;
            wait.listens |= role == JITSCOPE_ROLE_LISTENS;
            is_native &= !is_generated(frame);
        }
    }
    wait.listens &= is_native;
    return wait;
}

/* ---- Threads ---- */

static void note_code(const struct jitscope_recording *recording, const struct jitscope_sample *sample,
                      struct thread *thread) {
    for (uint32_t i = 0; i < sample->depth && !thread->has_generated_code; i++) {
        const struct jitscope_frame *frame = jitscope_site_leaf(recording, sample->sites[i]);
        thread->has_generated_code = is_generated(frame);
        thread->has_runtime_code |=
            frame->owner == JITSCOPE_OWNER_RUNTIME && frame->kind != JITSCOPE_FRAME_KERNEL;
    }
}

/* Boyer and Moore's majority vote, which needs no table of stacks. */
static void vote(struct thread *thread, struct wait wait, uint64_t weight) {
    if (wait.hash == thread->usual.hash) {
        thread->lead += weight;
    } else if (weight <= thread->lead) {
        thread->lead -= weight;
    } else {
        thread->usual = wait;
        thread->lead = weight - thread->lead;
    }
}

static void survey_threads(struct jitscope_idleness *idleness) {
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(idleness->recording, &cursor));) {
        struct thread *thread = &idleness->threads[sample->thread];
        note_code(idleness->recording, sample, thread);
        if (sample->measure.state != JITSCOPE_STATE_WAITING)
            continue;
        struct wait wait = wait_of(idleness, sample);
        thread->has_task |= wait.has_task;
        vote(thread, wait, jitscope_sample_weight(sample));
    }
}

/* Where a runtime's frames cannot be read, every thread looks like a helper. So one counts as such only
 * beside a thread that does show the program's code. */
static void find_helpers(struct jitscope_idleness *idleness) {
    const struct jitscope_recording *recording = idleness->recording;
    struct jitscope_table readable = {0};
    for (size_t i = 0; i < recording->threads.count; i++)
        if (idleness->threads[i].has_generated_code)
            jitscope_must_succeed(jitscope_table_put(&readable, recording->threads.items[i].pid, true));
    for (size_t i = 0; i < recording->threads.count; i++) {
        struct thread *thread = &idleness->threads[i];
        thread->is_helper = thread->has_runtime_code && !thread->has_generated_code && !thread->has_task &&
                            jitscope_table_get(&readable, recording->threads.items[i].pid);
    }
    jitscope_table_free(&readable);
}

static void weigh_threads(struct jitscope_idleness *idleness) {
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(idleness->recording, &cursor));) {
        struct thread *thread = &idleness->threads[sample->thread];
        uint64_t weight = jitscope_sample_weight(sample);
        thread->total += weight;
        if (sample->measure.state != JITSCOPE_STATE_WAITING) {
            thread->working += sample->measure.state == JITSCOPE_STATE_USER ? weight : 0;
            continue;
        }
        struct wait wait = wait_of(idleness, sample);
        if (thread->is_helper || wait.awaits_work)
            thread->idle += weight;
        else if (wait.hash == thread->usual.hash)
            thread->in_usual += weight;
        else
            thread->working += weight;
    }
}

/* ---- Pools ---- */

/* The threads that spend most of their time in one and the same wait. */
struct pool {
    uint64_t thread_count;
    uint64_t total;
    uint64_t in_usual;
    uint64_t working;
    bool listens;
};

/* A wait with no frame but its mark is like every other such. */
static bool may_be_in_pool(const struct thread *thread) {
    return jitscope_percent(thread->in_usual, thread->total) >= MOSTLY && thread->usual.hash &&
           !thread->usual.has_lock;
}

static double work_of(const struct pool *pool) {
    return jitscope_percent(pool->working, pool->total / pool->thread_count);
}

static bool is_idle_pool(const struct pool *pool) {
    return pool->thread_count >= SMALLEST_POOL &&
           (pool->listens || (jitscope_percent(pool->in_usual, pool->total) >= ALL_BUT_ALWAYS &&
                              work_of(pool) < ONE_THREAD_BUSY));
}

static bool is_active(const struct thread *thread) {
    return !thread->is_helper && thread->total &&
           jitscope_percent(thread->idle + thread->in_usual, thread->total) < MOSTLY;
}

static void find_idle_pools(struct jitscope_idleness *idleness) {
    struct thread *threads = idleness->threads, *end = threads + idleness->recording->threads.count;
    struct pool *pools = jitscope_must_allocate(idleness->recording->threads.count, sizeof *pools);
    struct jitscope_table numbers = {0};
    bool has_activity = false;
    for (const struct thread *thread = threads; thread < end; thread++) {
        has_activity |= is_active(thread);
        if (!may_be_in_pool(thread))
            continue;
        struct pool *pool = &pools[jitscope_number_of(&numbers, thread->usual.hash) - 1];
        pool->thread_count++;
        pool->total += thread->total;
        pool->in_usual += thread->in_usual;
        pool->working += thread->working;
        pool->listens = thread->usual.listens;
    }
    /* A server's requests may be spread so thinly over its pool that no one thread is active. */
    for (const struct pool *pool = pools; pool < pools + numbers.count; pool++)
        has_activity |= pool->listens && is_idle_pool(pool) && work_of(pool) >= SOME_WORK;
    for (struct thread *thread = threads; has_activity && thread < end; thread++)
        thread->is_in_idle_pool = may_be_in_pool(thread) &&
                                  is_idle_pool(&pools[jitscope_table_get(&numbers, thread->usual.hash) - 1]);
    jitscope_table_free(&numbers);
    free(pools);
}

/* ---- The whole ---- */

static bool did_anything(const struct jitscope_idleness *idleness) {
    for (size_t i = 0; i < idleness->recording->threads.count; i++)
        if (!idleness->threads[i].is_helper && idleness->threads[i].total > idleness->threads[i].idle)
            return true;
    return false;
}

struct jitscope_idleness *jitscope_idleness_create(const struct jitscope_recording *recording) {
    struct jitscope_idleness *idleness = jitscope_must_allocate(1, sizeof *idleness);
    *idleness =
        (struct jitscope_idleness){recording, jitscope_roles_make(recording),
                                   jitscope_must_allocate(recording->threads.count, sizeof(struct thread))};
    survey_threads(idleness);
    find_helpers(idleness);
    weigh_threads(idleness);
    find_idle_pools(idleness);
    if (did_anything(idleness))
        return idleness;
    jitscope_idleness_destroy(idleness);
    return NULL;
}

void jitscope_idleness_destroy(struct jitscope_idleness *idleness) {
    if (!idleness)
        return;
    jitscope_roles_free(&idleness->roles);
    free(idleness->threads);
    free(idleness);
}

bool jitscope_idleness_covers(const struct jitscope_idleness *idleness,
                              const struct jitscope_sample *sample) {
    const struct thread *thread = &idleness->threads[sample->thread];
    if (sample->measure.state != JITSCOPE_STATE_WAITING)
        return false;
    if (thread->is_helper)
        return true;
    struct wait wait = wait_of(idleness, sample);
    return wait.awaits_work || (thread->is_in_idle_pool && wait.hash == thread->usual.hash);
}
