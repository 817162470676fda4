/* The messages on .NET's diagnostics socket that start and stop an EventPipe session. Each request needs a
 * connection of its own. See ipc-protocol.md in dotnet/diagnostics. */
#ifndef JITSCOPE_FORMAT_PROFILER_DIAGNOSTICS_IPC_H
#define JITSCOPE_FORMAT_PROFILER_DIAGNOSTICS_IPC_H

#include "base/buffer.h"
#include "base/reader.h"

/* Every session ends with a rundown. */
struct jitscope_diagnostics_request {
    bool wants_changes; /* it also tells of each method as that is compiled or freed */
    bool omits_stacks;  /* of those events; refused before .NET 8 */
};

/* These two are given an empty buffer. */
void jitscope_diagnostics_write_start(struct jitscope_buffer *message,
                                      struct jitscope_diagnostics_request request);
void jitscope_diagnostics_write_stop(struct jitscope_buffer *message, uint64_t session);

/* The answer to a start, after which comes a nettrace stream. Returns 0, -EAGAIN if it is not yet whole, or
   -ENOTSUP for a refusal. */
int jitscope_diagnostics_read_answer(struct jitscope_reader *bytes, uint64_t *session_out);

#endif
