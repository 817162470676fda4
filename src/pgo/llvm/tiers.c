/* Tiering: what to recompile, and when. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/sized.h"
#include "pgo/llvm/first_tier.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/options.h"
#include "pgo/llvm/recompiler.h"

enum {
    DEFAULT_HOT_COUNT = 1000000,
    /* Once one function is hot, those within this factor of it go along, which saves rounds. */
    WARM_FACTOR = 100,
};
#define PAUSE (10 * JITSCOPE_MILLISECOND)

struct jitscope_llvm_tiers {
    struct jitscope_program program;
    struct jitscope_recompiler recompiler;
    struct jitscope_program_function **chosen; /* room for all */
    uint64_t hot_count;
    char *module;
    char *hot_passes;

    pid_t thread_process; /* 0 if there is no thread. A forked child does not have its parent's. */
    pthread_t thread;
    sem_t stop;
};

static const struct jitscope_llvm_log *log_of(const struct jitscope_llvm_tiers *tiers) {
    return &tiers->recompiler.options.log;
}

static int set_up(struct jitscope_llvm_tiers *tiers, LLVMModuleRef module,
                  const struct jitscope_llvm_tiers_options *options) {
    if (jitscope_llvm_keep_text(options->module, &tiers->module) < 0 ||
        jitscope_llvm_keep_text(options->hot_passes, &tiers->hot_passes) < 0)
        return -ENOMEM;
    tiers->hot_count = options->hot_count ? options->hot_count : DEFAULT_HOT_COUNT;
    tiers->recompiler = (struct jitscope_recompiler){
        .program = &tiers->program,
        .agent = options->agent,
        .options = {sizeof tiers->recompiler.options, tiers->module, JITSCOPE_LLVM_HOT_TIER, options->log},
    };
    int result = jitscope_first_tier_build(module, options->first_passes, log_of(tiers), &tiers->program);
    if (result < 0)
        return result;
    tiers->chosen = calloc(tiers->program.functions.count + 1, sizeof *tiers->chosen);
    return tiers->chosen ? 0 : -ENOMEM;
}

int jitscope_llvm_tiers_create(LLVMModuleRef module, const struct jitscope_llvm_tiers_options *options,
                               struct jitscope_llvm_tiers **tiers_out) {
    struct jitscope_llvm_tiers_options known;
    int result = jitscope_sized_copy_options(&known, sizeof known, options, NULL);
    if (result < 0)
        return result;
    struct jitscope_llvm_tiers *tiers = calloc(1, sizeof *tiers);
    if (!tiers)
        return -ENOMEM;
    result = set_up(tiers, module, &known);
    if (result < 0)
        jitscope_llvm_tiers_destroy(tiers);
    else
        *tiers_out = tiers;
    return result;
}

void jitscope_llvm_tiers_destroy(struct jitscope_llvm_tiers *tiers) {
    if (!tiers)
        return;
    jitscope_llvm_tiers_stop(tiers);
    jitscope_recompiler_close(&tiers->recompiler);
    jitscope_program_free(&tiers->program);
    free(tiers->chosen);
    free(tiers->module);
    free(tiers->hot_passes);
    free(tiers);
}

const char *jitscope_llvm_tiers_symbol(const struct jitscope_llvm_tiers *tiers) {
    return tiers->program.table_symbol.name;
}

int jitscope_llvm_tiers_bind(struct jitscope_llvm_tiers *tiers, uint64_t address) {
    if (!address || tiers->program.table)
        return -EINVAL;
    const uintptr_t *table = (const uintptr_t *)address;
    int result = jitscope_llvm_lowered_bind(tiers->program.lowered, table[0]);
    if (result == 0)
        tiers->program.table = table;
    return result;
}

/* Choosing */

static void choose_functions(const struct jitscope_llvm_tiers *tiers, struct jitscope_order *order) {
    bool any_hot = false;
    for (size_t i = 0; i < tiers->program.functions.count; i++) {
        struct jitscope_program_function *function = &tiers->program.functions.items[i];
        uint64_t heat = function->tried ? 0 : jitscope_program_function_heat(function);
        any_hot |= heat >= tiers->hot_count;
        if (heat > tiers->hot_count / WARM_FACTOR)
            order->functions[order->function_count++] = function;
    }
    if (!any_hot)
        order->function_count = 0;
}

/* Loops that go on turning in the first tier after their function was switched belong to a call that began
 * before. The outermost of them leaves the inner ones whole for the optimiser. */
