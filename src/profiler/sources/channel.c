/* libjitscope's channel. A launched program sends its segments to our socket; those of a process that was
 * already running are found among its descriptors. See docs/formats/channel.md. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "profiler/recorder/source.h"
#include "profiler/sources/channel_stream.h"

enum {
    ROUND_BUDGET = 32 << 10, /* bytes of each stream between looks at the socket */
    MOST_ROUNDS = 128,       /* in one poll, so that a flood of code does not cost samples */
    MOST_ACCEPTS = 4096,     /* in one poll */
    MOST_SILENT = 64,        /* connections that have sent nothing yet */
};
#define SEARCH_INTERVAL JITSCOPE_SECOND

struct attached_process {
    pid_t pid;
    uint64_t started;
};

struct channel {
    struct jitscope_recorder *recorder;
    int listener; /* -1 unless a program was launched */
    struct jitscope_channel_address address;
    JITSCOPE_ARRAY(int) silent;
    JITSCOPE_ARRAY(struct attached_process) attached;
    uint64_t next_search;
    JITSCOPE_ARRAY(struct jitscope_channel_stream) streams;
    struct jitscope_channel_record scratch;
};

static struct jitscope_channel_stream *stream_for(struct channel *channel, pid_t pid, uint64_t id) {
    for (size_t i = 0; i < channel->streams.count; i++)
        if (channel->streams.items[i].pid == pid && channel->streams.items[i].id == id)
            return &channel->streams.items[i];
    JITSCOPE_MUST_APPEND(&channel->streams, (struct jitscope_channel_stream){
                                                .recorder = channel->recorder, .pid = pid, .id = id});
    return &channel->streams.items[channel->streams.count - 1];
}

/* A stream from before `started` is a parent's, which a new child has not closed yet. */
static void take_segment(struct channel *channel, pid_t pid, uint64_t started, int fd) {
    struct jitscope_error error;
    struct jitscope_mapped_segment segment;
    int result = jitscope_mapped_segment_open(fd, &error, &segment);
    if (result == 0 && segment.stream >= started)
        jitscope_channel_stream_add(stream_for(channel, pid, segment.stream), &segment);
    else if (result == 0)
        jitscope_mapped_segment_close(&segment);
    else if (result != -EAGAIN)
        jitscope_recorder_note(channel->recorder,
                               "What process %d reported through libjitscope was refused: %s.", (int)pid,
                               error.message);
}

/* Returns false if the message has yet to come. The kernel gives the sender's pid as we see it. */
static bool receive(struct channel *channel, int connection) {
    struct jitscope_channel_message message;
    jitscope_channel_message_init(&message);
    ssize_t size = recvmsg(connection, &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno != EAGAIN;
    const struct cmsghdr *control = CMSG_FIRSTHDR(&message.header);
    int memory;
    if (!control || control->cmsg_type != SCM_RIGHTS || control->cmsg_len != CMSG_LEN(sizeof memory))
        return true;
    memcpy(&memory, CMSG_DATA(control), sizeof memory);
    struct ucred sender;
    socklen_t sender_size = sizeof sender;
    if (size == sizeof message.secret && memcmp(message.secret, channel->address.secret, (size_t)size) == 0 &&
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &sender, &sender_size) == 0)
        take_segment(channel, sender.pid, 0, memory);
    close(memory);
    return true;
}

static void receive_silent(struct channel *channel) {
    size_t kept = 0;
    for (size_t i = 0; i < channel->silent.count; i++) {
        int connection = channel->silent.items[i];
        if (receive(channel, connection) || channel->silent.count - i > MOST_SILENT)
            close(connection);
        else
            channel->silent.items[kept++] = connection;
    }
    channel->silent.count = kept;
}

/* The kernel makes a whole socket for an accept even when nobody is waiting, so it is asked first. */
static int accept_waiting(int listener) {
    bool is_awaited = poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, 0) > 0;
    return is_awaited ? accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
}

/* The silent are asked first each time, so that a writer's segments are taken in their order. */
static void receive_all(struct channel *channel) {
    for (int i = 0; channel->listener >= 0 && i < MOST_ACCEPTS; i++) {
        int connection = accept_waiting(channel->listener);
        if (connection >= 0)
            JITSCOPE_MUST_APPEND(&channel->silent, connection);
        receive_silent(channel);
        if (connection < 0)
            return;
    }
}

static void search(struct channel *channel, const struct attached_process *process) {
    char *path = jitscope_must_format("/proc/%d/fd", (int)process->pid);
    DIR *descriptors = opendir(path);
    free(path);
    if (!descriptors)
        return;
    for (const struct dirent *entry; (entry = readdir(descriptors));) {
        char target[sizeof "/memfd:" JITSCOPE_CHANNEL_KEPT_NAME " "] = "";
        if (readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target - 1) < 0 ||
            strcmp(target, "/memfd:" JITSCOPE_CHANNEL_KEPT_NAME " ") != 0)
            continue;
        int memory = openat(dirfd(descriptors), entry->d_name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (memory >= 0) {
            take_segment(channel, process->pid, process->started, memory);
            close(memory);
        }
    }
    closedir(descriptors);
}

