/* Any sequence of Intel's events gives descriptions that libjitscope accepts, and leaves nothing loaded. */
#include "base/reader.h"
#include "collector/intel_jit.h"

enum { IDS = 16, MAX_LINES = 8, ADDRESSES = 256 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void on_refusal(void *context, const char *message) {
    (void)context, (void)message;
    abort();
}

static int on_load(void *context, const struct jitscope_event *event) {
    (void)event;
    ++*(long *)context;
    return 0;
}

static int on_unload(void *context, const struct jitscope_event *event) {
    (void)event;
    --*(long *)context;
    return 0;
}

static void send_event(struct jitscope_methods *methods, struct jitscope_reader *input) {
    static const uint8_t memory[2 * ADDRESSES];
    static const unsigned events[] = {JITSCOPE_INTEL_SHUTDOWN,    JITSCOPE_INTEL_LOAD_V2,
                                      JITSCOPE_INTEL_UNLOAD,      JITSCOPE_INTEL_UPDATE,
                                      JITSCOPE_INTEL_INLINE_LOAD, JITSCOPE_INTEL_UPDATE_V2};
    static const char *const texts[] = {NULL, "", "a", "b"};
    unsigned event = events[jitscope_reader_u8(input) % JITSCOPE_COUNT_OF(events)];
    struct jitscope_intel_line lines[MAX_LINES];
    struct jitscope_intel_load_v2 load = {.method.lines = lines};
    load.method.id = jitscope_reader_u8(input) % IDS;
    load.method.parent_id = jitscope_reader_u8(input) % IDS;
    load.method.name = texts[jitscope_reader_u8(input) % JITSCOPE_COUNT_OF(texts)];
    load.file = texts[jitscope_reader_u8(input) % JITSCOPE_COUNT_OF(texts)];
    load.method.address = memory + jitscope_reader_u8(input);
    load.method.size = jitscope_reader_u8(input);
    load.method.line_count = jitscope_reader_u8(input) % MAX_LINES;
    for (uint32_t i = 0; i < load.method.line_count; i++)
        lines[i] = (struct jitscope_intel_line){jitscope_reader_u8(input), i};
    const void *update = &load.method.address;
    jitscope_intel_notify(methods, 0, event, event == JITSCOPE_INTEL_UPDATE_V2 ? update : &load);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    long live = 0;
    struct jitscope_options options = {
        .struct_size = sizeof options, .excluded_sinks = UINT32_MAX, .log = on_refusal};
    struct jitscope_listener listener = {
        .struct_size = sizeof listener, .context = &live, .code_load = on_load, .code_unload = on_unload};
    struct jitscope_methods methods = {0};
    if (jitscope_agent_open(&options, &methods.agent) < 0 ||
        jitscope_listener_add(methods.agent, &listener, NULL) < 0)
        abort();
    for (struct jitscope_reader input = jitscope_reader_over(data, size); jitscope_reader_left(&input);)
        send_event(&methods, &input);
    jitscope_methods_free(&methods);
    if (live != 0)
        abort();
    jitscope_agent_close(methods.agent);
    return 0;
}
