#include "format/profiler/diagnostics_ipc.h"

#include <errno.h>

#define MAGIC "DOTNET_IPC_V1"
#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define SILENT_PROVIDER "jitscope" /* a session needs one, but it need not exist */

enum { SET_EVENTPIPE = 0x02, SET_SERVER = 0xff };
enum { STOP_TRACING = 0x01, COLLECT_TRACING_2 = 0x03, COLLECT_TRACING_3 = 0x04, ANSWER_OK = 0x00 };
enum { FORMAT_NETTRACE = 1, JIT_KEYWORD = 0x10, LEVEL_VERBOSE = 5 };

/* The most that the runtime keeps for us. It allocates that only as it is needed. */
enum { BUFFER_MEGABYTES = 32 };

static void begin(struct jitscope_buffer *message, uint8_t command) {
    jitscope_buffer_string(message, MAGIC);
    jitscope_buffer_u16(message, 0);
    jitscope_buffer_u8(message, SET_EVENTPIPE);
    jitscope_buffer_u8(message, command);
    jitscope_buffer_u16(message, 0);
}

static void finish(struct jitscope_buffer *message) {
    uint16_t size = (uint16_t)message->size;
    jitscope_buffer_patch(message, sizeof MAGIC, &size, sizeof size);
}

static void put_text(struct jitscope_buffer *message, const char *ascii) {
    jitscope_buffer_u32(message, (uint32_t)strlen(ascii) + 1);
    for (size_t i = 0; i <= strlen(ascii); i++)
        jitscope_buffer_u16(message, (uint8_t)ascii[i]);
}

void jitscope_diagnostics_write_start(struct jitscope_buffer *message,
                                      struct jitscope_diagnostics_request request) {
    const bool wants_rundown = true, wants_stacks = false;
    const uint32_t provider_count = 1, filter_length = 0;
    begin(message, request.omits_stacks ? COLLECT_TRACING_3 : COLLECT_TRACING_2);
    jitscope_buffer_u32(message, BUFFER_MEGABYTES);
    jitscope_buffer_u32(message, FORMAT_NETTRACE);
    jitscope_buffer_u8(message, wants_rundown);
    if (request.omits_stacks)
        jitscope_buffer_u8(message, wants_stacks);
    jitscope_buffer_u32(message, provider_count);
    jitscope_buffer_u64(message, JIT_KEYWORD);
    jitscope_buffer_u32(message, LEVEL_VERBOSE);
    put_text(message, request.wants_changes ? RUNTIME_PROVIDER : SILENT_PROVIDER);
    jitscope_buffer_u32(message, filter_length);
    finish(message);
}

void jitscope_diagnostics_write_stop(struct jitscope_buffer *message, uint64_t session) {
    begin(message, STOP_TRACING);
    jitscope_buffer_u64(message, session);
    finish(message);
}

int jitscope_diagnostics_read_answer(struct jitscope_reader *bytes, uint64_t *session_out) {
    struct jitscope_reader answer = *bytes;
    const uint8_t *magic = jitscope_reader_bytes(&answer, sizeof MAGIC);
    jitscope_reader_u16(&answer);
    uint8_t set = jitscope_reader_u8(&answer), command = jitscope_reader_u8(&answer);
    jitscope_reader_u16(&answer);
    if (!answer.failed &&
        (memcmp(magic, MAGIC, sizeof MAGIC) != 0 || set != SET_SERVER || command != ANSWER_OK))
        return -ENOTSUP;
    uint64_t session = jitscope_reader_u64(&answer);
    if (answer.failed)
        return -EAGAIN;
    *bytes = answer;
    *session_out = session;
    return 0;
}
