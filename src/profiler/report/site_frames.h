#ifndef JITSCOPE_PROFILER_REPORT_SITE_FRAMES_H
#define JITSCOPE_PROFILER_REPORT_SITE_FRAMES_H

#include "profiler/store/recording.h"

struct jitscope_frames {
    const struct jitscope_frame *items; /* outermost first */
    uint32_t count;
};

/* The frames of a site. JITSCOPE_NONE gives the root of the stacks that were cut short, whose function is
 * JITSCOPE_NONE too. */
static inline struct jitscope_frames jitscope_frames_at(const struct jitscope_recording *recording,
                                                        uint32_t site) {
    static const struct jitscope_frame cut_short = {.file = "", .function = JITSCOPE_NONE};
    if (site == JITSCOPE_NONE)
        return (struct jitscope_frames){&cut_short, 1};
    const struct jitscope_site *it = &recording->sites.items[site];
    return (struct jitscope_frames){&recording->frames.items[it->first_frame], it->frame_count};
}

#endif
