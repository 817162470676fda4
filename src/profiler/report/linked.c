#include "profiler/report/linked.h"

#include "base/text.h"
#include "profiler/report/numbering.h"
#include "profiler/report/ownership.h"

/* What a site means for the calls below it. */
enum caller { PROGRAM, SCRIPT, RUNTIME, SYSTEM, CANDIDATE };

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
    switch (ownerships[function - recording->functions.items]) {
    case JITSCOPE_OWNED_RUNTIME:
        return RUNTIME;
    case JITSCOPE_OWNED_SYSTEM:
        return SYSTEM;
    default:
        return is_candidate(function) ? CANDIDATE : PROGRAM;
    }
}

static void find_programs_libraries(const struct jitscope_recording *recording, const uint8_t *callers,
                                    struct jitscope_table *modules) {
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        enum caller above = PROGRAM;
        for (uint32_t i = 0; i < sample->depth; i++) {
            enum caller here = callers[sample->sites[i]];
            if (here == CANDIDATE && above != RUNTIME) {
                jitscope_number_of(modules, (uintptr_t)function_of(recording, sample->sites[i])->module);
                above = PROGRAM;
            } else if (here == SYSTEM) {
                above = above == SCRIPT ? RUNTIME : above;
            } else if (here != CANDIDATE) {
                above = here;
            }
        }
    }
}

void jitscope_linked_disown(const struct jitscope_recording *recording, uint8_t *ownerships) {
    uint8_t *callers = jitscope_must_allocate(recording->sites.count, sizeof *callers);
    for (uint32_t site = 0; site < recording->sites.count; site++)
        callers[site] = caller_at(recording, ownerships, site);
    struct jitscope_table programs = {0};
    if (memchr(callers, CANDIDATE, recording->sites.count))
        find_programs_libraries(recording, callers, &programs);
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        if (ownerships[i] == JITSCOPE_OWNED_NATIVE && is_candidate(function) &&
            !jitscope_table_get(&programs, (uintptr_t)function->module))
            ownerships[i] = JITSCOPE_OWNED_SYSTEM;
    }
    jitscope_table_free(&programs);
    free(callers);
}
