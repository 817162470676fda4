/* Says what a reader should know before trusting the figures. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "profiler/store/loader.h"
#include "profiler/store/texts.h"

/* The share of all samples, in percent, from which a doubt is worth a note. */
#define WORTH_A_NOTE 1.0
#define MUCH_UNNAMED 5.0

enum { MAX_FILES_LISTED = 3 };

void jitscope_loader_note(struct jitscope_loader *loader, const char *format, ...) {
    char *sentence;
    va_list arguments;
    va_start(arguments, format);
    jitscope_must_succeed(vasprintf(&sentence, format, arguments));
    va_end(arguments);
    const char *kept = jitscope_recording_take_text(loader->recording, sentence);
    JITSCOPE_MUST_APPEND(&loader->recording->notes, kept);
}

struct doubts {
    uint64_t cut_short;
    uint64_t ambiguous;
    uint64_t unnamed;
    const struct jitscope_thread *most_unnamed;
};

static bool has_doubtful_functions(const struct jitscope_recording *recording) {
    for (size_t i = 0; i < recording->functions.count; i++)
        if (recording->functions.items[i].kind >= JITSCOPE_FUNCTION_UNNAMED)
            return true;
    return false;
}

static enum jitscope_function_kind kind_sampled(const struct jitscope_recording *recording,
                                                const struct jitscope_sample *sample) {
    const struct jitscope_site *site = &recording->sites.items[recording->stacks.items[sample->stack].site];
    return recording->functions.items[recording->frames.items[site->first_frame].function].kind;
}

static struct doubts count_doubts(const struct jitscope_recording *recording) {
    struct doubts doubts = {0};
    bool worth_looking = has_doubtful_functions(recording);
    uint64_t *unnamed = jitscope_must_allocate(recording->threads.count, sizeof *unnamed), most = 0;
    for (size_t i = 0; i < recording->samples.count; i++) {
        const struct jitscope_sample *sample = &recording->samples.items[i];
        enum jitscope_function_kind kind =
            worth_looking ? kind_sampled(recording, sample) : JITSCOPE_FUNCTION_JIT;
        if (sample->cut_short)
            doubts.cut_short += sample->weight;
        if (kind == JITSCOPE_FUNCTION_AMBIGUOUS)
            doubts.ambiguous += sample->weight;
        if (kind != JITSCOPE_FUNCTION_UNNAMED)
            continue;
        doubts.unnamed += sample->weight;
        unnamed[sample->thread] += sample->weight;
        if (unnamed[sample->thread] > most) {
            most = unnamed[sample->thread];
            doubts.most_unnamed = &recording->threads.items[sample->thread];
        }
    }
    free(unnamed);
    return doubts;
}

static double percent(const struct jitscope_recording *recording, uint64_t weight) {
    return weight ? 100.0 * (double)weight / (double)recording->total_weight : 0;
}

static void explain_unnamed(struct jitscope_loader *loader, const struct doubts *doubts) {
    const struct jitscope_thread *thread = doubts->most_unnamed;
    const char *advice = jitscope_table_get_pointer(&loader->advice, thread->pid);
    if (!advice)
        advice = "It is not in any file, and the program did not describe it. Turn on the JIT's perf map or "
                 "jitdump "
                 "output, or have it report its code through libjitscope.";
    jitscope_loader_note(
        loader, "%.0f%% of the samples are in unnamed JIT code, most in %s (pid %" PRIu32 "). %s",
        percent(loader->recording, doubts->unnamed), thread->process_name, thread->pid, advice);
}

static int compare_heaviest_first(const void *left, const void *right) {
    const struct jitscope_table_entry *a = left, *b = right;
    return a->value != b->value ? JITSCOPE_COMPARE(b->value, a->value)
                                : strcmp((const char *)(uintptr_t)a->key, (const char *)(uintptr_t)b->key);
}

static void explain_unread(struct jitscope_loader *loader) {
    JITSCOPE_ARRAY(struct jitscope_table_entry) files = {0};
    uint64_t weight = 0;
    for (size_t i = 0; i < loader->unread_weights.capacity; i++) {
        weight += loader->unread_weights.entries[i].value;
        if (loader->unread_weights.entries[i].value)
            JITSCOPE_MUST_APPEND(&files, loader->unread_weights.entries[i]);
    }
    JITSCOPE_ARRAY_SORT(&files, compare_heaviest_first);
    struct jitscope_buffer list = {0};
    for (size_t i = 0; i < files.count && i < MAX_FILES_LISTED; i++)
        jitscope_buffer_printf(&list, "%s%s", i ? ", " : "", (const char *)(uintptr_t)files.items[i].key);
    if (files.count > MAX_FILES_LISTED)
        jitscope_buffer_printf(&list, " and %zu more", files.count - MAX_FILES_LISTED);
    if (percent(loader->recording, weight) >= WORTH_A_NOTE)
        jitscope_loader_note(loader,
                             "%.0f%% of the samples have only their module's name, because its file is "
                             "missing or has changed, or could not be read as ELF: %s.",
                             percent(loader->recording, weight), (const char *)jitscope_must_have(list.data));
    jitscope_buffer_free(&list);
    free(files.items);
}

static void explain_lost(struct jitscope_loader *loader) {
    const struct jitscope_recording *recording = loader->recording;
    const char *cause = "because the recorder fell behind. Try a lower rate (-F).";
    if (strcmp(recording->sampler, "timer") == 0)
        cause =
            "because the timer sampler did not catch threads in their own code, or the recorder fell behind. "
            "Short threads may count for far too little; the perf sampler catches them.";
    jitscope_loader_note(loader, "%" PRIu64 " samples were lost %s", recording->lost_samples, cause);
}

void jitscope_loader_review(struct jitscope_loader *loader) {
    const struct jitscope_recording *recording = loader->recording;
    struct doubts doubts = count_doubts(recording);
    if (recording->lost_samples)
        explain_lost(loader);
    if (doubts.most_unnamed && percent(recording, doubts.unnamed) >= MUCH_UNNAMED)
        explain_unnamed(loader, &doubts);
    explain_unread(loader);
    if (doubts.ambiguous)
        jitscope_loader_note(loader,
                             "%" PRIu64
                             " samples (%.1f%%) are ambiguous: their address was reused, and the reports "
                             "carry no exact times. A jitdump or libjitscope would tell the functions apart.",
                             jitscope_recording_whole_samples(recording, doubts.ambiguous),
                             percent(recording, doubts.ambiguous));
    if (percent(recording, loader->weight_named_long_after) >= WORTH_A_NOTE)
        jitscope_loader_note(
            loader,
            "%.0f%% of the samples were named by a report that came long after them, such as a perf "
            "map written at exit. They are wrong if the JIT reused their addresses in between.",
            percent(recording, loader->weight_named_long_after));
    if (percent(recording, doubts.cut_short) >= WORTH_A_NOTE)
        jitscope_loader_note(
            loader, "%" PRIu64 " stacks (%.0f%%) were cut short, so the totals of outer callers are too low.",
            jitscope_recording_whole_samples(recording, doubts.cut_short),
            percent(recording, doubts.cut_short));
}
