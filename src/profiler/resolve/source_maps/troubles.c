#include "profiler/resolve/source_maps/troubles.h"

#include "base/must.h"
#include "profiler/vm/script_name.h"

enum { WORTH_A_NOTE = 100 /* one part in this many */, MAX_TROUBLES = 1 << 16 };

void jitscope_map_troubles_free(struct jitscope_map_troubles *troubles) {
    jitscope_strings_free(&troubles->texts);
    jitscope_table_free(&troubles->numbers);
    free(troubles->list.items);
}

void jitscope_map_troubles_add(struct jitscope_map_troubles *troubles, struct jitscope_map_trouble trouble) {
    uint64_t key = jitscope_hash_text(trouble.file) + trouble.fault,
             number = jitscope_table_get(&troubles->numbers, key);
    if (number) {
        troubles->list.items[number - 1].weight += trouble.weight;
    } else if (troubles->list.count < MAX_TROUBLES) {
        /* Notes go into the pages that people send on. */
        char *redacted = trouble.fault ? jitscope_script_name_redact(trouble.file) : NULL;
        const char *file = redacted ? redacted : trouble.file;
        trouble.file = jitscope_must_have(
            jitscope_strings_intern(&troubles->texts, *file ? file : JITSCOPE_HIDDEN_SCRIPT));
        free(redacted);
        trouble.cause = jitscope_must_have(jitscope_strings_intern(&troubles->texts, trouble.cause));
        JITSCOPE_MUST_APPEND(&troubles->list, trouble);
        jitscope_must_succeed(jitscope_table_put(&troubles->numbers, key, troubles->list.count));
    }
}

struct sum {
    const struct jitscope_map_trouble *heaviest;
    size_t count;
    uint64_t weight;
};

static char *word_changed(struct sum sum) {
    int length = (int)(strlen(sum.heaviest->file) - strlen(JITSCOPE_AS_BUILT));
    if (sum.count == 1)
        return jitscope_must_format(
            "%.*s is not the text that its script was built from. Its lines are marked "
            "\"as built\", and have no text. Build it again.",
            length, sum.heaviest->file);
    return jitscope_must_format(
        "%zu files are not the text that their scripts were built from, most of all %.*s. "
        "Their lines are marked \"as built\", and have no text. Build them again.",
        sum.count, length, sum.heaviest->file);
}

static char *word_unmapped(struct sum sum, uint64_t total) {
    static const char *const faults[] = {[JITSCOPE_MAP_MISSING] = "missing",
                                         [JITSCOPE_MAP_DAMAGED] = "damaged",
                                         [JITSCOPE_MAP_STALE] = "stale",
                                         [JITSCOPE_MAP_TOO_LARGE] = "too large"};
    double share = jitscope_percent(sum.weight, total);
    if (sum.count == 1)
        return jitscope_must_format(
            "%s (%.0f%% of the CPU time) is shown without its source map, because %s.", sum.heaviest->file,
            share, sum.heaviest->cause);
    return jitscope_must_format(
        "%zu scripts (%.0f%% of the CPU time) are shown without their source maps, which "
        "are %s. The busiest is %s, where %s.",
        sum.count, share, faults[sum.heaviest->fault], sum.heaviest->file, sum.heaviest->cause);
}

void jitscope_map_troubles_tell(const struct jitscope_map_troubles *troubles, uint64_t total,
                                struct jitscope_writer *writer) {
    struct sum sums[JITSCOPE_MAP_FAULT_COUNT] = {0};
    for (size_t i = 0; i < troubles->list.count; i++) {
        const struct jitscope_map_trouble *trouble = &troubles->list.items[i];
        struct sum *sum = &sums[trouble->fault];
        if (!sum->heaviest || trouble->weight > sum->heaviest->weight)
            sum->heaviest = trouble;
        sum->count++;
        sum->weight += trouble->weight;
    }
    for (size_t fault = 0; fault < JITSCOPE_COUNT_OF(sums); fault++) {
        if (!sums[fault].heaviest || sums[fault].weight < total / WORTH_A_NOTE)
            continue;
        char *sentence = fault ? word_unmapped(sums[fault], total) : word_changed(sums[fault]);
        jitscope_writer_note(writer, sentence);
        free(sentence);
    }
}
