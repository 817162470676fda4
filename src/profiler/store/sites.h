/* Names the frames of samples: gives each its site, by process, address and time. */
#ifndef JITSCOPE_PROFILER_STORE_SITES_H
#define JITSCOPE_PROFILER_STORE_SITES_H

#include "profiler/store/catalog.h"

/* Why a name is to be taken with care. */
enum jitscope_doubt {
    JITSCOPE_DOUBT_NONE,
    JITSCOPE_DOUBT_UNNAMED,
    JITSCOPE_DOUBT_AMBIGUOUS,
    JITSCOPE_DOUBT_UNREAD_FILE, /* it has only its module's name */
    JITSCOPE_DOUBT_LATE_REPORT, /* its code was reported long after the sample */
    JITSCOPE_DOUBT_COUNT
};

/* An answer holds until the code at its address changes. */
struct jitscope_site_answer {
    int64_t valid_from;
    int64_t valid_until;
    uint32_t site;
    enum jitscope_doubt doubt;
};

static inline bool jitscope_site_answer_holds(const struct jitscope_site_answer *answer, int64_t time) {
    return time >= answer->valid_from && time < answer->valid_until;
}

/* A raw frame: an offset in a function that was written by name, or an address in a space. An address has a
 * code if it is in a file that could not be read. */
struct jitscope_position {
    uint64_t position;
    struct jitscope_space *space;
    uint32_t code; /* or JITSCOPE_NONE */
    bool is_address;
};

/* Set `catalog`, and zero the rest. Asking again about a frame gives the same site and adds nothing, whatever
 * has been done to the recording's names since. */
struct jitscope_namer {
    struct jitscope_catalog *catalog;
    /* Most sites are made in the order of addresses, so the table holds just those that fit no run. */
    JITSCOPE_ARRAY(struct jitscope_site_run) runs; /* by compilation */
    struct jitscope_table other_sites;             /* plus one, by compilation and offset */
    struct jitscope_table sites_without_code;      /* plus one, by the codes that they stand for */

    /* The map's latest answer, which mostly holds for the next address too. */
    const struct jitscope_space *asked_space;
    uint64_t asked_address;
    struct jitscope_occupants occupants;
};

void jitscope_namer_free(struct jitscope_namer *namer);

struct jitscope_site_answer jitscope_namer_name(struct jitscope_namer *namer,
                                                const struct jitscope_position *position, int64_t time);

#endif
