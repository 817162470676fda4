/* The program's view: samples as the program's author would have them. docs/program-view.md gives the rules.
 *
 * A stack keeps only the program's own frames (ownership.h), so that the innermost of them gets the time of
 * all that the runtime did for it, and the sample says what that was (errands.h). A stack with no such frame
 * becomes one that sums a kind of work, such as "[garbage collection]". Views need not know: they get these
 * samples from selection.h. */
#ifndef JITSCOPE_PROFILER_REPORT_PROGRAM_VIEW_H
#define JITSCOPE_PROFILER_REPORT_PROGRAM_VIEW_H

#include "profiler/store/recording.h"

/* Code that is to count as the runtime's does, though it is not. */
struct jitscope_folding {
    bool dependencies;
    JITSCOPE_ARRAY(const char *) places; /* packages or paths */
};

struct jitscope_program_view;

/* Adds the view's own functions and sites to the recording. Gives NULL where the view would be the machine's,
 * because no runtime ran. Fails if one of the places has no functions. */
int jitscope_program_view_create(struct jitscope_recording *recording, const struct jitscope_folding *folding,
                                 struct jitscope_error *error, struct jitscope_program_view **program_out);
void jitscope_program_view_destroy(struct jitscope_program_view *program);

enum jitscope_program_view_showing {
    JITSCOPE_PROGRAM_LACKS, /* the function is in no stack, in either view */
    JITSCOPE_PROGRAM_HIDES, /* its time goes to its callers */
    JITSCOPE_PROGRAM_SHOWS,
};

enum jitscope_program_view_showing jitscope_program_view_shows(const struct jitscope_program_view *program,
                                                               uint32_t function);

/* The result is lent until the next call. */
const struct jitscope_sample *jitscope_program_view_charge(struct jitscope_program_view *program,
                                                           const struct jitscope_sample *sample);

#endif
