#include "profiler/sources/eventpipe_session.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/process/procfs.h"

enum { PIECE_SIZE = 256 << 10, MOST_PIECES = 16 };

bool jitscope_eventpipe_port_open(const struct jitscope_process *process, const char *folder,
                                  struct jitscope_eventpipe_port *port_out) {
    /* The socket's name holds the time of the start, to tell processes of one pid apart. */
    struct jitscope_thread_stat stat;
    if (!jitscope_procfs_stat(process->pid, process->pid, &stat))
        return false;
    int fd = jitscope_process_open_folder(process, folder);
    if (fd < 0)
        return false;
    *port_out = (struct jitscope_eventpipe_port){.process = *process, .folder_fd = fd};
    snprintf(port_out->name, sizeof port_out->name, "dotnet-diagnostic-%u-%" PRIu64 "-socket",
             (unsigned)process->inner_pid & INT32_MAX, stat.start_ticks);
    return true;
}

void jitscope_eventpipe_port_close(struct jitscope_eventpipe_port *port) {
    close(port->folder_fd);
}

/* Anyone may have put something else under that name, so only the process itself is spoken to. */
static int connect_to(const struct jitscope_eventpipe_port *port) {
    int place = openat(port->folder_fd, port->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (place < 0)
        return -1;
    struct stat status;
    bool is_own = fstat(place, &status) == 0 && S_ISSOCK(status.st_mode) &&
                  jitscope_process_owns(&port->process, &status);
    int fd = is_own ? socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0) : -1;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", place);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (fd >= 0 &&
        (connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
         getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.pid != port->process.pid)) {
        close(fd);
        fd = -1;
    }
    close(place);
    return fd;
}

/* Frees the message. Returns its connection, or -1. */
static int send_request(const struct jitscope_eventpipe_port *port, struct jitscope_buffer *message) {
    int fd = message->failed ? -1 : connect_to(port);
    if (fd >= 0 && send(fd, message->data, message->size, MSG_NOSIGNAL) != (ssize_t)message->size) {
        close(fd);
        fd = -1;
    }
    jitscope_buffer_free(message);
    return fd;
}

bool jitscope_eventpipe_session_open(struct jitscope_eventpipe_session *session,
                                     const struct jitscope_eventpipe_port *port,
                                     struct jitscope_diagnostics_request request) {
    struct jitscope_buffer message = {0};
    jitscope_diagnostics_write_start(&message, request);
    session->fd = send_request(port, &message);
    session->is_open = session->fd >= 0;
    return session->is_open;
}

void jitscope_eventpipe_session_close(struct jitscope_eventpipe_session *session) {
    if (session->is_open)
        close(session->fd);
    if (session->is_stopping)
        close(session->stop_fd);
    jitscope_buffer_free(&session->unread);
    jitscope_nettrace_free(&session->trace);
    *session = (struct jitscope_eventpipe_session){
        .trace = {.take = session->trace.take, .context = session->trace.context}};
}

void jitscope_eventpipe_session_stop(struct jitscope_eventpipe_session *session,
                                     const struct jitscope_eventpipe_port *port) {
    if (!session->id || session->is_stopping)
        return;
    struct jitscope_buffer message = {0};
    jitscope_diagnostics_write_stop(&message, session->id);
    session->stop_fd = send_request(port, &message);
    session->is_stopping = session->stop_fd >= 0;
}

static int take_unread(struct jitscope_eventpipe_session *session, struct jitscope_error *error) {
    struct jitscope_reader bytes = jitscope_reader_over(session->unread.data, session->unread.size);
    int result = session->id ? 0 : jitscope_diagnostics_read_answer(&bytes, &session->id);
    if (result == 0)
        result = jitscope_nettrace_read(&session->trace, &bytes, error);
    jitscope_buffer_consume(&session->unread, bytes.position);
    return result == -EAGAIN ? 0 : result;
}

int jitscope_eventpipe_session_read(struct jitscope_eventpipe_session *session,
                                    struct jitscope_error *error) {
    int result = 0;
    for (int i = 0; session->is_open && i < MOST_PIECES; i++) {
        uint8_t *room = jitscope_must_have(jitscope_buffer_extend(&session->unread, PIECE_SIZE));
        ssize_t count = recv(session->fd, room, PIECE_SIZE, 0);
        session->unread.size -= PIECE_SIZE - (size_t)JITSCOPE_MAX(count, 0);
        if (count < 0 && errno == EAGAIN)
            break;
        if (count <= 0 || (result = take_unread(session, error)) < 0)
            jitscope_eventpipe_session_close(session);
    }
    return result;
}
