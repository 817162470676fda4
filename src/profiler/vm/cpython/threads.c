#include "profiler/vm/cpython/threads.h"

#include "base/array.h"

enum { MAX_INTERPRETERS = 256, MAX_STATES = 16 * 1024 };

struct search {
    struct jitscope_cpython_known_threads *known;
    const struct jitscope_cpython_layout *layout;
    const struct jitscope_vm_memory *memory;
    pid_t tid;
};

/* The C library's record of a thread holds its tid: in musl on AArch64 and x86-64, then in glibc on those. */
static bool is_pthread_of(const struct search *search, uint64_t pthread) {
    enum { LAST_PLACE = 0x2d0 };
    static const size_t places[] = {0x20, 0x30, 0xd0, LAST_PLACE};
    uint8_t record[LAST_PLACE + sizeof(uint32_t)];
    size_t size = jitscope_vm_read_some(search->memory, pthread, record, sizeof record);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(places) && places[i] + sizeof(uint32_t) <= size; i++)
        if (jitscope_cpython_u32_at(record, places[i]) == (uint32_t)search->tid)
            return true;
    return false;
}

/* Thread states have a tid from 3.11, whose first releases leave the parent's in a forked child. */
static bool is_own_state(const struct search *search, const uint8_t *state) {
    const struct jitscope_cpython_layout *layout = search->layout;
    if (layout->thread.tid && jitscope_cpython_u64_at(state, layout->thread.tid) == (uint64_t)search->tid)
        return true;
    return layout->minor <= 11 &&
           is_pthread_of(search, jitscope_cpython_u64_at(state, layout->thread.pthread));
}

/* Fails if the state is another thread's, or has no frames. */
static bool read_chain(const struct search *search, const uint8_t *state,
                       struct jitscope_cpython_chain *chain_out) {
    const struct jitscope_cpython_layout *layout = search->layout;
    if (!is_own_state(search, state))
        return false;
    chain_out->cframe = layout->thread.cframe ? jitscope_cpython_u64_at(state, layout->thread.cframe) : 0;
    chain_out->frame = layout->thread.frame
                           ? jitscope_cpython_u64_at(state, layout->thread.frame)
                           : jitscope_vm_read_u64(search->memory, chain_out->cframe + layout->cframe.frame);
    return chain_out->frame != 0;
}

static uint64_t *slot_of(const struct search *search, uint64_t tid) {
    return &search->known->states[tid % JITSCOPE_CPYTHON_REMEMBERED_THREADS];
}

/* Succeeds if this is the thread's state, and it can have no other. */
static bool try_state(const struct search *search, uint64_t address,
                      struct jitscope_cpython_chain *chain_out) {
    uint64_t newest_interpreter, only_interpreter = search->known->only_interpreter;
    uint8_t state[JITSCOPE_CPYTHON_THREAD_SIZE];
    const struct jitscope_vm_piece pieces[] = {
        {search->layout->interpreters, &newest_interpreter, sizeof newest_interpreter},
        {address, state, sizeof state}};
    return address && only_interpreter &&
           search->memory->gather(search->memory->context, pieces, JITSCOPE_COUNT_OF(pieces)) ==
               sizeof newest_interpreter + sizeof state &&
           newest_interpreter == only_interpreter &&
           jitscope_cpython_u64_at(state, search->layout->thread.interpreter) == only_interpreter &&
           read_chain(search, state, chain_out);
}

/* Parts of the eval loop may lie outside its symbol, and a binary that was read from memory has no sections.
 */
static bool is_interpreter_code(const struct jitscope_cpython_layout *layout, uint64_t address) {
    return jitscope_vm_span_holds(layout->text, address) ||
           jitscope_vm_span_holds(layout->eval_loop, address);
}

/* Spares the threads of native libraries a search at every sample. */
static bool may_be_in_eval_loop(const struct jitscope_cpython_layout *layout,
                                const struct jitscope_vm_moment *moment) {
    uint64_t word = moment->frame.registers[JITSCOPE_REGISTER_IP];
    for (uint64_t place = moment->stack.start; !is_interpreter_code(layout, word); place += sizeof word)
        if (!jitscope_stack_copy_read(&moment->stack, place, &word))
            return moment->stack.size == 0;
    return true;
}

/* Remembers the other threads that it passes, which would each need a search of their own. */
static bool search_interpreter(const struct search *search, uint64_t interpreter, size_t *budget,
                               struct jitscope_cpython_chain *chain_out) {
    const struct jitscope_cpython_layout *layout = search->layout;
    uint8_t state[JITSCOPE_CPYTHON_THREAD_SIZE];
    for (uint64_t address = jitscope_vm_read_u64(search->memory, interpreter + layout->interpreter.threads);
         address && *budget > 0; address = jitscope_cpython_u64_at(state, layout->thread.next)) {
        --*budget;
        if (!jitscope_vm_read(search->memory, address, state, sizeof state) ||
            jitscope_cpython_u64_at(state, layout->thread.interpreter) != interpreter)
            return false;
        if (read_chain(search, state, chain_out)) {
            *slot_of(search, (uint32_t)search->tid) = address;
            return true;
        }
        if (layout->thread.tid)
            *slot_of(search, jitscope_cpython_u64_at(state, layout->thread.tid)) = address;
    }
    return false;
}

size_t jitscope_cpython_threads_find(
    struct jitscope_cpython_known_threads *known, const struct jitscope_cpython_layout *layout,
    const struct jitscope_vm_memory *memory, const struct jitscope_vm_moment *moment,
    struct jitscope_cpython_chain chains_out[JITSCOPE_CPYTHON_STATES_IN_THREAD]) {
    const struct search search = {known, layout, memory, moment->tid};
    uint64_t *remembered = slot_of(&search, (uint32_t)moment->tid);
    if (try_state(&search, *remembered, chains_out))
        return 1;
    if (!may_be_in_eval_loop(layout, moment))
        return 0;
    uint64_t gil_holder = jitscope_vm_read_u64(
        memory,
        layout->gil_holder ? layout->gil_holder : known->only_interpreter + layout->interpreter.gil_holder);
    if (try_state(&search, gil_holder, chains_out)) {
        *remembered = gil_holder;
        return 1;
    }

    size_t count = 0, budget = MAX_STATES;
    uint64_t interpreter = jitscope_vm_read_u64(memory, layout->interpreters);
    for (size_t i = 0; interpreter && i < MAX_INTERPRETERS && count < JITSCOPE_CPYTHON_STATES_IN_THREAD;
         i++) {
        known->only_interpreter = i == 0 ? interpreter : 0;
        count += search_interpreter(&search, interpreter, &budget, &chains_out[count]);
        interpreter = jitscope_vm_read_u64(memory, interpreter + layout->interpreter.next);
    }
    return count;
}