static struct attached_process *find_attached(struct channel *channel, pid_t pid) {
    for (size_t i = 0; i < channel->attached.count; i++)
        if (channel->attached.items[i].pid == pid)
            return &channel->attached.items[i];
    return NULL;
}

static void drop_stream(struct channel *channel, size_t index) {
    jitscope_channel_stream_free(&channel->streams.items[index]);
    channel->streams.items[index] = channel->streams.items[--channel->streams.count];
}

/* Returns whether there may be more to read. An attached writer does not keep old segments, so it gets no
 * limit. */
static bool read_streams(struct channel *channel) {
    bool has_more = false;
    for (size_t i = channel->streams.count; i-- > 0;) {
        struct jitscope_channel_stream *stream = &channel->streams.items[i];
        uint64_t sequence = stream->next_sequence;
        const struct attached_process *process = find_attached(channel, stream->pid);
        has_more |=
            jitscope_channel_stream_read(stream, process ? UINT64_MAX : ROUND_BUDGET, &channel->scratch);
        if (stream->ended && !process)
            drop_stream(channel, i);
        else if (process && stream->next_sequence != sequence)
            search(channel, process);
    }
    return has_more;
}

static void poll_streams(void *source, uint64_t now) {
    struct channel *channel = source;
    receive_all(channel);
    /* A process may open its first agent at any time. */
    if (now >= channel->next_search) {
        channel->next_search = now + SEARCH_INTERVAL;
        for (size_t i = 0; i < channel->attached.count; i++)
            search(channel, &channel->attached.items[i]);
    }
    for (int round = 0; round < MOST_ROUNDS && read_streams(channel); round++)
        receive_all(channel);
}

/* We may hear of an exec only after the new program has started a stream of its own. */
static void process_ended(void *source, const struct jitscope_process *process, uint64_t time, bool exited) {
    struct channel *channel = source;
    receive_all(channel);
    for (size_t i = channel->streams.count; i-- > 0;) {
        struct jitscope_channel_stream *stream = &channel->streams.items[i];
        if (stream->pid == process->pid && stream->id <= time) {
            jitscope_channel_stream_read(stream, UINT64_MAX, &channel->scratch);
            drop_stream(channel, i);
        }
    }
    struct attached_process *attached = find_attached(channel, process->pid);
    if (attached && exited)
        *attached = channel->attached.items[--channel->attached.count];
}

static void attached(void *source, const struct jitscope_process *process) {
    struct channel *channel = source;
    JITSCOPE_MUST_APPEND(&channel->attached, (struct attached_process){process->pid, process->started});
    search(channel, &channel->attached.items[channel->attached.count - 1]);
}

static void forked(void *source, const struct jitscope_process *process,
                   const struct jitscope_process *parent) {
    if (find_attached(source, parent->pid))
        attached(source, process);
}

/* Anyone can see and reach an abstract socket, so the variable also carries a secret. */
static char *make_address(void) {
    uint64_t words[3];
    if (getrandom(words, sizeof words, 0) != sizeof words)
        return NULL;
    return jitscope_must_format("jitscope-%016" PRIx64 ":%016" PRIx64 "%016" PRIx64, words[0], words[1],
                                words[2]);
}

static void prepare(void *source, struct jitscope_environment *environment) {
    struct channel *channel = source;
    char *address = make_address();
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener >= 0 && address && jitscope_channel_parse_address(address, &channel->address) &&
        bind(listener, (const struct sockaddr *)&channel->address.socket, channel->address.socket_size) ==
            0 &&
        listen(listener, SOMAXCONN) == 0) {
        channel->listener = listener;
        jitscope_recorder_watch(channel->recorder, listener);
        jitscope_environment_set(environment, JITSCOPE_CHANNEL_VARIABLE, address);
    } else {
        jitscope_recorder_note(channel->recorder,
                               "Code reported through libjitscope is unnamed: no socket (%s).",
                               strerror(errno));
        if (listener >= 0)
            close(listener);
    }
    free(address);
}

static void *create(struct jitscope_recorder *recorder) {
    struct channel *channel = jitscope_must_allocate(1, sizeof *channel);
    channel->recorder = recorder;
    channel->listener = -1;
    return channel;
}

static void destroy(void *source) {
    struct channel *channel = source;
    while (channel->streams.count) {
        jitscope_channel_stream_read(channel->streams.items, UINT64_MAX, &channel->scratch);
        drop_stream(channel, 0);
    }
    for (size_t i = 0; i < channel->silent.count; i++)
        close(channel->silent.items[i]);
    if (channel->listener >= 0)
        close(channel->listener);
    free(channel->silent.items);
    free(channel->attached.items);
    free(channel->streams.items);
    jitscope_channel_record_free(&channel->scratch);
    free(channel);
}

const struct jitscope_source_type jitscope_channel_source = {
    .create = create,
    .destroy = destroy,
    .prepare = prepare,
    .attached = attached,
    .forked = forked,
    .process_ended = process_ended,
    .poll = poll_streams,
};
