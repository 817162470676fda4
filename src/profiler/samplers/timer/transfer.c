#include "profiler/samplers/timer/transfer.h"

#include <limits.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/array.h"
#include "base/text.h"
#include "profiler/process/process.h"

/* The kernel moves no more than this in one call. */
enum { LARGEST_TRANSFER = 0x7ffff000 };

/* The places of the calls' arguments. */
enum { DESCRIPTOR, BUFFERS, BUFFERS_SIZE, FLAGS, PEER, PEER_SIZE };
enum { MESSAGE_FLAGS = 2, RANDOM_BUFFER = 0, RANDOM_SIZE = 1, SENDFILE_SIZE = 3 };

enum buffers { ONE_BUFFER, VECTOR, MESSAGE };

/* Each takes a descriptor, and then its buffers. */
static const struct transfer {
    uint64_t number;
    enum buffers buffers;
    uint64_t continued_by;
} transfers[] = {
    {SYS_write, ONE_BUFFER, SYS_write},       {SYS_writev, VECTOR, SYS_write},
    {SYS_sendto, ONE_BUFFER, SYS_sendto},     {SYS_sendmsg, MESSAGE, SYS_sendto},
    {SYS_read, ONE_BUFFER, SYS_read},         {SYS_readv, VECTOR, SYS_read},
    {SYS_pread64, ONE_BUFFER, SYS_read},      {SYS_preadv, VECTOR, SYS_read},
    {SYS_recvfrom, ONE_BUFFER, SYS_recvfrom}, {SYS_recvmsg, MESSAGE, SYS_recvfrom},
};

struct piece {
    uint64_t address;
    uint64_t size;
};

static struct piece rest_of(uint64_t address, uint64_t size, uint64_t done) {
    size = JITSCOPE_MIN(size, LARGEST_TRANSFER);
    return (struct piece){address + done, size - JITSCOPE_MIN(done, size)};
}

static struct piece rest_of_vector(pid_t tid, uint64_t address, uint64_t count, uint64_t done) {
    struct piece vector[IOV_MAX];
    count =
        jitscope_process_read_memory(tid, address, vector, JITSCOPE_MIN(count, IOV_MAX) * sizeof *vector) /
        sizeof *vector;
    for (size_t i = 0; i < count; done -= vector[i++].size)
        if (done < vector[i].size)
            return rest_of(vector[i].address, vector[i].size, done);
    return (struct piece){0};
}

static struct piece next_piece(pid_t tid, const struct jitscope_system_call *call, uint64_t done,
                               enum buffers buffers) {
    if (buffers == ONE_BUFFER)
        return rest_of(call->arguments[BUFFERS], call->arguments[BUFFERS_SIZE], done);
    if (buffers == VECTOR)
        return rest_of_vector(tid, call->arguments[BUFFERS], call->arguments[BUFFERS_SIZE], done);
    struct msghdr message = {0};
    jitscope_process_read_memory(tid, call->arguments[BUFFERS], &message, sizeof message);
    return rest_of_vector(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done);
}

static bool is_stream_socket(const char *path) {
    char protocol[32] = "";
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return strstr(protocol, "TCP") || jitscope_text_ends_with(protocol, "STREAM");
}

static bool is_endless_device(dev_t device) {
    enum { ZERO = 5, FULL = 7, RANDOM = 8, URANDOM = 9 };
    unsigned number = minor(device);
    return major(device) == MEM_MAJOR &&
           (number == ZERO || number == FULL || number == RANDOM || number == URANDOM);
}

/* A short count from anything else is the call's own answer. */
static bool moves_all_or_waits(pid_t tid, uint64_t fd, uint64_t number, uint64_t flags) {
    char path[sizeof "/proc/2147483647/fd/4294967295 "];
    snprintf(path, sizeof path, "/proc/%d/fd/%u", tid, (unsigned)fd);
    struct stat status;
    if (stat(path, &status) < 0)
        return false;
    switch (number) {
    case SYS_read:
        return S_ISCHR(status.st_mode) && is_endless_device(status.st_rdev);
    case SYS_recvfrom:
        return (flags & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) == MSG_WAITALL && is_stream_socket(path);
    default:
        return S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode);
    }
}

static uint64_t continue_with_buffers(pid_t tid, const struct jitscope_system_call *call, uint64_t done,
                                      const struct transfer *transfer, struct jitscope_system_call *next) {
    struct piece piece = next_piece(tid, call, done, transfer->buffers);
    uint64_t flags = transfer->buffers == MESSAGE ? call->arguments[MESSAGE_FLAGS] : call->arguments[FLAGS];
    if (piece.size == 0 ||
        !moves_all_or_waits(tid, call->arguments[DESCRIPTOR], transfer->continued_by, flags))
        return 0;
    next->number = transfer->continued_by;
    next->arguments[BUFFERS] = piece.address;
    next->arguments[BUFFERS_SIZE] = piece.size;
    /* A send that has moved some bytes raises no SIGPIPE. */
    next->arguments[FLAGS] =
        transfer->continued_by == SYS_sendto ? (flags | MSG_NOSIGNAL) & ~(uint64_t)MSG_FASTOPEN : flags;
    next->arguments[PEER] = next->arguments[PEER_SIZE] = 0;
    return piece.size;
}

uint64_t jitscope_transfer_continue(pid_t tid, const struct jitscope_system_call *call, uint64_t done,
                                    struct jitscope_system_call *next_out) {
    *next_out = *call;
    if (done >= LARGEST_TRANSFER)
        return 0;
    if (call->number == SYS_getrandom) {
        struct piece piece = rest_of(call->arguments[RANDOM_BUFFER], call->arguments[RANDOM_SIZE], done);
        next_out->arguments[RANDOM_BUFFER] = piece.address;
        return next_out->arguments[RANDOM_SIZE] = piece.size;
    }
    if (call->number == SYS_sendfile) /* which keeps its own place */
        return next_out->arguments[SENDFILE_SIZE] = rest_of(0, call->arguments[SENDFILE_SIZE], done).size;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(transfers); i++)
        if (transfers[i].number == call->number)
            return continue_with_buffers(tid, call, done, &transfers[i], next_out);
    return 0;
}
