/* The protocols by which a live process describes its code. Each is a `jitscope_source_type`:
 *
 * - perfmap.c follows /tmp/perf-PID.map, through map_reader.c and map_line.c;
 * - jitdump.c follows the dumps that a process maps, through dump_reader.c and dump_lines.c;
 * - channel.c takes what libjitscope puts in shared memory, through channel_stream.c;
 * - gdb.c reads the list that a JIT keeps for GDB, through gdb_list.c;
 * - eventpipe.c asks .NET for its methods, through eventpipe_session.c.
 *
 * The first file of each finds the process's data and dates it. The others turn bytes into code events, and
 * those of the two files also serve a replay. No source knows of another: code that comes by two routes is
 * matched up later. What a particular VM gets wrong is mended in profiler/vm.
 */
#ifndef JITSCOPE_PROFILER_SOURCES_SOURCES_H
#define JITSCOPE_PROFILER_SOURCES_SOURCES_H

#include "profiler/recorder/source.h"

/* Both end with NULL. The passive ones ask nothing of a process. */
extern const struct jitscope_source_type *const jitscope_source_types[];
extern const struct jitscope_source_type *const jitscope_passive_source_types[];

#endif
