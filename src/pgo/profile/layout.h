/* What every run of one binary has in common: its records and names, decoded and checked once. A later module
 * that is verified to have the same ones costs only the adding of its counters and values. */
#ifndef JITSCOPE_PGO_PROFILE_LAYOUT_H
#define JITSCOPE_PGO_PROFILE_LAYOUT_H

#include "pgo/profile/sums.h"
#include "pgo/profile/totals.h"
#include "pgo/profile/traits.h"

struct jitscope_address_span {
    uint64_t low, high; /* inclusive; empty if low > high */
};

/* Where a module's functions were, from their addresses to the hashes of their names. Zero it to start. */
struct jitscope_function_map {
    struct jitscope_table names;
    struct jitscope_address_span span; /* of those in the module's own image */
};

/* A function that has value sites. */
struct jitscope_valued_function {
    size_t first_site; /* among the layout's, where each function's kinds lie end to end */
    uint32_t record;
    uint16_t site_counts[JITSCOPE_PROFILE_VALUE_KINDS];
};

struct jitscope_record_name {
    const struct jitscope_hashed_name *listed;
    struct jitscope_stored_name *stored; /* NULL if the store did not have it yet */
};

struct jitscope_module_layout {
    /* Constant once decoded. */
    unsigned version, flags, counter_size;
    size_t counters_size, bitmap_size;
    size_t timestamp_counters; /* how many of each function's counters hold its timestamp */
    struct jitscope_profraw_record *records;
    size_t record_count;
    struct jitscope_table
        repeats; /* the indexes of records whose counters an earlier one has for the same function */
    size_t first_with_address; /* `record_count` if there is none */
    JITSCOPE_ARRAY(struct jitscope_valued_function) with_sites;
    uint64_t site_count;
    struct jitscope_buffer packed_names, packed_vtable_names;
    struct jitscope_function_map functions;
    struct jitscope_evidence evidence;

    /* Held by the thread that decodes, except while another may hash `names`. Taken after `lock`. */
    pthread_mutex_t names_lock;
    bool wants_hashes;

    /* The lock is also held while decoding. */
    pthread_mutex_t lock;
    bool decoded;
    struct jitscope_name_list names, vtable_names; /* until they go into the store */
    struct jitscope_record_name *record_names;     /* likewise; one for each record */
    struct jitscope_function_sum **sums;           /* from then on; one for each record */
    struct jitscope_totals *idle_totals; /* a list, as long as the most threads that added at once */
};

/* Returns an empty layout, or NULL. */
struct jitscope_module_layout *jitscope_module_layout_create(void);
void jitscope_module_layout_destroy(struct jitscope_module_layout *layout);

/* Needs both locks. Changes nothing in the store. Returns 0, -EBADMSG or -ENOMEM. */
int jitscope_module_layout_decode(struct jitscope_module_layout *layout,
                                  const struct jitscope_profraw_module *module, struct jitscope_sums *store,
                                  struct jitscope_error *error);

/* For a thread that would otherwise only wait for another to decode the layout. */
void jitscope_module_layout_help_decode(struct jitscope_module_layout *layout);

/* How a module's function addresses differ from its layout's. */
struct jitscope_slide {
    uint64_t distance;
    bool uniform; /* all moved by that distance */
};

/* Compares every field of every record, and every byte of the names. */
bool jitscope_module_layout_matches(const struct jitscope_module_layout *layout,
                                    const struct jitscope_profraw_module *module,
                                    struct jitscope_slide *slide_out);

/* Gives each record its sum in the store, the first time. Returns 0 or -ENOMEM. */
int jitscope_module_layout_bind(struct jitscope_module_layout *layout, struct jitscope_sums *store,
                                struct jitscope_origin origin);

/* Lends totals for one thread to add a matching module to; NULL when memory runs out. */
struct jitscope_totals *jitscope_module_layout_take_totals(struct jitscope_module_layout *layout);
void jitscope_module_layout_return_totals(struct jitscope_module_layout *layout,
                                          struct jitscope_totals *totals);

/* Moves the totals into the store. No other thread may be using the layout. Returns 0 or -ENOMEM. */
int jitscope_module_layout_flush(struct jitscope_module_layout *layout, struct jitscope_sums *store);

/* Returns 0 or -ENOMEM. */
int jitscope_function_map_build(struct jitscope_function_map *map,
                                const struct jitscope_profraw_module *module);

/* Widens the span to an address, unless that is too far from the module's names to be in the same image, as
 * an interposed function may be. */
void jitscope_address_span_include(struct jitscope_address_span *span, uint64_t address,
                                   uint64_t names_address);

#endif