static struct jitscope_program_loop *find_stranded_loop(const struct jitscope_llvm_tiers *tiers,
                                                        const struct jitscope_program_function *function) {
    struct jitscope_program_loop *outermost = NULL;
    uint64_t total = 0;
    for (size_t i = 0; i < function->loop_count; i++) {
        struct jitscope_program_loop *loop = &tiers->program.loops.items[function->first_loop + i];
        uint64_t trips = loop->trips, new_trips = trips > loop->old_trips ? trips - loop->old_trips : 0;
        total += new_trips;
        if (new_trips && !loop->tried && !outermost)
            outermost = loop;
    }
    return total >= tiers->hot_count ? outermost : NULL;
}

static void choose_loop(const struct jitscope_llvm_tiers *tiers, struct jitscope_order *order) {
    for (size_t i = 0; i < tiers->program.functions.count && !order->loop; i++) {
        struct jitscope_program_function *function = &tiers->program.functions.items[i];
        order->loop = function->next_tier ? find_stranded_loop(tiers, function) : NULL;
        if (order->loop)
            order->functions[order->function_count++] = function;
    }
}

/* Switching */

/* `entries` is NULL if the order failed. */
static void switch_over(const struct jitscope_llvm_tiers *tiers, const struct jitscope_order *order,
                        const uintptr_t *entries) {
    if (order->loop)
        order->loop->tried = true;
    for (size_t i = 0; i < order->function_count; i++) {
        struct jitscope_program_function *function = order->functions[i];
        const char *name = jitscope_program_function_name(&tiers->program, function);
        const char *part = order->loop ? "a running loop of " : "";
        function->tried = true;
        if (!entries) {
            jitscope_llvm_say(log_of(tiers), JITSCOPE_LLVM_WARNING, "%s%s keeps running its old code", part,
                              name);
            continue;
        }
        atomic_store(order->loop ? &order->loop->next_tier : &function->next_tier, entries[i]);
        jitscope_llvm_say(log_of(tiers), JITSCOPE_LLVM_REMARK, "recompiled %s%s", part, name);
        struct jitscope_program_loop *loops = tiers->program.loops.items;
        for (size_t loop = function->first_loop; loop < function->first_loop + function->loop_count; loop++)
            loops[loop].old_trips = loops[loop].trips;
    }
}

int jitscope_llvm_tiers_step(struct jitscope_llvm_tiers *tiers, size_t *switched_out) {
    if (!tiers->program.table)
        return JITSCOPE_LLVM_FAIL(log_of(tiers), -EINVAL, "call jitscope_llvm_tiers_bind before stepping");
    struct jitscope_order order = {.functions = tiers->chosen, .passes = tiers->hot_passes};
    choose_functions(tiers, &order);
    if (order.function_count == 0)
        choose_loop(tiers, &order);

    int result = 0;
    if (order.function_count > 0) {
        const uintptr_t *entries = NULL;
        order.table = jitscope_ir_unique_symbol("entries");
        result = jitscope_recompiler_run(&tiers->recompiler, &order, &entries);
        switch_over(tiers, &order, entries);
    }
    if (result == 0 && switched_out)
        *switched_out = order.function_count;
    return result;
}

/* The background thread */

static bool is_stopped_within(struct jitscope_llvm_tiers *tiers, uint64_t pause) {
    uint64_t end = jitscope_clock_now() + pause;
    struct timespec deadline = {end / JITSCOPE_SECOND, end % JITSCOPE_SECOND};
    return sem_clockwait(&tiers->stop, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *step_until_stopped(void *context) {
    struct jitscope_llvm_tiers *tiers = context;
    pthread_setname_np(pthread_self(), "jitscope-tiers");
    while (!is_stopped_within(tiers, PAUSE))
        jitscope_llvm_tiers_step(tiers, NULL);
    return NULL;
}

int jitscope_llvm_tiers_start(struct jitscope_llvm_tiers *tiers) {
    if (!tiers->program.table)
        return JITSCOPE_LLVM_FAIL(log_of(tiers), -EINVAL, "call jitscope_llvm_tiers_bind before starting");
    if (tiers->thread_process)
        return -EALREADY;
    sigset_t all, old;
    sigfillset(&all);
    sem_init(&tiers->stop, false, 0);
    pthread_sigmask(SIG_SETMASK, &all, &old);
    int error = pthread_create(&tiers->thread, NULL, step_until_stopped, tiers);
    pthread_sigmask(SIG_SETMASK, &old, NULL);
    if (error)
        return JITSCOPE_LLVM_FAIL(log_of(tiers), -error, "cannot start a thread: %s", strerror(error));
    tiers->thread_process = getpid();
    return 0;
}

void jitscope_llvm_tiers_stop(struct jitscope_llvm_tiers *tiers) {
    if (tiers->thread_process == getpid()) {
        sem_post(&tiers->stop);
        pthread_join(tiers->thread, NULL);
    }
    tiers->thread_process = 0;
}
