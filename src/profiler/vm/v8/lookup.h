/* Finds the code that a frame runs: from the cache while that holds, and otherwise from the process. */
#ifndef JITSCOPE_PROFILER_VM_V8_LOOKUP_H
#define JITSCOPE_PROFILER_VM_V8_LOOKUP_H

#include "profiler/vm/reader.h"
#include "profiler/vm/v8/builtins.h"
#include "profiler/vm/v8/cache.h"
#include "profiler/vm/v8/javascript.h"
#include "profiler/vm/v8/wasm.h"

/* All that is known of one process. */
struct jitscope_v8_process {
    const struct jitscope_vm_subject *subject;
    struct jitscope_v8_heap heap;
    struct jitscope_v8_builtins builtins;
    struct jitscope_v8_javascript javascript;
    struct jitscope_v8_wasm wasm;
    struct jitscope_v8_cache cache;

    size_t footprint; /* as last counted */
    uint64_t swept_at, wasm_sought_at;
    struct {
        uint64_t block, time;
    } misses[64]; /* where a search has lately found nothing */
    struct {
        uint64_t address, serial; /* of the entry; 0 for a builtin */
        struct jitscope_return_place place;
    } places[2048];
};

/* Keeps the caches within their limits. Call it between samples. */
void jitscope_v8_lookup_tidy(struct jitscope_v8_process *process, uint64_t time);

/* Empties the caches. */
void jitscope_v8_lookup_forget(struct jitscope_v8_process *process);

/* For a frame that has been built. It has no closure unless it is JavaScript's. */
struct jitscope_v8_sighting jitscope_v8_lookup_sight(const struct jitscope_v8_process *process,
                                                     const struct jitscope_vm_walk *walk,
                                                     const struct jitscope_frame_state *frame);

/* What these return lasts until the next call of any of them. */

struct jitscope_v8_found {
    const struct jitscope_v8_code *code; /* NULL if it is not V8's, or cannot be named */
    bool is_known;                       /* it is V8's, and `place` is set */
    struct jitscope_return_place place;
    uint64_t builtin; /* the address in the blob, if this has turned out to be a copy of that */
};

struct jitscope_v8_found jitscope_v8_lookup_machine_code(struct jitscope_v8_process *process,
                                                         const struct jitscope_vm_walk *walk,
                                                         const struct jitscope_frame_state *frame);
const struct jitscope_v8_code *jitscope_v8_lookup_bytecode(struct jitscope_v8_process *process,
                                                           uint64_t bytecode,
                                                           struct jitscope_v8_sighting sighting);

/* `address` is that of the next instruction, in the blob. */
struct jitscope_return_place jitscope_v8_lookup_place_in_builtin(struct jitscope_v8_process *process,
                                                                 const struct jitscope_vm_walk *walk,
                                                                 const struct jitscope_v8_builtin *builtin,
                                                                 uint64_t address);

/* A slot of the frame that the frame pointer points to; 0 if it has not been pushed. */
static inline uint64_t jitscope_v8_frame_slot(const struct jitscope_vm_walk *walk,
                                              const struct jitscope_frame_state *frame, unsigned slot) {
    uint64_t address = frame->registers[JITSCOPE_REGISTER_FP] - slot, word;
    return jitscope_frame_knows(frame, JITSCOPE_REGISTER_FP) &&
                   address >= frame->registers[JITSCOPE_REGISTER_SP] &&
                   jitscope_stack_copy_read(&walk->stack, address, &word)
               ? word
               : 0;
}

/* The same, but 0 unless it holds a pointer to an object. */
static inline uint64_t jitscope_v8_frame_object(const struct jitscope_vm_walk *walk,
                                                const struct jitscope_frame_state *frame, unsigned slot) {
    uint64_t word = jitscope_v8_frame_slot(walk, frame, slot);
    return jitscope_v8_is_pointer(word) ? word : 0;
}

#endif
