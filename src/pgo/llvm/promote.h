#ifndef JITSCOPE_PGO_LLVM_PROMOTE_H
#define JITSCOPE_PGO_LLVM_PROMOTE_H

#include <jitscope/llvm.h>

enum {
    JITSCOPE_PROMOTE_MOST_TARGETS = 3, /* as many as LLVM promotes at one call */
    /* LLVM promotes a target with 30% of the calls. Where the rest are spread thin, that adds a branch that
     * cannot be predicted to a call that cannot be, and the program slows down. */
    JITSCOPE_PROMOTE_LEAST_PERCENT = 66,
};

/* In an annotated module, promotes the indirect calls where that will pay, specialises memory operations, and
 * logs a remark for each indirect call that ran. */
int jitscope_llvm_promote(LLVMModuleRef module, const struct jitscope_llvm_log *log);

/* What became of one indirect call. */
struct jitscope_promotion {
    const char *caller;
    uint64_t total;
    uint64_t covered; /* by its commonest targets */
    size_t count;     /* of those that it was promoted to */
    const char *targets[JITSCOPE_PROMOTE_MOST_TARGETS];
    uint64_t counts[JITSCOPE_PROMOTE_MOST_TARGETS];
};

static inline bool jitscope_promotion_pays(uint64_t covered, uint64_t total) {
    return 100.0 * (double)covered >= JITSCOPE_PROMOTE_LEAST_PERCENT * (double)total;
}

void jitscope_promotion_remark(const struct jitscope_promotion *promotion, LLVMValueRef call,
                               const struct jitscope_llvm_log *log);

#endif
