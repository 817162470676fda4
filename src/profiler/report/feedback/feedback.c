#include "profiler/report/feedback/feedback.h"

#include <errno.h>

#include "pgo/sample/write.h"
#include "profiler/report/feedback/choice.h"
#include "profiler/report/feedback/rows.h"
#include "profiler/store/notes.h"

/* Compilers cut the weights of branches off at 32 bits. This leaves room for unrolled loops and for merging.
 */
#define LARGEST_COUNT ((double)(1 << 28))

static double scale_for(const struct jitscope_runs *runs, const bool *chosen) {
    double largest = LARGEST_COUNT;
    for (size_t i = 0; i < runs->count; i++)
        for (size_t j = 0; chosen[i] && j < runs->codes[i].graph.instructions.count; j++)
            largest = JITSCOPE_MAX(largest, runs->codes[i].counts[j]);
    return LARGEST_COUNT / largest;
}

static int write_chosen(struct jitscope_feedback_symbols *symbols, const struct jitscope_runs *runs,
                        const bool *chosen, struct jitscope_error *error, struct jitscope_buffer *output) {
    struct jitscope_sample_builder builder = {0};
    double scale = scale_for(runs, chosen);
    for (size_t i = 0; i < runs->count; i++)
        if (chosen[i])
            jitscope_feedback_rows_add(&builder, symbols, &symbols->recording->compilations.items[i],
                                       &runs->codes[i], scale);
    struct jitscope_sample_profile profile = {.names = symbols->names,
                                              .root = jitscope_sample_builder_finish(&builder)};
    struct jitscope_sample_arrangement arrangement = jitscope_sample_arrange(&profile);
    int result = jitscope_sample_write_text(&arrangement, false, error, output);
    jitscope_sample_arrangement_free(&arrangement);
    jitscope_sample_profile_free(&profile);
    return result;
}

static bool counts_progress(const struct jitscope_recording *recording) {
    return jitscope_recording_is_timed(recording) || recording->gives_branches ||
           strcasestr(recording->sampler, "cycles") || strcasestr(recording->sampler, "inst");
}

int jitscope_feedback_write(struct jitscope_recording *recording, const struct jitscope_selection *selection,
                            jitscope_filter_words binaries, struct jitscope_error *error,
                            struct jitscope_buffer *output) {
    const struct jitscope_arch *arch = jitscope_arch_find(recording->machine);
    if (!arch)
        return jitscope_error_set(error, -ENOTSUP,
                                  "only " JITSCOPE_ARCH_TITLES " code gives a sample profile");
    if (!counts_progress(recording))
        jitscope_notes_add(recording,
                           "The samples count %s, which may not tell how often code ran. Record cycles, "
                           "instructions or cpu-clock.",
                           recording->sampler);
    struct jitscope_runs runs = jitscope_runs_count(selection, arch);
    struct jitscope_sample_names names = {0};
    struct jitscope_feedback_symbols symbols;
    jitscope_feedback_symbols_init(&symbols, recording, &names);
    bool *chosen = jitscope_must_allocate(runs.count, sizeof *chosen);
    int result = jitscope_feedback_choose(recording, &symbols, &runs, binaries, error, chosen);
    if (result == 0)
        result = write_chosen(&symbols, &runs, chosen, error, output);
    free(chosen);
    jitscope_feedback_symbols_deinit(&symbols);
    jitscope_sample_names_free(&names);
    jitscope_runs_free(&runs);
    return result;
}
