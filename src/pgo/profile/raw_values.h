/* The value data of a raw file's modules. Checking it lists the sites that saw something, and only those are
 * visited again to be added. */
#ifndef JITSCOPE_PGO_PROFILE_RAW_VALUES_H
#define JITSCOPE_PGO_PROFILE_RAW_VALUES_H

#include "pgo/profile/targets.h"

/* Zero it to start, and free its `items`. */
typedef JITSCOPE_ARRAY(struct jitscope_raw_site) jitscope_raw_sites;

/* Reads the value data of a module with this layout. Returns 0, -EBADMSG or -ENOMEM. */
int jitscope_raw_sites_read(jitscope_raw_sites *sites, struct jitscope_reader *file,
                            const struct jitscope_module_layout *layout, struct jitscope_error *error);

/* What it takes to make sense of a module's values. */
struct jitscope_raw_values_source {
    const struct jitscope_module_targets *targets;
    const jitscope_neighbours *neighbours;
    bool swapped;
    uint64_t weight;
};

/* Returns 0 or -ENOMEM. */
int jitscope_raw_sites_add(const jitscope_raw_sites *sites, const struct jitscope_raw_values_source *source,
                           struct jitscope_totals *totals);

#endif
