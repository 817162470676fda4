/* What every run of one binary has in common: its records and names, decoded and checked once. A later module
 * that is verified to have the same ones costs only the adding of its counters and values. */
#ifndef JITSCOPE_PGO_PROFILE_LAYOUT_H
#define JITSCOPE_PGO_PROFILE_LAYOUT_H

#include "pgo/profile/function_map.h"
#include "pgo/profile/sums.h"
#include "pgo/profile/totals.h"
#include "pgo/profile/traits.h"

/* A function that has value sites. */
struct jitscope_valued_function {
    size_t first_site; /* among the layout's, where each function's kinds lie end to end */
    uint32_t record;
    uint32_t blank_size; /* of its part of `blank_values`; may be 0 */
    uint16_t site_counts[JITSCOPE_PROFILE_VALUE_KINDS];
};

struct jitscope_module_layout {
    /* Constant once decoded. */
    unsigned version, flags, counter_size;
    size_t counters_size, bitmap_size;
    size_t timestamp_counters; /* how many of each function's counters hold its timestamp */
    struct jitscope_profraw_record *records;
    struct jitscope_stored_name **record_names;
    size_t record_count;
    jitscope_name_list vtable_names;
    struct jitscope_table
        repeats; /* the indexes of records whose counters an earlier one has for the same function */
    size_t first_with_address; /* `record_count` if there is none */
    JITSCOPE_ARRAY(struct jitscope_valued_function) with_sites;
    uint64_t site_count;
    struct jitscope_buffer blank_values; /* the value data of a run in which no site saw anything */
    struct jitscope_buffer packed_names, packed_vtable_names;
    struct jitscope_function_map functions;
    struct jitscope_evidence evidence;

    /* The lock is also held while decoding. */
    pthread_mutex_t lock;
    bool decoded;
    bool in_store;                       /* each record has its sum */
    struct jitscope_totals *idle_totals; /* a list, as long as the most threads that added at once */
};

/* Returns an empty layout, or NULL. */
struct jitscope_module_layout *jitscope_module_layout_create(void);
void jitscope_module_layout_destroy(struct jitscope_module_layout *layout);

/* Needs the lock. Changes no sum. Returns 0, -EBADMSG or -ENOMEM. */
int jitscope_module_layout_decode(struct jitscope_module_layout *layout,
                                  const struct jitscope_profraw_module *module, struct jitscope_sums *store,
                                  struct jitscope_error *error);

/* How a module's function addresses differ from its layout's. */
struct jitscope_slide {
    uint64_t distance;
    bool uniform; /* all moved by that distance */
};

/* Compares every field of every record, and every byte of the names. */
bool jitscope_module_layout_matches(const struct jitscope_module_layout *layout,
                                    const struct jitscope_profraw_module *module,
                                    struct jitscope_slide *slide_out);

/* Lends totals for one thread to add a matching module to; NULL when memory runs out. */
struct jitscope_totals *jitscope_module_layout_take_totals(struct jitscope_module_layout *layout);

/* Takes them back. The first run goes straight into the store, as coming from `origin`: most binaries have no
 * second. Returns 0 or -ENOMEM. */
int jitscope_module_layout_return_totals(struct jitscope_module_layout *layout,
                                         struct jitscope_totals *totals, struct jitscope_sums *store,
                                         struct jitscope_origin origin);

/* Moves the totals into the store. No other thread may be using the layout. Returns 0 or -ENOMEM. */
int jitscope_module_layout_flush(struct jitscope_module_layout *layout, struct jitscope_sums *store);

#endif
