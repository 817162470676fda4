#include "pgo/llvm/tiers/on_demand.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/gates.h"
#include "pgo/llvm/tiers/quick.h"
#include "pgo/llvm/tiers/source.h"

enum {
    /* Sizes in instructions. A piece costs as much to set up as about a hundred do to compile, so callees
     * that are small or sure to be called go along. */
    SMALL_MODULE = 4000,
    SMALL_CALLEE = 100,
    PIECE_SIZE = 1000,
    PIECE_FUNCTIONS = 64,
};

enum {
    STACK_SIZE = 8 << 20, /* the caller's may be a coroutine's, or nearly full */
    GUARD_SIZE = 64 << 10,
    RESERVE_SIZE = 32 << 20, /* for a program that has used up its memory, and goes on to handle that */
};

static char *map(size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? NULL : start;
}

static void unmap(char **start, size_t size) {
    if (*start)
        munmap(*start, size);
    *start = NULL;
}

static void give_up_reserve_if_needed(struct jitscope_llvm_session *session) {
    char *trial = map(RESERVE_SIZE);
    unmap(trial ? &trial : &session->demand_reserve, RESERVE_SIZE);
}

/* Choosing what goes along */

struct batch {
    struct jitscope_tier_function *functions[PIECE_FUNCTIONS];
    size_t count, size;
};

static void consider(struct batch *batch, struct jitscope_tier_function *callee, bool is_sure) {
    if (!callee || callee->role != JITSCOPE_ROLE_DEFERRED || callee->first_code ||
        batch->count == PIECE_FUNCTIONS || batch->size + callee->size > PIECE_SIZE ||
        (!is_sure && callee->size > SMALL_CALLEE))
        return;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->functions[i] == callee)
            return;
    batch->functions[batch->count++] = callee;
    batch->size += callee->size;
}

static int compile_with_callees(struct jitscope_tier_function *function) {
    struct batch batch = {{function}, .count = 1};
    for (size_t i = 0; i < batch.count; i++) {
        LLVMValueRef body;
        int result = jitscope_source_body(batch.functions[i], &body);
        if (result < 0)
            return result;
        JITSCOPE_EACH_INSTRUCTION (call, body)
            if (jitscope_ir_is_call(call))
                consider(&batch, jitscope_tiers_find_function(function->tiers, LLVMGetCalledValue(call)),
                         LLVMGetInstructionParent(call) == LLVMGetEntryBasicBlock(body));
    }
    return jitscope_quick_compile(batch.functions, batch.count);
}

/* The first call */

static void compile(void *context) {
    struct jitscope_tier_function *function = context;
    struct jitscope_llvm_tiers *tiers = function->tiers;
    give_up_reserve_if_needed(tiers->session);
    if (tiers->is_bound && (compile_with_callees(function) == 0 || jitscope_quick_compile(&function, 1) == 0))
        return;
    jitscope_llvm_say(&tiers->log, JITSCOPE_LLVM_ERROR, "%s was called, and %s",
                      jitscope_tier_function_name(function),
                      tiers->is_bound ? "cannot be compiled" : "jitscope_llvm_tiers_bind was not");
    function->forward = 0;
}

static void on_first_call(struct jitscope_tier_function *function) {
    struct jitscope_llvm_session *session = function->tiers->session;
    int old_errno = errno, old_cancelling;
    sigset_t all, old_signals;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old_signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &old_cancelling);
    pthread_mutex_lock(&session->lock);
    if (!function->first_code)
        jitscope_gate_change_stack(function, compile, session->demand_stack + STACK_SIZE);
    pthread_mutex_unlock(&session->lock);
    pthread_setcancelstate(old_cancelling, NULL);
    pthread_sigmask(SIG_SETMASK, &old_signals, NULL);
    errno = old_errno;
}

int jitscope_on_demand_open(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_llvm_session *session = tiers->session;
    if (!session->demand_stack) {
        if (!(session->demand_stack = map(STACK_SIZE)))
            return -ENOMEM;
        mprotect(session->demand_stack, GUARD_SIZE, PROT_NONE);
        session->demand_reserve = map(RESERVE_SIZE);
        session->has_gates = true;
    }
    return jitscope_gates_create(tiers, on_first_call);
}

int jitscope_on_demand_start(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_tier_function **chosen = calloc(tiers->deferred_count, sizeof *chosen);
    if (!chosen)
        return -ENOMEM;
    size_t size = 0, count = 0;
    JITSCOPE_EACH_TIER_FUNCTION(function, tiers)
    size += function->role == JITSCOPE_ROLE_DEFERRED ? function->size : 0;
    JITSCOPE_EACH_TIER_FUNCTION(function, tiers)
    if (function->role == JITSCOPE_ROLE_DEFERRED && (size <= SMALL_MODULE || function->may_handle_signal))
        chosen[count++] = function;
    int result = count ? jitscope_quick_compile(chosen, count) : 0;
    if (count == tiers->deferred_count)
        jitscope_source_rest(tiers);
    free(chosen);
    return result;
}

void jitscope_on_demand_close(struct jitscope_llvm_session *session) {
    unmap(&session->demand_stack, STACK_SIZE);
    unmap(&session->demand_reserve, RESERVE_SIZE);
}
