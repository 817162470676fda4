/* The sink for `jitscope run`. Each segment is handed to the recorder before anything is written to it, so
 * what was written outlives the program. Nothing here waits for the recorder, or keeps a descriptor open. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/sinks/segment.h"
#include "agent/sinks/sink.h"

enum { FIRST_SEGMENT = 64 << 10 };

struct run_sink {
    struct jitscope_channel_writer writer;
    struct jitscope_channel_address address;
    struct jitscope_segment spare; /* the next one, if it has been handed over */
};

static bool is_detected(void) {
    return secure_getenv(JITSCOPE_CHANNEL_VARIABLE) != NULL;
}

static int hand_over(const struct jitscope_channel_address *address, int memory) {
    struct jitscope_channel_message message;
    jitscope_channel_message_init(&message);
    memcpy(message.secret, address->secret, sizeof message.secret);
    struct cmsghdr *control = CMSG_FIRSTHDR(&message.header);
    control->cmsg_len = CMSG_LEN(sizeof memory);
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(control), &memory, sizeof memory);

    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -errno;
    bool sent = connect(connection, (const struct sockaddr *)&address->socket, address->socket_size) == 0 &&
                sendmsg(connection, &message.header, MSG_NOSIGNAL) >= 0;
    int result = sent ? 0 : -errno;
    close(connection);
    return result;
}

/* Makes the spare segment, and hands it over. */
static int make_spare(struct run_sink *sink, uint64_t room) {
    const struct jitscope_segment *present = &sink->writer.segment;
    uint64_t size =
        JITSCOPE_MIN(JITSCOPE_MAX(2 * present->size, FIRST_SEGMENT), JITSCOPE_CHANNEL_USUAL_SEGMENT);
    size = JITSCOPE_MAX(size, sizeof *present->header + room);
    int result = jitscope_segment_create(present, "jitscope-run", size, &sink->spare);
    if (result < 0)
        return result;
    result = hand_over(&sink->address, sink->spare.file.fd);
    jitscope_held_file_close(&sink->spare.file);
    if (result < 0)
        jitscope_segment_drop(&sink->spare);
    return result;
}

static int renew(struct jitscope_channel_writer *writer, uint64_t room) {
    struct run_sink *sink = (struct run_sink *)writer;
    struct jitscope_segment *segment = &writer->segment;
    do {
        int result = sink->spare.header ? 0 : make_spare(sink, room);
        if (result < 0)
            return result;
        jitscope_segment_finish(segment, JITSCOPE_CHANNEL_CONTINUED);
        *segment = sink->spare;
        sink->spare = (struct jitscope_segment){0};
    } while (room > segment->size - segment->end);
    /* Fresh pages are most of a report's cost. A busy JIT hands its next segment over early, so that the
       recorder allocates them, and then maps them all in one call. Neither step has to succeed. */
    if (segment->sequence) {
        make_spare(sink, 0);
        madvise(segment->header, segment->size, MADV_SEQUENTIAL); /* spares munmap marking each as used */
        madvise(segment->header, segment->size, MADV_POPULATE_READ);
    }
    return 0;
}

static int after_fork(void *context) {
    jitscope_segment_drop(&((struct run_sink *)context)->spare);
    return jitscope_channel_writer_after_fork(context);
}

static void close_sink(void *context) {
    jitscope_segment_drop(&((struct run_sink *)context)->spare);
    jitscope_channel_writer_close(context);
}

static int open_sink(const struct jitscope_options *options, struct jitscope_error *error,
                     struct jitscope_listener *listener) {
    (void)options;
    struct run_sink *sink = listener->context;
    const char *address = secure_getenv(JITSCOPE_CHANNEL_VARIABLE);
    if (!address || !jitscope_channel_parse_address(address, &sink->address))
        return jitscope_error_set(error, -ENODEV, "this program was not started by `jitscope run`");
    sink->writer.renew = renew;
    listener->after_fork = after_fork;
    listener->close = close_sink;
    int result = renew(&sink->writer, 0);
    if (result == -ECONNREFUSED)
        return jitscope_error_set(error, -ENODEV,
                                  "`jitscope run` has ended, or is in another network namespace");
    return result;
}

const struct jitscope_sink_type jitscope_run_sink = {
    .is_detected = is_detected,
    .context_size = sizeof(struct run_sink),
    .open = open_sink,
    .listener = JITSCOPE_CHANNEL_LISTENER("the run sink"),
};
