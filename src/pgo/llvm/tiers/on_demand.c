#include "pgo/llvm/tiers/on_demand.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/gates.h"
#include "pgo/llvm/tiers/routes.h"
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

static int compile_all(struct jitscope_tier_function *const *functions, size_t count,
                       enum jitscope_tier_level tier) {
    struct jitscope_tier_unit *unit = jitscope_unit_create(functions[0]->tiers, tier);
    int result = unit ? 0 : -ENOMEM;
    for (size_t i = 0; i < count && result == 0; i++)
        result = jitscope_unit_add_version(unit, functions[i], NULL);
    return jitscope_routes_compile(unit, result);
}

static bool has_code(const struct jitscope_tier_function *function) {
    return function->code[JITSCOPE_BASELINE] || function->code[JITSCOPE_COUNTING];
}

/* Choosing what goes along */

struct batch {
    struct jitscope_tier_function *functions[PIECE_FUNCTIONS];
    size_t count, size;
};

static void consider(struct batch *batch, struct jitscope_tier_function *callee, bool is_sure) {
    if (!callee || callee->role != JITSCOPE_ROLE_DEFERRED || has_code(callee) ||
        batch->count == PIECE_FUNCTIONS || batch->size + callee->size > PIECE_SIZE ||
        (!is_sure && callee->size > SMALL_CALLEE))
        return;
    for (size_t i = 0; i < batch->count; i++)
        if (batch->functions[i] == callee)
            return;
    batch->functions[batch->count++] = callee;
    batch->size += callee->size;
}

/* A call could be left in baseline code for as long as it runs. */
static bool has_loop_with_no_way_up(const struct jitscope_tier_function *function) {
    for (size_t i = 0; i < function->loop_count; i++)
        if (function->loops[i].obstacle && !function->loops[i].outer)
            return true;
    return false;
}

static int compile_with_callees(struct jitscope_tier_function *function) {
    struct batch batch = {{function}, .count = 1};
    struct jitscope_tier_function *chosen[PIECE_FUNCTIONS];
    size_t count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        LLVMValueRef body;
        int result = jitscope_source_body(batch.functions[i], &body);
        if (result < 0)
            return result;
        if (has_loop_with_no_way_up(batch.functions[i]))
            continue;
        chosen[count++] = batch.functions[i];
        JITSCOPE_EACH_INSTRUCTION (call, body)
            if (jitscope_ir_is_call(call))
                consider(&batch, jitscope_tiers_find_function(function->tiers, LLVMGetCalledValue(call)),
                         LLVMGetInstructionParent(call) == LLVMGetEntryBasicBlock(body));
    }
    return count ? compile_all(chosen, count, JITSCOPE_BASELINE)
                 : compile_all(&function, 1, JITSCOPE_COUNTING);
}

/* At a closed gate */

static void *compile(void *context) {
    struct jitscope_tier_function *function = context;
    struct jitscope_llvm_tiers *tiers = function->tiers;
    give_up_reserve_if_needed(tiers->session);
    if (has_code(function)) {
        if (!function->code[JITSCOPE_COUNTING] && !function->cannot_count)
            function->cannot_count = compile_all(&function, 1, JITSCOPE_COUNTING) < 0;
    } else if (!tiers->is_bound ||
               (compile_with_callees(function) < 0 && compile_all(&function, 1, JITSCOPE_BASELINE) < 0)) {
        jitscope_llvm_say(&tiers->log, JITSCOPE_LLVM_ERROR, "%s was called, and %s",
                          jitscope_tier_function_name(function),
                          tiers->is_bound ? "cannot be compiled" : "jitscope_llvm_tiers_bind was not");
    }
    jitscope_routes_update(function);
    return NULL;
}

/* malloc gives each thread a heap of its own. What LLVM leaves scattered over the caller's would cost a
 * program that allocates much a twentieth of its speed, for good. So if the host has allowed a thread, a
 * short-lived second one compiles. */
static void compile_aside(struct jitscope_tier_function *function) {
    struct jitscope_llvm_session *session = function->tiers->session;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, session->demand_stack + GUARD_SIZE, STACK_SIZE - GUARD_SIZE);
    pthread_t thread;
    if (session->has_thread && pthread_create(&thread, &attributes, compile, function) == 0)
        pthread_join(thread, NULL);
    else
        jitscope_gate_change_stack(function, compile, session->demand_stack + STACK_SIZE);
    pthread_attr_destroy(&attributes);
}

static void at_closed_gate(struct jitscope_tier_function *function) {
    struct jitscope_llvm_session *session = function->tiers->session;
    int old_errno = errno, old_cancelling;
    sigset_t all, old_signals;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &old_signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &old_cancelling);
    pthread_mutex_lock(&session->lock);
    if (jitscope_gate_is_closed(function))
        compile_aside(function);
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
    return jitscope_gates_create(tiers, at_closed_gate);
}

int jitscope_on_demand_start(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_tier_function **chosen = calloc(tiers->deferred_count, sizeof *chosen);
    if (!chosen)
        return -ENOMEM;
    size_t size = 0, count = 0;
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers)
        size += function->role == JITSCOPE_ROLE_DEFERRED ? function->size : 0;
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers)
        if (function->role == JITSCOPE_ROLE_DEFERRED && (size <= SMALL_MODULE || function->may_handle_signal))
            chosen[count++] = function;
    int result = count ? compile_all(chosen, count, JITSCOPE_COUNTING) : 0;
    if (count == tiers->deferred_count)
        jitscope_source_rest(tiers);
    free(chosen);
    return result;
}

void jitscope_on_demand_close(struct jitscope_llvm_session *session) {
    unmap(&session->demand_stack, STACK_SIZE);
    unmap(&session->demand_reserve, RESERVE_SIZE);
}
