/* The shared memory through which libjitscope reaches the recorder. See docs/formats/channel.md. */
#ifndef JITSCOPE_FORMAT_PROFILER_CHANNEL_H
#define JITSCOPE_FORMAT_PROFILER_CHANNEL_H

#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <jitscope/jitscope.h>

#include "format/profiler/packed_code.h"

/* Holds "SOCKET:SECRET". */
#define JITSCOPE_CHANNEL_VARIABLE "JITSCOPE_CHANNEL"
/* The name of the memfd that a later recorder looks for. */
#define JITSCOPE_CHANNEL_KEPT_NAME "jitscope-attach"
#define JITSCOPE_CHANNEL_MAGIC "jitscope"
#define JITSCOPE_CHANNEL_SEGMENT_LIMIT (UINT64_C(1) << 32)

enum {
    JITSCOPE_CHANNEL_VERSION = 1,
    JITSCOPE_CHANNEL_SECRET_SIZE = 32,
    JITSCOPE_CHANNEL_USUAL_SEGMENT = 4 << 20, /* a larger one is sent only for a larger record */
};

/* Where the recorder listens, and what shows that a sender is one of its programs. */
struct jitscope_channel_address {
    struct sockaddr_un socket;
    socklen_t socket_size;
    char secret[JITSCOPE_CHANNEL_SECRET_SIZE];
};

bool jitscope_channel_parse_address(const char *text, struct jitscope_channel_address *address_out);

/* The message that hands a segment over: a secret, and one descriptor. It points into itself. */
struct jitscope_channel_message {
    struct msghdr header;
    struct iovec part;
    char secret[JITSCOPE_CHANNEL_SECRET_SIZE];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

void jitscope_channel_message_init(struct jitscope_channel_message *message);

enum jitscope_channel_state {
    JITSCOPE_CHANNEL_OPEN,
    JITSCOPE_CHANNEL_CONTINUED, /* in the next segment */
    JITSCOPE_CHANNEL_CLOSED,
    JITSCOPE_CHANNEL_BROKEN, /* the writer had to give up */
};

/* The start of a segment. Only the last two fields change once it is handed over. */
struct jitscope_channel_header {
    char magic[sizeof JITSCOPE_CHANNEL_MAGIC - 1];
    uint32_t version;
    uint32_t header_size;
    uint64_t stream;      /* the time at which the writer started, which tells those of one process apart */
    uint64_t sequence;    /* counts the stream's segments from 0 */
    uint64_t carried_end; /* the records before this offset repeat what earlier segments said */
    _Atomic uint64_t end; /* of the last whole record */
    _Atomic uint64_t state;
};

enum jitscope_channel_kind {
    JITSCOPE_CHANNEL_LOAD = 1,
    JITSCOPE_CHANNEL_MOVE = 2,
    JITSCOPE_CHANNEL_UNLOAD = 3,
    JITSCOPE_CHANNEL_IMAGE = 4,
};

/* The start of a record, which is not aligned. */
struct jitscope_channel_prefix {
    uint32_t size; /* with this prefix */
    uint32_t kind;
    uint64_t id;
    uint64_t time;
    uint64_t entry; /* where a load or a move leaves the entry point */
};

/* Fills `buffer` with the record of an event, except for an image's bytes, which must follow it. Only a load
 * uses `packed`, which is its function. Returns 0, -ENOMEM or -E2BIG. */
int jitscope_channel_write_record(struct jitscope_buffer *buffer, enum jitscope_channel_kind kind,
                                  const struct jitscope_event *event,
                                  const struct jitscope_packed_code *packed);

/* Zero it to start. It may be filled many times. */
struct jitscope_channel_record {
    struct jitscope_channel_prefix prefix;
    struct jitscope_unpacked_code function;
    struct jitscope_image image;
    JITSCOPE_ARRAY(struct jitscope_image_section) sections;
    struct jitscope_buffer body; /* a copy, so that the writer cannot change what has been checked */
};

/* Takes the next record from untrusted bytes. One of an unknown kind has only its prefix. Returns 0, or a
 * negative errno with a message; the reader has then failed, unless only this one record is bad. */
int jitscope_channel_read_record(struct jitscope_reader *reader, struct jitscope_error *error,
                                 struct jitscope_channel_record *record);
void jitscope_channel_record_free(struct jitscope_channel_record *record);

#endif
