/* How the files of samples begin. Their readers are in profiler/, above the guard against overwriting. */
#ifndef JITSCOPE_FORMAT_PROFILER_MAGIC_H
#define JITSCOPE_FORMAT_PROFILER_MAGIC_H

#include <stdint.h>

#define JITSCOPE_RECORDING_MAGIC "JITSCOPE"

#define JITSCOPE_PERF_DATA_MAGIC UINT64_C(0x32454c4946524550)     /* "PERFILE2" */
#define JITSCOPE_PERF_DATA_OLD_MAGIC UINT64_C(0x454c494646524550) /* "PERFFILE", before Linux 3.4 */

#endif
