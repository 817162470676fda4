/* The sums of an indexed file's records, in that file's order. Indexed files of one program list the same
 * records in the same order, so the next such file finds its sums here, without a search or a lock. One
 * thread at a time uses a roster. */
#ifndef JITSCOPE_PGO_PROFILE_ROSTER_H
#define JITSCOPE_PGO_PROFILE_ROSTER_H

#include "pgo/profile/sums.h"

struct jitscope_roster_entry {
    uint64_t name_hash;
    uint64_t digest; /* of the name's bytes, the function's hash and its shape */
    struct jitscope_function_sum *function;
};

/* Zero it to start. */
struct jitscope_roster {
    struct jitscope_roster *next;
    uint64_t name_count; /* of the last file */
    bool complete;
    uint64_t runs; /* files that followed it to its end, which the sums do not count yet */
    JITSCOPE_ARRAY(struct jitscope_roster_entry) entries;
};

uint64_t jitscope_roster_digest(const struct jitscope_hashed_name *name,
                                const struct jitscope_profile_record *shape, bool pseudo);

/* Counts the runs in the sums. */
void jitscope_roster_flush(struct jitscope_roster *roster, struct jitscope_sums *store);

/* Frees a list. */
void jitscope_roster_destroy(struct jitscope_roster *roster);

#endif
