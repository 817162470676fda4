/* Takes back the pairs that were only likely, where something speaks against them. */
#ifndef JITSCOPE_PROFILER_REPORT_UNPAIRING_H
#define JITSCOPE_PROFILER_REPORT_UNPAIRING_H

#include "profiler/report/grouping.h"

void jitscope_unpair_by_size(const struct jitscope_grouped *grouped);

/* For files without outlines, once callers and callees have had their say. */
void jitscope_unpair_unconfirmed(const struct jitscope_grouped *grouped);

#endif
