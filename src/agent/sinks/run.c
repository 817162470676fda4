/* The sink for `jitscope run`. Each segment is handed to the recorder before anything is written to it, so
 * what was written outlives the program. Nothing here waits for the recorder, or keeps a descriptor open. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/sinks/segment.h"
#include "agent/sinks/sink.h"

enum { FIRST_SEGMENT = 64 << 10, LARGEST_SEGMENT = 2 << 20 };

struct run_sink {
    struct jitscope_channel_writer writer;
    struct jitscope_channel_address address;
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

static int renew(struct jitscope_channel_writer *writer, uint64_t room) {
    struct run_sink *sink = (struct run_sink *)writer;
    uint64_t size = JITSCOPE_MIN(JITSCOPE_MAX(2 * writer->segment.size, FIRST_SEGMENT), LARGEST_SEGMENT);
    size = JITSCOPE_MAX(size, sizeof(struct jitscope_channel_header) + room);
    struct jitscope_segment next;
    int result = jitscope_segment_create(&writer->segment, "jitscope-run", size, &next);
    if (result < 0)
        return result;
    result = hand_over(&sink->address, next.file.fd);
    if (result < 0) {
        jitscope_segment_finish(&next, JITSCOPE_CHANNEL_BROKEN);
        return result;
    }
    jitscope_held_file_close(&next.file);
    /* Only a hint: a busy JIT gets its pages in one call, at less than the cost of a fault for each. */
    if (next.sequence)
        madvise(next.header, size, MADV_POPULATE_WRITE);
    jitscope_segment_finish(&writer->segment, JITSCOPE_CHANNEL_CONTINUED);
    writer->segment = next;
    return 0;
}

static int open_sink(const struct jitscope_options *options, struct jitscope_error *error,
                     struct jitscope_listener *listener) {
    (void)options;
    struct run_sink *sink = listener->context;
    const char *address = secure_getenv(JITSCOPE_CHANNEL_VARIABLE);
    if (!address || !jitscope_channel_parse_address(address, &sink->address))
        return jitscope_error_set(error, -ENODEV, "this program was not started by `jitscope run`");
    sink->writer.renew = renew;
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
