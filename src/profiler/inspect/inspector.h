/* Reads the frames of VMs that were given no flags, while their processes run. docs/runtimes.md gives the
 * method.
 *
 * A VM moves and frees what describes its code, and a process may exit at any moment. So this cannot wait for
 * the resolver, which is always a little behind and may spend seconds on DWARF. It runs on the recorder's
 * thread, with an unwinder of its own that reads only .eh_frame.
 *
 *   companions.h    recognises a VM by its binary
 *   instance.h      opens its reader in a process
 *   plans.h         asks the sampler for a snapshot.h of each of that process's samples
 *   reading.h       unwinds such a sample, and has the readers name its frames
 *   inspection.h    carries the result to the resolver, which names the native frames
 */
#ifndef JITSCOPE_PROFILER_INSPECT_INSPECTOR_H
#define JITSCOPE_PROFILER_INSPECT_INSPECTOR_H

#include "profiler/inspect/inspection.h"
#include "profiler/inspect/plans.h"
#include "profiler/process/process.h"
#include "profiler/store/writer.h"
#include "profiler/symbols/space.h"

struct jitscope_inspector;

/* Borrows both. With `allows_switches`, a reader may set a switch.h in its process. */
struct jitscope_inspector *jitscope_inspector_create(struct jitscope_writer *writer,
                                                     struct jitscope_plans *plans, bool allows_switches);
void jitscope_inspector_destroy(struct jitscope_inspector *inspector);

/* A fork or, with `parent` 0, an exec. */
void jitscope_inspector_start(struct jitscope_inspector *inspector, const struct jitscope_process *process,
                              pid_t parent);
void jitscope_inspector_map(struct jitscope_inspector *inspector, const struct jitscope_process *process,
                            struct jitscope_region region, uint64_t time);
void jitscope_inspector_exit(struct jitscope_inspector *inspector, pid_t pid);

/* NULL for a sample of a process with no VM that can be read. */
struct jitscope_inspection *jitscope_inspector_take(struct jitscope_inspector *inspector,
                                                    const struct jitscope_trace_event *event);

/* Says that all events up to `time` have been given. */
void jitscope_inspector_advance(struct jitscope_inspector *inspector, uint64_t time);

/* How long samples may be left waiting at this time, in nanoseconds. */
uint64_t jitscope_inspector_patience(const struct jitscope_inspector *inspector, uint64_t time);

#endif
