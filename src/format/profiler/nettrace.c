#include "format/profiler/nettrace.h"

#include <errno.h>
#include <inttypes.h>

#include "base/text.h"

#define MAGIC "Nettrace\x14\0\0\0!FastSerialization.1"
#define RUNTIME_PROVIDER "Microsoft-Windows-DotNETRuntime"
#define RUNDOWN_PROVIDER RUNTIME_PROVIDER "Rundown"

enum { TAG_NULL = 1, TAG_BEGIN = 5, TAG_END = 6 };
enum { TRACE_SIZE = 48, LONGEST_TYPE = 64, LARGEST_BLOCK = 4 << 20, BLOCK_ALIGNMENT = 4, GUID_SIZE = 16 };
enum { BLOCK_IS_COMPRESSED = 1 };

/* Which fields of an event's header differ from the last one's. */
enum {
    HAS_METADATA_ID = 1 << 0,
    HAS_CAPTURE_THREAD = 1 << 1,
    HAS_THREAD = 1 << 2,
    HAS_STACK = 1 << 3,
    HAS_ACTIVITY = 1 << 4,
    HAS_RELATED_ACTIVITY = 1 << 5,
    HAS_SIZE = 1 << 7,
};

/* From the runtime's manifest, ClrEtwAll.man. */
enum { METHOD_LOAD_VERBOSE = 143, METHOD_UNLOAD_VERBOSE = 144, METHOD_DC_END_VERBOSE = 144 };
enum {
    METHOD_IS_DYNAMIC = 0x1,
    METHOD_IS_JITTED = 0x8,
    METHOD_IS_HELPER = 0x10,
    TIER_SHIFT = 7,
    TIER_MASK = 7
};

struct event {
    uint64_t metadata_id;
    uint64_t time;
    uint64_t size;
};

void jitscope_nettrace_free(struct jitscope_nettrace *trace) {
    jitscope_buffer_free(&trace->texts);
}

/* Appends a UTF-16 text as UTF-8, and returns where it starts. A surrogate is spelled on its own. */
static size_t take_text(struct jitscope_reader *payload, struct jitscope_buffer *texts) {
    size_t start = texts->size;
    for (uint16_t unit; (unit = jitscope_reader_u16(payload));) {
        char spelled[sizeof(uint32_t) + 1];
        jitscope_text_encode(unit, spelled);
        jitscope_buffer_bytes(texts, spelled, strlen(spelled));
    }
    jitscope_buffer_u8(texts, 0);
    return start;
}

static void take_metadata(struct jitscope_nettrace *trace, struct jitscope_reader *payload) {
    uint32_t id = jitscope_reader_u32(payload);
    take_text(payload, &trace->texts);
    uint32_t event = jitscope_reader_u32(payload);
    if (payload->failed || trace->texts.failed || id >= JITSCOPE_NETTRACE_MOST_KINDS)
        return;
    const char *provider = (const char *)trace->texts.data;
    bool is_runtime = strcmp(provider, RUNTIME_PROVIDER) == 0;
    if (is_runtime && event == METHOD_LOAD_VERBOSE)
        trace->kinds[id] = JITSCOPE_NETTRACE_LOAD;
    else if (is_runtime && event == METHOD_UNLOAD_VERBOSE)
        trace->kinds[id] = JITSCOPE_NETTRACE_UNLOAD;
    else if (strcmp(provider, RUNDOWN_PROVIDER) == 0 && event == METHOD_DC_END_VERBOSE)
        trace->kinds[id] = JITSCOPE_NETTRACE_PRESENT;
}

static void take_method(struct jitscope_nettrace *trace, const struct event *event,
                        struct jitscope_reader *payload) {
    struct jitscope_nettrace_method method = {.kind = trace->kinds[event->metadata_id], .time = event->time};
    jitscope_reader_bytes(payload, 2 * sizeof(uint64_t)); /* the ids of the method and its module */
    method.address = jitscope_reader_u64(payload);
    method.size = jitscope_reader_u32(payload);
    jitscope_reader_u32(payload); /* its token */
    uint32_t flags = jitscope_reader_u32(payload);
    take_text(payload, &trace->texts);
    size_t name = take_text(payload, &trace->texts), signature = take_text(payload, &trace->texts);
    if (payload->failed || trace->texts.failed || !method.size ||
        method.address + method.size < method.address)
        return;
    method.is_dynamic = flags & METHOD_IS_DYNAMIC;
    method.is_precompiled = !(flags & (METHOD_IS_JITTED | METHOD_IS_HELPER));
    method.tier = flags >> TIER_SHIFT & TIER_MASK;
    method.type = (const char *)trace->texts.data;
    method.name = method.type + name;
    method.signature = method.type + signature;
    trace->take(trace->context, &method);
}

