#include "profiler/report/ownership.h"

#include "profiler/report/numbering.h"
#include "profiler/report/roles.h"
#include "profiler/report/site_frames.h"
#include "profiler/vm/vm.h"

/* As in `python -m json.tool`, where the rest is a hook or two from site-packages. Of the CPU time. */
enum { STANDARD_TIMES_AS_MUCH = 20 };

enum { MUCH_PERCENT = 10 };

static bool is_runtimes(const struct jitscope_frame *frame) {
    return frame->owner == JITSCOPE_OWNER_RUNTIME && frame->kind != JITSCOPE_FRAME_KERNEL;
}

static bool is_entry(const struct jitscope_recording *recording, const struct jitscope_frame *frame) {
    return frame->kind == JITSCOPE_FRAME_NATIVE &&
           jitscope_vm_is_entry(recording->functions.items[frame->function].name);
}

bool jitscope_ownership_may_have_runtime(const struct jitscope_recording *recording) {
    for (size_t i = 0; i < recording->frames.count; i++)
        if (is_runtimes(&recording->frames.items[i]) || is_entry(recording, &recording->frames.items[i]))
            return true;
    return false;
}

uint8_t *jitscope_ownership_find(const struct jitscope_recording *recording) {
    const struct jitscope_frame *frames = recording->frames.items, *end = frames + recording->frames.count;
    struct jitscope_table renamed = {0};
    for (const struct jitscope_frame *frame = frames; frame < end; frame++)
        if (is_entry(recording, frame))
            jitscope_number_of(&renamed, (uintptr_t)recording->functions.items[frame->function].module);

    uint8_t *ownerships = jitscope_must_allocate(recording->functions.count, sizeof *ownerships);
    struct jitscope_roles roles = jitscope_roles_make(recording);
    for (const struct jitscope_frame *frame = frames; frame < end; frame++) {
        const struct jitscope_function *function = &recording->functions.items[frame->function];
        bool is_script = function->kind == JITSCOPE_FUNCTION_JIT;
        uint8_t *ownership = &ownerships[frame->function];
        if (*ownership)
            continue;
        if (is_runtimes(frame) || jitscope_table_get(&renamed, (uintptr_t)function->module))
            *ownership = JITSCOPE_OWNED_RUNTIME;
        else if (function->kind != JITSCOPE_FUNCTION_UNSAMPLED && jitscope_roles_of(&roles, frame))
            *ownership = is_script ? JITSCOPE_OWNED_STANDARD : JITSCOPE_OWNED_SYSTEM;
        else
            *ownership = is_script ? JITSCOPE_OWNED_SCRIPT : JITSCOPE_OWNED_NATIVE;
    }
    jitscope_roles_free(&roles);
    jitscope_table_free(&renamed);
    return ownerships;
}

/* ---- The survey ---- */

struct process {
    const char *runtime; /* the module of its first frame in a runtime's binary, or NULL */
    unsigned seen;       /* a bit for each ownership */
};

static const unsigned in_language = 1U << JITSCOPE_OWNED_SCRIPT | 1U << JITSCOPE_OWNED_STANDARD;

static uint8_t *bits_of_sites(const struct jitscope_recording *recording, const uint8_t *ownerships) {
    uint8_t *bits = jitscope_must_allocate(recording->sites.count, sizeof *bits);
    for (uint32_t site = 0; site < recording->sites.count; site++) {
        struct jitscope_frames frames = jitscope_frames_at(recording, site);
        for (uint32_t level = 0; level < frames.count; level++)
            bits[site] |= 1U << ownerships[frames.items[level].function];
    }
    return bits;
}

static const char *runtime_of(const struct jitscope_recording *recording, const uint8_t *ownerships,
                              const struct jitscope_sample *sample) {
    for (uint32_t i = 0; i < sample->depth; i++) {
        uint32_t function = jitscope_site_leaf(recording, sample->sites[i])->function;
        if (ownerships[function] == JITSCOPE_OWNED_RUNTIME)
            return recording->functions.items[function].module;
    }
    return NULL;
}

