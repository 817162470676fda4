#include "profiler/report/errands.h"

#include "profiler/report/short_name.h"
#include "profiler/report/site_frames.h"
#include "profiler/report/terminal.h"
#include "profiler/store/texts.h"

enum { LABEL_WIDTH = 32 };

struct errand {
    const char *label; /* or NULL */
    enum jitscope_vm_purpose purpose;
    bool is_known;
};

struct jitscope_errands {
    struct jitscope_recording *recording;
    const char *const *groups;
    struct jitscope_vm_matcher purposes;
    struct errand *functions;
    struct errand *threads;
};

const char *jitscope_activity_name(enum jitscope_activity activity) {
    static const char *const names[] = {
        [JITSCOPE_ACTIVITY_OTHER] = "other",
        [JITSCOPE_ACTIVITY_START_UP] = "start-up",
        [JITSCOPE_ACTIVITY_COMPILATION] = "compilation",
        [JITSCOPE_ACTIVITY_COLLECTION] = "garbage collection",
    };
    return names[activity];
}

static enum jitscope_activity activity_of(enum jitscope_vm_purpose purpose) {
    switch (purpose) {
    case JITSCOPE_PURPOSE_STARTS:
        return JITSCOPE_ACTIVITY_START_UP;
    case JITSCOPE_PURPOSE_COMPILES:
        return JITSCOPE_ACTIVITY_COMPILATION;
    case JITSCOPE_PURPOSE_COLLECTS:
        return JITSCOPE_ACTIVITY_COLLECTION;
    default:
        return JITSCOPE_ACTIVITY_OTHER;
    }
}

struct jitscope_errands *jitscope_errands_create(struct jitscope_recording *recording,
                                                 const char *const *groups) {
    struct jitscope_errands *errands = jitscope_must_allocate(1, sizeof *errands);
    *errands = (struct jitscope_errands){
        recording,
        groups,
        jitscope_vm_purposes(),
        jitscope_must_allocate(recording->functions.count, sizeof(struct errand)),
        jitscope_must_allocate(recording->threads.count, sizeof(struct errand)),
    };
    return errands;
}

void jitscope_errands_destroy(struct jitscope_errands *errands) {
    if (!errands)
        return;
    jitscope_vm_matcher_free(&errands->purposes);
    free(errands->functions);
    free(errands->threads);
    free(errands);
}

/* ---- One function ---- */

/* A function of a stripped binary is named by its place, as "libz.so.1+0x4970", or only as "[deno]". */
static bool is_nameless(const struct jitscope_function *function) {
    return strstr(function->name, "+0x") || *function->name == '[';
}

/* Returns NULL for a function that has nothing to say. */
static char *spell(const struct jitscope_function *function, const struct jitscope_vm_rule *rule) {
    if (rule && rule->spell)
        return rule->spell(function);
    if (rule && rule->label)
        return jitscope_must_format("%s", rule->label);
    if (rule && activity_of(rule->verdict))
        return jitscope_must_format("%s", jitscope_activity_name(activity_of(rule->verdict)));
    if (function->is_mark)
        return jitscope_must_format("%.*s", (int)strcspn(function->name + 1, "]"), function->name + 1);
    if (function->kind == JITSCOPE_FUNCTION_KERNEL)
        return jitscope_must_format("kernel");
    if (rule || is_nameless(function))
        return NULL;
    char *name = jitscope_short_name(function->name, LABEL_WIDTH),
         *parameters = strstr(name, "(" JITSCOPE_ELLIPSIS);
    if (parameters)
        *parameters = '\0';
    return name;
}

static struct errand describe(struct jitscope_errands *errands, uint32_t index) {
    const struct jitscope_function *function = &errands->recording->functions.items[index];
    const struct jitscope_vm_rule *rule = jitscope_vm_matcher_find(&errands->purposes, function);
    struct errand errand = {.purpose = rule ? rule->verdict : JITSCOPE_PURPOSE_NONE, .is_known = true};
    char *label = spell(function, rule);
    if (errands->groups && errands->groups[index]) {
        char *own = label;
        label = jitscope_must_format("%s%s%s", errands->groups[index], own ? ": " : "", own ? own : "");
        errand.purpose = JITSCOPE_PURPOSE_OPERATION;
        free(own);
    }
    errand.label = label ? jitscope_recording_take_text(errands->recording, label) : NULL;
    return errand;
}

