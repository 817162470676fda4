/* Tells the waits of threads that have nothing to do from the waits that hold a program up. A wait is idle if
 *
 * - its runtime lists the function as one that awaits work (vm/role.h);
 * - its thread is a runtime's helper, which never runs the program; or
 * - it is the one stack in which a pool of threads spends nearly all of its time.
 *
 * The last is a guess, so it is made only if something else went on. docs/reports.md has the figures. */
#ifndef JITSCOPE_PROFILER_REPORT_IDLE_H
#define JITSCOPE_PROFILER_REPORT_IDLE_H

#include "profiler/store/recording.h"

struct jitscope_idleness;

/* Goes through the samples twice. Returns NULL if the program did nothing but idle, so that leaving that out
   would leave nothing to see. */
struct jitscope_idleness *jitscope_idleness_create(const struct jitscope_recording *recording);
void jitscope_idleness_destroy(struct jitscope_idleness *idleness);

bool jitscope_idleness_covers(const struct jitscope_idleness *idleness, const struct jitscope_sample *sample);

#endif
