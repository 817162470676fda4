/* The code that takes a probe's place. */
#ifndef JITSCOPE_PGO_LLVM_EMIT_H
#define JITSCOPE_PGO_LLVM_EMIT_H

#include "pgo/llvm/probes.h"

struct jitscope_emitter {
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMBuilderRef builder;
    LLVMTypeRef byte, word;
    uint64_t flags;
    LLVMValueRef counter_tag; /* NULL if the module has no types for alias analysis */
    /* These are added to the module when they are first needed. */
    LLVMValueRef record_value;
    LLVMValueRef set_timestamp;
    LLVMValueRef deferred_count;
};

/* With JITSCOPE_LLVM_MERGED_COUNTERS, an increment is at first a *deferred count*: a call to
 * `deferred_count`, which has no body, with these operands. The first is the counter's address, a constant.
 */
enum { JITSCOPE_DEFERRED_COUNTER, JITSCOPE_DEFERRED_STEP };

static inline bool jitscope_emitter_is_deferred(const struct jitscope_emitter *emitter,
                                                LLVMValueRef instruction) {
    return LLVMIsACallInst(instruction) && LLVMGetCalledValue(instruction) == emitter->deferred_count;
}

/* `flags` are those of jitscope_llvm_lower(). */
struct jitscope_emitter jitscope_emitter_make(LLVMModuleRef module, uint64_t flags);
void jitscope_emitter_free(struct jitscope_emitter *emitter);

/* Puts code before every probe. `functions` has an item for each record. */
void jitscope_emit_probes(struct jitscope_emitter *emitter, const struct jitscope_probes *probes,
                          struct jitscope_rt_function *const *functions);

/* Adds `step` to a counter, just before an instruction. */
void jitscope_emit_increment(const struct jitscope_emitter *emitter, LLVMValueRef before, uint64_t *counter,
                             LLVMValueRef step);

/* Has LLVM inline the helpers that value and timestamp probes call. Until then, each weighs no more with the
 * inliner than any call. */
void jitscope_emitter_release_helpers(const struct jitscope_emitter *emitter);

#endif
