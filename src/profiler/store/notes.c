#include "profiler/store/notes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "profiler/store/texts.h"

/* The share of all samples, in percent, from which a doubt is worth a note. */
#define WORTH_A_NOTE 1.0
#define MUCH_UNNAMED 5.0

/* In a shorter run, starting up is most of the waiting. */
#define LONG_ENOUGH_TO_WAIT (200 * JITSCOPE_MILLISECOND)

enum { MAX_FILES_LISTED = 3 };

void jitscope_notes_add(struct jitscope_recording *recording, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *sentence = jitscope_must_vformat(format, arguments);
    va_end(arguments);
    const char *kept = jitscope_recording_take_text(recording, sentence);
    JITSCOPE_MUST_APPEND(&recording->notes, kept);
}

void jitscope_doubts_free(struct jitscope_doubts *doubts) {
    jitscope_table_free(&doubts->unnamed);
    jitscope_table_free(&doubts->unread);
}

static uint64_t add_under(struct jitscope_table *sums, uint64_t key, uint64_t weight) {
    uint64_t sum = JITSCOPE_MAX(jitscope_table_get(sums, key) + weight, weight);
    jitscope_must_succeed(jitscope_table_put(sums, key, sum));
    return sum;
}

void jitscope_doubts_add(struct jitscope_doubts *doubts, const struct jitscope_recording *recording,
                         uint32_t thread, struct jitscope_site_answer leaf, uint64_t weight) {
    doubts->weights[leaf.doubt] += weight;
    if (leaf.doubt == JITSCOPE_DOUBT_UNNAMED) {
        uint64_t most = jitscope_table_get(&doubts->unnamed, doubts->most_unnamed);
        if (add_under(&doubts->unnamed, thread, weight) > most)
            doubts->most_unnamed = thread;
    } else if (leaf.doubt == JITSCOPE_DOUBT_UNREAD_FILE) {
        uint32_t function = recording->sites.items[leaf.site].offset;
        add_under(&doubts->unread, (uintptr_t)recording->functions.items[function].module, weight);
    }
}

/* Only running code can lack a name, and idle threads must not make its share look small. */
static double percent(const struct jitscope_recording *recording, uint64_t weight) {
    return jitscope_percent(weight, jitscope_recording_cpu_weight(recording));
}

static const char *samples_noun(const struct jitscope_recording *recording) {
    return recording->is_wall ? "samples on the CPU" : "samples";
}

static void explain_unnamed(const struct jitscope_catalog *catalog, const struct jitscope_doubts *doubts) {
    struct jitscope_recording *recording = catalog->recording;
    const struct jitscope_thread *thread = &recording->threads.items[doubts->most_unnamed];
    const char *advice = jitscope_table_get_pointer(&catalog->advice, thread->pid);
    if (!advice)
        advice =
            "It is not in any file, and the program did not describe it. If the JIT can write a perf map or "
            "jitdump, turn that on. A JIT of your own can report its code through libjitscope.";
    jitscope_notes_add(recording,
                       "%.0f%% of the %s are in unnamed JIT code, most in %s (pid %" PRIu32 "). %s",
                       percent(recording, doubts->weights[JITSCOPE_DOUBT_UNNAMED]), samples_noun(recording),
                       thread->process_name, thread->pid, advice);
}

static int compare_heaviest_first(const void *left, const void *right) {
    const struct jitscope_table_entry *a = left, *b = right;
    return a->value != b->value ? JITSCOPE_COMPARE(b->value, a->value)
                                : strcmp((const char *)(uintptr_t)a->key, (const char *)(uintptr_t)b->key);
}

static void explain_unread(struct jitscope_recording *recording, const struct jitscope_doubts *doubts) {
    JITSCOPE_ARRAY(struct jitscope_table_entry) files = {0};
    uint64_t weight = 0;
    for (size_t i = 0; i < doubts->unread.capacity; i++) {
        weight += doubts->unread.entries[i].value;
        if (doubts->unread.entries[i].value)
            JITSCOPE_MUST_APPEND(&files, doubts->unread.entries[i]);
    }
    JITSCOPE_ARRAY_SORT(&files, compare_heaviest_first);
    struct jitscope_buffer list = {0};
    for (size_t i = 0; i < files.count && i < MAX_FILES_LISTED; i++)
        jitscope_buffer_printf(&list, "%s%s", i ? ", " : "", (const char *)(uintptr_t)files.items[i].key);
    if (files.count > MAX_FILES_LISTED)
        jitscope_buffer_printf(&list, " and %zu more", files.count - MAX_FILES_LISTED);
    if (percent(recording, weight) >= WORTH_A_NOTE)
        jitscope_notes_add(recording,
                           "%.0f%% of the %s have only their module's name, because its file is "
                           "missing or has changed, or could not be read as ELF: %s.",
                           percent(recording, weight), samples_noun(recording),
                           (const char *)jitscope_must_have(list.data));
    jitscope_buffer_free(&list);
    free(files.items);
}

static void explain_lost(struct jitscope_recording *recording) {
    jitscope_notes_add(
        recording, "%" PRIu64 " samples were lost because the recorder fell behind. Try a lower rate (-F).",
        recording->lost_samples);
}

void jitscope_notes_review(const struct jitscope_catalog *catalog, const struct jitscope_doubts *doubts) {
    struct jitscope_recording *recording = catalog->recording;
    uint64_t ambiguous = doubts->weights[JITSCOPE_DOUBT_AMBIGUOUS],
             named_late = doubts->weights[JITSCOPE_DOUBT_LATE_REPORT];
    if (recording->lost_samples)
        explain_lost(recording);
    if (percent(recording, doubts->weights[JITSCOPE_DOUBT_UNNAMED]) >= MUCH_UNNAMED)
        explain_unnamed(catalog, doubts);
    explain_unread(recording, doubts);
    if (ambiguous)
        jitscope_notes_add(
            recording,
            "%" PRIu64 " samples (%.1f%%) are ambiguous: their address was reused, and the reports "
            "carry no exact times. A jitdump or libjitscope would tell the functions apart.",
            jitscope_recording_whole_samples(recording, ambiguous), percent(recording, ambiguous));
    if (percent(recording, named_late) >= WORTH_A_NOTE)
        jitscope_notes_add(
            recording,
            "%.0f%% of the %s were named by a report that came long after them, such as a perf "
            "map written at exit. They are wrong if the JIT reused their addresses in between.",
            percent(recording, named_late), samples_noun(recording));
    double cut_short = jitscope_percent(doubts->cut_short, recording->total_weight);
    if (cut_short >= WORTH_A_NOTE)
        jitscope_notes_add(recording,
                           "%" PRIu64
                           " stacks (%.0f%%) were cut short, so the totals of outer callers are too low.",
                           jitscope_recording_whole_samples(recording, doubts->cut_short), cut_short);
}

void jitscope_notes_suggest_wall(struct jitscope_recording *recording) {
    struct jitscope_usage time = jitscope_recording_cpu_time(recording);
    uint64_t on_cpu = time.user + time.system;
    bool is_counted = recording->usage.user || recording->usage.system;
    if (is_counted && !recording->has_waits && recording->duration >= LONG_ENOUGH_TO_WAIT &&
        on_cpu < recording->duration / 2)
        jitscope_notes_add(
            recording,
            "The program was mostly waiting: its CPU time is %.1f%% of the elapsed time, and only "
            "that is shown. Record with --wall to see where it waits.",
            jitscope_percent(on_cpu, recording->duration));
}
