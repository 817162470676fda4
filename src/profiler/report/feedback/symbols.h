/* The names by which a compiler looks functions up in a sample profile. */
#ifndef JITSCOPE_PROFILER_REPORT_FEEDBACK_SYMBOLS_H
#define JITSCOPE_PROFILER_REPORT_FEEDBACK_SYMBOLS_H

#include "pgo/sample/profile.h"
#include "profiler/store/recording.h"

struct jitscope_feedback_symbols {
    const struct jitscope_recording *recording;
    struct jitscope_sample_names *names;
    struct jitscope_table by_entry; /* compilations plus one, by a hash of where they start */
};

void jitscope_feedback_symbols_init(struct jitscope_feedback_symbols *symbols,
                                    const struct jitscope_recording *recording,
                                    struct jitscope_sample_names *names);
void jitscope_feedback_symbols_deinit(struct jitscope_feedback_symbols *symbols);

/* These give a number in `names`, or 0 if the name is not known or a text profile cannot hold it. */

/* Call 0 is the compilation itself, and the others are its inlined calls. */
uint32_t jitscope_feedback_symbol_of(struct jitscope_feedback_symbols *symbols,
                                     const struct jitscope_compilation *compilation, uint32_t inline_call);

/* The function that starts at an address which `caller` holds. */
uint32_t jitscope_feedback_symbol_at(struct jitscope_feedback_symbols *symbols,
                                     const struct jitscope_compilation *caller, uint64_t address);

#endif
