/* The samples that a view shows. Every view of time starts here.
 *
 * A view goes through the selected samples, as often as it likes, and adds up their weights under what it
 * shows: tally.h for tables, history.h for compilations, annotation.h for instructions. Nothing holds all
 * samples or all stacks, except for a view whose output has them all (stack_tree.h, timeline.h). views.h
 * lists the views, describe.h words what they share, and page/ is the browser's part. */
#ifndef JITSCOPE_PROFILER_REPORT_SELECTION_H
#define JITSCOPE_PROFILER_REPORT_SELECTION_H

#include "profiler/report/program_view.h"
#include "profiler/report/site_frames.h"

#define JITSCOPE_CUT_SHORT_NAME "[cut short]"

/* The program's view is the machine's wherever no runtime ran. */
enum jitscope_viewpoint {
    JITSCOPE_VIEW_FITTING, /* the program's, unless that hides the functions that were asked for */
    JITSCOPE_VIEW_PROGRAM,
    JITSCOPE_VIEW_MACHINE,
};

typedef JITSCOPE_ARRAY(const char *) jitscope_filter_words;

/* Zero selects all but the waits of idle threads (idle.h). A filter that chooses functions or threads keeps
 * those too. A chosen function has one of the names, and is in one of the paths or packages (places.h). */
struct jitscope_filter {
    enum jitscope_viewpoint view;
    struct jitscope_folding folding;
    jitscope_filter_words names; /* parts of names, in any letter case */
    jitscope_filter_words paths;
    jitscope_filter_words packages;
    jitscope_filter_words threads; /* ids or names */
    uint64_t from;
    uint64_t to; /* exclusive; 0 for the end */
    bool keeps_idle;
};

struct jitscope_selection {
    const struct jitscope_recording *recording;
    const struct jitscope_filter *filter;  /* NULL if no functions, threads or times are chosen */
    struct jitscope_program_view *program; /* NULL in the machine's view */
    struct jitscope_folding folding;
    bool must_keep_view;

    /* What shares are taken of: the samples of the chosen threads and time, whatever their names. */
    uint64_t whole;
    uint64_t weight;                              /* of those that are selected */
    uint64_t state_weights[JITSCOPE_STATE_COUNT]; /* the parts of `whole` */

    /* What is left out of the chosen time. */
    struct jitscope_idleness *idleness; /* or NULL */
    uint64_t idle_weight;
    uint32_t idle_thread_count;

    bool gives_variances; /* see `jitscope_selection_of_variances` */

    /* NULL where all are. */
    bool *threads_chosen;
    bool *functions_chosen;
    bool *sites_chosen;
};

/* `filter` may be NULL, and must outlive the selection. Fails if one of its words matches nothing. The
 * program's view adds to the recording's tables. */
int jitscope_selection_make(struct jitscope_recording *recording, const struct jitscope_filter *filter,
                            struct jitscope_error *error, struct jitscope_selection *selection_out);
void jitscope_selection_free(struct jitscope_selection *selection);

/* Goes over to the machine's view if the program's hides the function, or fails if that view was asked for.
 */
int jitscope_selection_reveal(struct jitscope_selection *selection, uint32_t function,
                              struct jitscope_error *error);

/* Borrows the selection, and gives its samples with their whole stacks. */
struct jitscope_selection jitscope_selection_of_machine(const struct jitscope_selection *selection);

/* As `jitscope_recording_next_sample`, for the samples that are selected. A stretch is cut to the chosen
 * time. */
const struct jitscope_sample *jitscope_selection_next(const struct jitscope_selection *selection,
                                                      struct jitscope_sample_cursor *cursor);

/* Borrows the selection. Its weights are what each sample adds to the variance of a count of samples, beyond
 * the count itself: a stretch that is worth N samples was seen only once, so it adds N * N - N. */
struct jitscope_selection jitscope_selection_of_variances(const struct jitscope_selection *selection);

bool jitscope_selection_covers_time(const struct jitscope_selection *selection, uint64_t time);

/* Like indexing `functions`, but any index past the last gives the root of the stacks that were cut short. */
const struct jitscope_function *jitscope_function_at(const struct jitscope_recording *recording,
                                                     uint32_t function);

/* The file of a frame's line, or else of its function. */
static inline const char *jitscope_frame_file(const struct jitscope_recording *recording,
                                              const struct jitscope_frame *frame) {
    return *frame->file ? frame->file : jitscope_function_at(recording, frame->function)->file;
}

#endif