static bool is_other(struct jitscope_errands *errands, const struct jitscope_sample *sample) {
    return jitscope_errands_activity(errands, sample) == JITSCOPE_ACTIVITY_OTHER;
}

static void adopt_standard_library(const struct jitscope_recording *recording,
                                   struct jitscope_errands *errands, uint8_t *ownerships) {
    for (uint32_t i = 0; i < recording->functions.count; i++)
        if (ownerships[i] == JITSCOPE_OWNED_STANDARD &&
            jitscope_errands_purpose(errands, i) == JITSCOPE_PURPOSE_OPERATION)
            ownerships[i] = JITSCOPE_OWNED_SCRIPT;
}

/* A process that ended before it showed a frame in its language goes with others of its runtime. */
static bool choose_threads(const struct jitscope_recording *recording, const struct process *processes,
                           const uint32_t *process_of, bool *threads_out) {
    struct jitscope_table readable = {0};
    for (size_t i = 0; i < recording->threads.count; i++)
        if (processes[i].runtime && processes[i].seen & in_language)
            jitscope_number_of(&readable, (uintptr_t)processes[i].runtime);
    for (size_t i = 0; i < recording->threads.count; i++)
        threads_out[i] = jitscope_table_get(&readable, (uintptr_t)processes[process_of[i]].runtime);
    bool found = readable.count;
    jitscope_table_free(&readable);
    return found;
}

struct jitscope_survey jitscope_ownership_survey(const struct jitscope_recording *recording,
                                                 struct jitscope_errands *errands, uint8_t *ownerships) {
    struct process *processes = jitscope_must_allocate(recording->threads.count, sizeof *processes);
    uint32_t *process_of = jitscope_must_allocate(recording->threads.count, sizeof *process_of);
    struct jitscope_table pids = {0};
    for (size_t i = 0; i < recording->threads.count; i++)
        process_of[i] = jitscope_number_of(&pids, recording->threads.items[i].pid) - 1;
    jitscope_table_free(&pids);

    uint8_t *site_bits = bits_of_sites(recording, ownerships);
    uint64_t in_script = 0, in_standard_alone = 0, without_callers = 0;
    struct jitscope_sample_cursor cursor = {0};
    for (const struct jitscope_sample *sample;
         (sample = jitscope_recording_next_sample(recording, &cursor));) {
        struct process *process = &processes[process_of[sample->thread]];
        unsigned seen = 0;
        for (uint32_t i = 0; i < sample->depth; i++)
            seen |= site_bits[sample->sites[i]];
        process->seen |= seen;
        if (!process->runtime && seen & 1U << JITSCOPE_OWNED_RUNTIME)
            process->runtime = runtime_of(recording, ownerships, sample);
        uint64_t weight =
            jitscope_state_is_on_cpu(sample->measure.state) ? jitscope_sample_weight(sample) : 0;
        if (seen & 1U << JITSCOPE_OWNED_SCRIPT)
            in_script += weight;
        else if (sample->cut_short && seen & 1U << JITSCOPE_OWNED_RUNTIME)
            without_callers += is_other(errands, sample) ? weight : 0;
        else if (seen & 1U << JITSCOPE_OWNED_STANDARD)
            in_standard_alone += is_other(errands, sample) ? weight : 0;
    }
    if (in_standard_alone / STANDARD_TIMES_AS_MUCH > in_script)
        adopt_standard_library(recording, errands, ownerships);
    struct jitscope_survey survey = {
        .threads = jitscope_must_allocate(recording->threads.count, sizeof(bool)),
        .loses_callers =
            jitscope_percent(without_callers, jitscope_recording_cpu_weight(recording)) > MUCH_PERCENT};
    survey.has_runtime = choose_threads(recording, processes, process_of, survey.threads);
    free(site_bits);
    free(process_of);
    free(processes);
    return survey;
}