static const struct errand *errand_of(struct jitscope_errands *errands, uint32_t function) {
    if (!errands->functions[function].is_known)
        errands->functions[function] = describe(errands, function);
    return &errands->functions[function];
}

enum jitscope_vm_purpose jitscope_errands_purpose(struct jitscope_errands *errands, uint32_t function) {
    return errand_of(errands, function)->purpose;
}

/* ---- A stack ---- */

/* A place in a stack, from which `next_function` goes inwards. */
struct descent {
    const struct jitscope_recording *recording;
    const struct jitscope_sample *sample;
    uint32_t site;
    uint32_t level;
};

static uint32_t next_function(struct descent *descent) {
    for (; descent->site < descent->sample->depth; descent->site++, descent->level = 0) {
        struct jitscope_frames frames =
            jitscope_frames_at(descent->recording, descent->sample->sites[descent->site]);
        if (descent->level < frames.count)
            return frames.items[descent->level++].function;
    }
    return JITSCOPE_NONE;
}

/* The outermost frame is what the program called. But one that is only a step on the way, such as an
 * allocation that starts a collection, gives way to a later one that says more. */
static const char *name_descent(struct jitscope_errands *errands, struct descent descent,
                                bool takes_any_name) {
    const struct jitscope_recording *recording = errands->recording;
    uint32_t leaf = jitscope_site_leaf(recording, jitscope_sample_leaf(descent.sample))->function;
    if (recording->functions.items[leaf].kind == JITSCOPE_FUNCTION_OFF_CPU)
        return errand_of(errands, leaf)->label;
    const char *first = NULL;
    for (uint32_t function; (function = next_function(&descent)) != JITSCOPE_NONE;) {
        const struct errand *errand = errand_of(errands, function);
        if (errand->purpose >= JITSCOPE_PURPOSE_OPERATION)
            return errand->label;
        if (!first && (takes_any_name || errand->purpose ||
                       recording->functions.items[function].kind == JITSCOPE_FUNCTION_KERNEL))
            first = errand->label;
    }
    return first;
}

const char *jitscope_errands_name(struct jitscope_errands *errands, const struct jitscope_sample *sample,
                                  uint32_t site, uint32_t level) {
    return name_descent(errands, (struct descent){errands->recording, sample, site, level}, true);
}

static enum jitscope_vm_purpose purpose_of_thread(struct jitscope_errands *errands, uint32_t thread) {
    if (!errands->threads[thread].is_known) {
        const struct jitscope_function named = {.name = errands->recording->threads.items[thread].name,
                                                .module = JITSCOPE_VM_THREAD_MODULE,
                                                .file = ""};
        const struct jitscope_vm_rule *rule = jitscope_vm_matcher_find(&errands->purposes, &named);
        errands->threads[thread] =
            (struct errand){.purpose = rule ? rule->verdict : JITSCOPE_PURPOSE_NONE, .is_known = true};
    }
    return errands->threads[thread].purpose;
}

enum jitscope_activity jitscope_errands_activity(struct jitscope_errands *errands,
                                                 const struct jitscope_sample *sample) {
    enum jitscope_activity activity = activity_of(purpose_of_thread(errands, sample->thread));
    struct descent descent = {errands->recording, sample, 0, 0};
    for (uint32_t function; (function = next_function(&descent)) != JITSCOPE_NONE;) {
        /* A dependency that the runtime's loader started is at work, and no longer being loaded. */
        if (errands->groups && errands->groups[function])
            return JITSCOPE_ACTIVITY_OTHER;
        activity = JITSCOPE_MAX(activity, activity_of(errand_of(errands, function)->purpose));
    }
    return activity;
}

const char *jitscope_errands_name_other(struct jitscope_errands *errands,
                                        const struct jitscope_sample *sample) {
    struct descent descent = {errands->recording, sample, 0, 0}, whole = descent;
    for (uint32_t function; errands->groups && (function = next_function(&descent)) != JITSCOPE_NONE;)
        if (errands->groups[function])
            return errands->groups[function];
    /* A whole stack starts in functions whose names say nothing. */
    return name_descent(errands, whole, sample->cut_short);
}
