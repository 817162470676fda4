/* A random history of a few processes in a small address space, and the slow way to know what lay where. */
#ifndef JITSCOPE_TESTS_STORE_HISTORY_H
#define JITSCOPE_TESTS_STORE_HISTORY_H

#include <stdbool.h>
#include <string.h>

#include "support/unit.h"

enum { PIDS = 4, ADDRESSES = 48, LONGEST_CODE = 9, STEPS = 160 };

enum step_kind { STEP_NONE, STEP_START, STEP_EXIT, STEP_LOAD, STEP_MOVE, STEP_UNLOAD };

/* Step N happens at time N, and the code that it loads has N for its id. */
struct step {
    enum step_kind kind;
    uint32_t pid;
    uint32_t parent;
    uint64_t id;
    uint64_t address;
    uint64_t size;
};

/* For each process and address, the id of the code there, or 0. Pids count from 1. */
struct world {
    bool is_running[PIDS + 1];
    uint8_t ids[PIDS + 1][ADDRESSES + LONGEST_CODE];
};

struct history {
    struct step steps[STEPS];
    struct world worlds[STEPS]; /* after each step */
};

static inline void erase(uint8_t *ids, uint64_t id) {
    for (size_t i = 0; i < ADDRESSES + LONGEST_CODE; i++)
        ids[i] = ids[i] == id ? 0 : ids[i];
}

/* A JIT moves and unloads only what it loaded itself, and still has some of. */
static inline bool is_own(const struct history *history, const struct world *world, int time, uint32_t pid,
                          uint64_t id) {
    for (int later = (int)id; id && later < time; later++)
        if (history->steps[later].kind == STEP_START && history->steps[later].pid == pid)
            return false;
    return id && history->steps[id].pid == pid && memchr(world->ids[pid], (int)id, sizeof world->ids[pid]);
}

static inline struct step choose_step(const struct history *history, const struct world *world, int time,
                                      uint64_t *seed) {
    struct step step = {.pid = 1 + test_random(seed) % PIDS, .address = test_random(seed) % ADDRESSES};
    uint64_t choice = test_random(seed) % 40, other = world->ids[step.pid][test_random(seed) % ADDRESSES];
    if (!world->is_running[step.pid]) {
        uint32_t parent = 1 + test_random(seed) % PIDS;
        return (struct step){STEP_START, step.pid, .parent = world->is_running[parent] ? parent : 0};
    }
    if (choice < 2)
        return (struct step){choice ? STEP_START : STEP_EXIT, .pid = step.pid};
    bool changes = choice < 22 && is_own(history, world, time, step.pid, other);
    step.kind = !changes ? STEP_LOAD : choice % 2 ? STEP_MOVE : STEP_UNLOAD;
    step.id = changes ? other : (uint64_t)time;
    step.size = changes ? history->steps[other].size : 1 + test_random(seed) % LONGEST_CODE;
    return step;
}

static inline void make_history(struct history *history, uint64_t *seed) {
    memset(history, 0, sizeof *history);
    for (int time = 1; time < STEPS; time++) {
        struct world *world = &history->worlds[time];
        *world = history->worlds[time - 1];
        struct step step = history->steps[time] = choose_step(history, world, time, seed);
        uint8_t *ids = world->ids[step.pid];
        world->is_running[step.pid] = step.kind != STEP_EXIT;
        if (step.kind == STEP_START)
            memcpy(ids, history->worlds[time - 1].ids[step.parent], sizeof world->ids[0]);
        if (step.kind == STEP_MOVE || step.kind == STEP_UNLOAD)
            erase(ids, step.id);
        if (step.kind == STEP_LOAD || step.kind == STEP_MOVE)
            memset(ids + step.address, (int)step.id, step.size);
    }
}

#endif
