/* What the code map holds. map.h opens with the design. */
#ifndef JITSCOPE_PROFILER_CODE_ENTRIES_H
#define JITSCOPE_PROFILER_CODE_ENTRIES_H

#include "base/array.h"
#include "base/hash_index.h"
#include "base/table.h"
#include "profiler/model/terms.h"

/* One report of a function or an object. */
struct jitscope_mapped_code {
    uint64_t id;
    const char *name;
    void *payload;
    int64_t unloaded; /* or INT64_MAX */
    uint32_t pid;
    uint32_t object;  /* the code that it ends with, or JITSCOPE_NONE */
    uint32_t first;   /* its first placement as it was loaded, or JITSCOPE_NONE */
    uint32_t current; /* the same after its latest move */
    uint32_t range_count;
    uint8_t route;
    uint8_t richness; /* of two duplicates, the one with more stays */
    bool superseded;  /* by a duplicate or an amendment */
};

/* One range of one code, for as long as it stayed in one place. The ranges of a load or a move are
 * neighbours, and the first of them has offset 0. An object has one, of size 0, to tie it to its space. */
struct jitscope_code_placement {
    uint64_t start;
    int64_t earliest; /* it may have been there from this time on */
    int64_t from;     /* and surely was from this one */
    int64_t until;
    uint32_t size;
    uint32_t offset; /* of the range in its function */
    uint32_t code;
    uint32_t pid;
    uint32_t previous; /* the last one before it that has its space and start, where that is worked out */
    bool has_next;     /* it is the `previous` of another */
    uint8_t routes;    /* a bit for its own and for those of the duplicates it superseded; 0 if superseded */
    bool late;         /* it may have been there at any time at which nothing else was */
};

/* A segment tree over the ends of a space's placements. Each node lists, by time, the placements that cover
 * all of its addresses, so a question costs O(log² n) however often an address was reused. */
struct jitscope_code_index {
    uint64_t *boundaries; /* leaf N runs from boundary N to the next */
    size_t leaf_count;
    uint32_t *node_starts;
    uint32_t *node_placements;
    size_t first_used_node; /* those nearer the root list nothing */
};

/* The generations of forks through which code is still inherited. */
enum { JITSCOPE_MAX_ANCESTORS = 1024 };

/* An address space: a process from its fork or exec until its next exec or its exit. */
struct jitscope_space {
    uint32_t pid;
    uint32_t parent_pid; /* 0 after an exec */
    int64_t from;
    int64_t until; /* or INT64_MAX */
    struct jitscope_space *parent;

    JITSCOPE_ARRAY(uint32_t) placements; /* in the order of their reports */
    struct jitscope_code_index index;
    size_t indexed_count; /* the rest are searched one by one */
    size_t search_cost;   /* of those, since the index was built */

    uint8_t routes;                    /* a bit for each that has reported code here */
    bool has_late_report;              /* through libjitscope, which may be an amendment */
    struct jitscope_hash_index latest; /* by start: the last placement there, plus one */
    size_t linked_count;               /* the placements that `latest` knows of */
};

/* The spaces of one pid, by time. */
struct jitscope_pid_history {
    JITSCOPE_ARRAY(struct jitscope_space *) spaces;
};

/* Zero it to start. */
struct jitscope_code_map {
    JITSCOPE_ARRAY(struct jitscope_mapped_code) codes;
    JITSCOPE_ARRAY(struct jitscope_code_placement) placements;
    JITSCOPE_ARRAY(struct jitscope_space *) spaces;
    struct jitscope_table codes_by_id; /* the index plus one, unless that is the id */
    struct jitscope_table histories;   /* by pid */
    size_t settled_placements;         /* those after them have no space yet */
    size_t settled_spaces;             /* those after them have no parent yet */
    size_t change_count;               /* since it last forgot */
};

#endif
