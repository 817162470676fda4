/* A bounded sample of temporal traces. LLVM draws its sample at random. This one keeps the traces with the
 * smallest hashes, which is as fair to distinct traces and the same for any order of inputs. */
#ifndef JITSCOPE_PGO_PROFILE_TRACES_H
#define JITSCOPE_PGO_PROFILE_TRACES_H

#include "base/array.h"
#include "format/pgo/profrecord.h"

/* Zero it and set the limits to start. */
struct jitscope_traces {
    size_t max_count, max_length;
    bool keeps_all; /* in the order that they come, whatever the limits */
    uint64_t seen;
    JITSCOPE_ARRAY(struct jitscope_proftrace) kept;
    JITSCOPE_ARRAY(uint64_t) keys; /* rising; one for each trace */
};

void jitscope_traces_free(struct jitscope_traces *traces);

/* Copies the trace if it belongs in the sample. Returns 0 or -ENOMEM. */
int jitscope_traces_offer(struct jitscope_traces *traces, struct jitscope_proftrace trace);

#endif