static void update_event(struct jitscope_reader *block, struct event *event) {
    uint8_t changes = jitscope_reader_u8(block);
    if (changes & HAS_METADATA_ID)
        event->metadata_id = jitscope_reader_uleb(block);
    /* With the capturing thread come a sequence number and a processor. */
    int unused = (changes & HAS_CAPTURE_THREAD ? 3 : 0) + !!(changes & HAS_THREAD) + !!(changes & HAS_STACK);
    while (unused-- > 0)
        jitscope_reader_uleb(block);
    event->time += jitscope_reader_uleb(block);
    if (changes & HAS_ACTIVITY)
        jitscope_reader_bytes(block, GUID_SIZE);
    if (changes & HAS_RELATED_ACTIVITY)
        jitscope_reader_bytes(block, GUID_SIZE);
    if (changes & HAS_SIZE)
        event->size = jitscope_reader_uleb(block);
}

static bool take_block(struct jitscope_nettrace *trace, struct jitscope_reader block, bool is_metadata) {
    struct jitscope_reader header = block;
    jitscope_reader_bytes(&block, jitscope_reader_u16(&header));
    if (!(jitscope_reader_u16(&header) & BLOCK_IS_COMPRESSED))
        return false;
    for (struct event event = {0}; jitscope_reader_left(&block);) {
        update_event(&block, &event);
        struct jitscope_reader payload = jitscope_reader_slice(&block, event.size);
        jitscope_buffer_clear(&trace->texts);
        if (is_metadata)
            take_metadata(trace, &payload);
        else if (event.metadata_id < JITSCOPE_NETTRACE_MOST_KINDS && trace->kinds[event.metadata_id])
            take_method(trace, &event, &payload);
    }
    return !block.failed;
}

static bool is_type(const struct jitscope_reader *type, const char *name) {
    return type->size == strlen(name) && memcmp(type->data, name, type->size) == 0;
}

/* These two return what they expected and did not find, or NULL. `object` fails if it is not yet whole. */

static const char *take_magic(struct jitscope_reader *object) {
    const uint8_t *magic = jitscope_reader_bytes(object, sizeof MAGIC - 1);
    return magic && memcmp(magic, MAGIC, sizeof MAGIC - 1) != 0 ? "the start of a nettrace stream" : NULL;
}

static const char *take_object(struct jitscope_nettrace *trace, struct jitscope_reader *object) {
    uint8_t tag = jitscope_reader_u8(object);
    if (tag != TAG_BEGIN)
        return tag == TAG_NULL ? NULL : "an object";
    jitscope_reader_bytes(object, 2 + 2 * sizeof(uint32_t)); /* its type's tags and versions */
    uint32_t length = jitscope_reader_u32(object);
    if (length > LONGEST_TYPE)
        return "the name of a type";
    struct jitscope_reader type = jitscope_reader_slice(object, length);
    jitscope_reader_u8(object);
    uint32_t size = TRACE_SIZE;
    if (!is_type(&type, "Trace")) {
        size = jitscope_reader_u32(object);
        jitscope_reader_bytes(object, -(trace->offset + object->position) % BLOCK_ALIGNMENT);
    }
    if (size > LARGEST_BLOCK)
        return "a block of at most 4 MB";
    struct jitscope_reader block = jitscope_reader_slice(object, size);
    if (jitscope_reader_u8(object) != TAG_END)
        return object->failed ? NULL : "the end of an object";
    bool is_metadata = is_type(&type, "MetadataBlock");
    if ((is_metadata || is_type(&type, "EventBlock")) && !take_block(trace, block, is_metadata))
        return "whole events, with compressed headers";
    return NULL;
}

int jitscope_nettrace_read(struct jitscope_nettrace *trace, struct jitscope_reader *bytes,
                           struct jitscope_error *error) {
    while (jitscope_reader_left(bytes)) {
        struct jitscope_reader object =
            jitscope_reader_over(bytes->data + bytes->position, jitscope_reader_left(bytes));
        const char *expected = trace->offset ? take_object(trace, &object) : take_magic(&object);
        if (expected)
            return jitscope_error_set(error, -EINVAL, "expected %s at offset %" PRIu64, expected,
                                      trace->offset);
        if (object.failed)
            break;
        bytes->position += object.position;
        trace->offset += object.position;
    }
    return 0;
}
