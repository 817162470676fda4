/* Turning the running sums into sorted records, and searching those. */
#ifndef JITSCOPE_PGO_PROFILE_SNAPSHOT_H
#define JITSCOPE_PGO_PROFILE_SNAPSHOT_H

#include "pgo/profile/profile.h"

/* Brings the snapshot up to date, with its names in any order. Returns 0 or -ENOMEM. */
int jitscope_snapshot_take(struct jitscope_profile *profile);

/* The same, and then sorts it in place, as listing or finding records also does. */
int jitscope_snapshot_take_sorted(struct jitscope_profile *profile);

void jitscope_snapshot_free(struct jitscope_snapshot *snapshot);

#endif
