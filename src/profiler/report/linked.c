#include "profiler/report/linked.h"

#include "base/must.h"
#include "base/text.h"
#include "profiler/report/numbering.h"
#include "profiler/report/ownership.h"

/* What a site means for the calls below it. */
enum caller { PROGRAM, SCRIPT, RUNTIME, SYSTEM, CANDIDATE };

/* A few stacks may have lost their callers, so some part of a library's time must be the program's. */
enum { LEAST_PERCENT = 5 };

/* The time in each candidate, by the address of its path. */
struct uses {
    struct jitscope_table all;
    struct jitscope_table by_program;
};

static const struct jitscope_function *function_of(const struct jitscope_recording *recording,
                                                   uint32_t site) {
    return &recording->functions
                .items[recording->frames.items[recording->sites.items[site].first_frame].function];
}

static bool is_candidate(const struct jitscope_function *function) {
    return function->kind == JITSCOPE_FUNCTION_NATIVE &&
           strstr(jitscope_text_base_name(function->module), ".so.");
}

static enum caller caller_at(const struct jitscope_recording *recording, const uint8_t *ownerships,
                             uint32_t site) {
    const struct jitscope_function *function = function_of(recording, site);
    if (function->kind == JITSCOPE_FUNCTION_JIT)
        return SCRIPT;
    /* Through this a script calls whatever it likes. */
    if (strstr(function->name, "ffi_call"))
        return PROGRAM;
    /* It runs every library's constructors, which shows nothing of who uses that. */
    if (jitscope_text_starts_with(jitscope_text_base_name(function->module), "ld-"))
        return RUNTIME;
    switch (ownerships[function - recording->functions.items]) {
    case JITSCOPE_OWNED_RUNTIME:
        return RUNTIME;
    case JITSCOPE_OWNED_SYSTEM:
        return SYSTEM;
    default:
        return is_candidate(function) ? CANDIDATE : PROGRAM;
    }
}

static void find_uses(const struct jitscope_recording *recording, const uint8_t *callers, struct uses *uses) {
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        enum caller above = PROGRAM;
        for (uint32_t i = 0; i < sample->depth; i++) {
            enum caller here = callers[sample->sites[i]];
            if (here == CANDIDATE) {
                const char *module = function_of(recording, sample->sites[i])->module;
                above = above == RUNTIME ? RUNTIME : PROGRAM;
                jitscope_add_to_total(&uses->all, (uintptr_t)module, jitscope_sample_weight(sample));
                jitscope_add_to_total(&uses->by_program, (uintptr_t)module,
                                      above == PROGRAM ? jitscope_sample_weight(sample) : 0);
            } else if (here == SYSTEM) {
                above = above == SCRIPT ? RUNTIME : above;
            } else {
                above = here;
            }
        }
    }
}

void jitscope_linked_disown(const struct jitscope_recording *recording, uint8_t *ownerships) {
    uint8_t *callers = jitscope_must_allocate(recording->sites.count, sizeof *callers);
    for (uint32_t site = 0; site < recording->sites.count; site++)
        callers[site] = caller_at(recording, ownerships, site);
    struct uses uses = {0};
    if (memchr(callers, CANDIDATE, recording->sites.count))
        find_uses(recording, callers, &uses);
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        if (ownerships[i] == JITSCOPE_OWNED_NATIVE && is_candidate(function) &&
            jitscope_percent(jitscope_table_get(&uses.by_program, (uintptr_t)function->module),
                             jitscope_table_get(&uses.all, (uintptr_t)function->module)) < LEAST_PERCENT)
            ownerships[i] = JITSCOPE_OWNED_SYSTEM;
    }
    jitscope_table_free(&uses.all);
    jitscope_table_free(&uses.by_program);
    free(callers);
}
