/* One EventPipe session with a .NET process, over the socket that the runtime keeps for its tools. Nothing
 * here blocks. The runtime ends a session whose connection is closed. */
#ifndef JITSCOPE_PROFILER_SOURCES_EVENTPIPE_SESSION_H
#define JITSCOPE_PROFILER_SOURCES_EVENTPIPE_SESSION_H

#include "format/profiler/diagnostics_ipc.h"
#include "format/profiler/nettrace.h"
#include "profiler/process/process.h"

/* Where a process's socket is, or will be. */
struct jitscope_eventpipe_port {
    struct jitscope_process process;
    int folder_fd;
    char name[sizeof "dotnet-diagnostic-2147483647-18446744073709551615-socket"];
};

/* `folder` is the process's temporary one. Returns whether that can be reached. */
bool jitscope_eventpipe_port_open(const struct jitscope_process *process, const char *folder,
                                  struct jitscope_eventpipe_port *port_out);
void jitscope_eventpipe_port_close(struct jitscope_eventpipe_port *port);

/* Zero it, and set the first two members of `trace`. */
struct jitscope_eventpipe_session {
    struct jitscope_nettrace trace;
    bool is_open;
    bool is_stopping;
    int fd;
    int stop_fd; /* while it is stopping */
    uint64_t id; /* 0 until the runtime has answered */
    struct jitscope_buffer unread;
};

/* Returns false if the process is not listening. */
bool jitscope_eventpipe_session_open(struct jitscope_eventpipe_session *session,
                                     const struct jitscope_eventpipe_port *port,
                                     struct jitscope_diagnostics_request request);
void jitscope_eventpipe_session_close(struct jitscope_eventpipe_session *session);

/* Asks for the rundown and the end, if it is open, has been answered and has not asked yet. */
void jitscope_eventpipe_session_stop(struct jitscope_eventpipe_session *session,
                                     const struct jitscope_eventpipe_port *port);

/* Takes what has come, and closes the session at its end. Returns 0; or, with the session closed, -ENOTSUP if
   it was refused and -EINVAL if its stream is damaged. */
int jitscope_eventpipe_session_read(struct jitscope_eventpipe_session *session, struct jitscope_error *error);

#endif
