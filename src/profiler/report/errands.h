/* What the frames that are not the program's own were doing for it. */
#ifndef JITSCOPE_PROFILER_REPORT_ERRANDS_H
#define JITSCOPE_PROFILER_REPORT_ERRANDS_H

#include "profiler/store/recording.h"
#include "profiler/vm/purpose.h"

/* The kinds of work that a runtime does by itself. */
enum jitscope_activity {
    JITSCOPE_ACTIVITY_OTHER,
    JITSCOPE_ACTIVITY_START_UP,
    JITSCOPE_ACTIVITY_COMPILATION,
    JITSCOPE_ACTIVITY_COLLECTION,
    JITSCOPE_ACTIVITY_COUNT
};

const char *jitscope_activity_name(enum jitscope_activity activity);

struct jitscope_errands;

/* It adds texts to the recording, which must gain no functions while it is in use. `groups` has, for each
 * function, the package that it is folded with or NULL; it is borrowed, and may be NULL too. */
struct jitscope_errands *jitscope_errands_create(struct jitscope_recording *recording,
                                                 const char *const *groups);
void jitscope_errands_destroy(struct jitscope_errands *errands);

enum jitscope_vm_purpose jitscope_errands_purpose(struct jitscope_errands *errands, uint32_t function);

/* Names what a sample's frames did, from this level of this site inwards: one of the recording's texts, or
 * NULL if they only ran the program's code. */
const char *jitscope_errands_name(struct jitscope_errands *errands, const struct jitscope_sample *sample,
                                  uint32_t site, uint32_t level);

/* These two are for a sample with no frame of the program. The second is for JITSCOPE_ACTIVITY_OTHER. */
enum jitscope_activity jitscope_errands_activity(struct jitscope_errands *errands,
                                                 const struct jitscope_sample *sample);
const char *jitscope_errands_name_other(struct jitscope_errands *errands,
                                        const struct jitscope_sample *sample);

#endif
