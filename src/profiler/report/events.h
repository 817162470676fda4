/* The code events of a recording that was loaded with its events and, unless `brief`, all its details. */
#ifndef JITSCOPE_PROFILER_REPORT_EVENTS_H
#define JITSCOPE_PROFILER_REPORT_EVENTS_H

#include <stdio.h>

#include "profiler/report/selection.h"

/* `brief` leaves out ranges, line tables, inlined calls and sections. */
void jitscope_events_write_text(const struct jitscope_selection *selection, bool brief, FILE *stream);
void jitscope_events_write_json(const struct jitscope_selection *selection, bool brief, FILE *stream);

#endif
