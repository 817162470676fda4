#include "format/profiler/channel.h"

#include <errno.h>

enum { SMALLEST_SECTION = 7 };

bool jitscope_channel_parse_address(const char *text, struct jitscope_channel_address *address_out) {
    struct jitscope_channel_address address = {.socket.sun_family = AF_UNIX};
    size_t length = strcspn(text, ":");
    if (!length || length >= sizeof address.socket.sun_path || !text[length] ||
        strlen(text + length + 1) != sizeof address.secret)
        return false;
    memcpy(address.socket.sun_path + 1, text, length); /* the NUL before it makes the name abstract */
    address.socket_size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
    memcpy(address.secret, text + length + 1, sizeof address.secret);
    *address_out = address;
    return true;
}

void jitscope_channel_message_init(struct jitscope_channel_message *message) {
    memset(message, 0, sizeof *message);
    message->part = (struct iovec){message->secret, sizeof message->secret};
    message->header.msg_iov = &message->part;
    message->header.msg_iovlen = 1;
    message->header.msg_control = message->control;
    message->header.msg_controllen = CMSG_LEN(sizeof(int)); /* the padding would let in a second descriptor */
}

static void write_image(struct jitscope_buffer *buffer, const struct jitscope_image *image) {
    jitscope_buffer_string(buffer, image->digest);
    jitscope_buffer_string(buffer, image->module ? image->module : "");
    jitscope_buffer_string(buffer, image->tier ? image->tier : "");
    jitscope_buffer_uleb(buffer, image->section_count);
    for (size_t i = 0; i < image->section_count; i++) {
        const struct jitscope_image_section *section = &image->sections[i];
        jitscope_buffer_string(buffer, section->name);
        jitscope_buffer_uleb(buffer, section->index);
        jitscope_buffer_uleb(buffer, section->type);
        jitscope_buffer_uleb(buffer, section->flags);
        jitscope_buffer_uleb(buffer, section->address);
        jitscope_buffer_uleb(buffer, section->size);
        jitscope_buffer_uleb(buffer, section->file_offset);
    }
    jitscope_buffer_uleb(buffer, image->size);
}

int jitscope_channel_write_record(struct jitscope_buffer *buffer, enum jitscope_channel_kind kind,
                                  const struct jitscope_event *event,
                                  const struct jitscope_packed_code *packed) {
    struct jitscope_channel_prefix prefix = {.kind = kind, .id = event->id, .time = event->time};
    if (event->code)
        prefix.entry = event->code->ranges[0].address;
    jitscope_buffer_clear(buffer);
    jitscope_buffer_extend(buffer, sizeof prefix);
    if (kind == JITSCOPE_CHANNEL_LOAD) {
        jitscope_buffer_bytes(buffer, packed->data, packed->size);
        jitscope_code_pack_bytes(buffer, event->code, JITSCOPE_PACK_ALL_BYTES);
    } else if (kind == JITSCOPE_CHANNEL_IMAGE) {
        write_image(buffer, event->image);
    }
    uint64_t size = buffer->size + (kind == JITSCOPE_CHANNEL_IMAGE ? event->image->size : 0);
    if (size > INT32_MAX)
        return -E2BIG;
    prefix.size = (uint32_t)size;
    jitscope_buffer_patch(buffer, 0, &prefix, sizeof prefix);
    return buffer->failed ? -ENOMEM : 0;
}

static const char *read_optional_text(struct jitscope_reader *reader) {
    const char *text = jitscope_reader_string(reader);
    return *text ? text : NULL;
}

static int read_image(struct jitscope_reader *body, struct jitscope_error *error,
                      struct jitscope_channel_record *record) {
    struct jitscope_image *image = &record->image;
    *image = (struct jitscope_image){.struct_size = sizeof *image, .digest = jitscope_reader_string(body)};
    image->module = read_optional_text(body);
    image->tier = read_optional_text(body);
    uint64_t count = jitscope_reader_uleb(body);
    image->section_count = jitscope_reader_expect(body, count, SMALLEST_SECTION) ? count : 0;
    if (JITSCOPE_ARRAY_RESERVE(&record->sections, image->section_count) < 0)
        return -ENOMEM;
    image->sections = record->sections.items;
    for (size_t i = 0; i < image->section_count; i++) {
        struct jitscope_image_section *section = &record->sections.items[i];
        section->name = jitscope_reader_string(body);
        section->index = (uint32_t)jitscope_reader_uleb(body);
        section->type = (uint32_t)jitscope_reader_uleb(body);
        section->flags = jitscope_reader_uleb(body);
        section->address = jitscope_reader_uleb(body);
        section->size = jitscope_reader_uleb(body);
        section->file_offset = jitscope_reader_uleb(body);
        body->failed |= section->size > UINT64_MAX - section->address;
    }
    image->size = jitscope_reader_uleb(body);
    image->bytes = jitscope_reader_bytes(body, image->size);
    if (body->failed || !image->size)
        return jitscope_error_set(error, -EINVAL, "an object's description is cut short or malformed");
    return 0;
}

static int read_body(const uint8_t *bytes, size_t size, struct jitscope_error *error,
                     struct jitscope_channel_record *record) {
    jitscope_buffer_clear(&record->body);
    jitscope_buffer_bytes(&record->body, bytes, size);
    if (record->body.failed)
        return -ENOMEM;
    struct jitscope_reader body = jitscope_reader_over(record->body.data, size);
    if (record->prefix.kind == JITSCOPE_CHANNEL_IMAGE)
        return read_image(&body, error, record);
    return jitscope_code_unpack(&body, record->prefix.entry, error, &record->function);
}

int jitscope_channel_read_record(struct jitscope_reader *reader, struct jitscope_error *error,
                                 struct jitscope_channel_record *record) {
    struct jitscope_channel_prefix *prefix = &record->prefix;
    size_t offset = reader->position;
    jitscope_reader_copy(reader, prefix, sizeof *prefix);
    reader->failed |= prefix->size < sizeof *prefix || prefix->size > INT32_MAX;
    size_t size = prefix->size - sizeof *prefix;
    const uint8_t *bytes = jitscope_reader_bytes(reader, size);
    if (!bytes)
        return jitscope_error_set(error, -EINVAL, "expected a whole record at offset %zu", offset);
    if (prefix->kind != JITSCOPE_CHANNEL_LOAD && prefix->kind != JITSCOPE_CHANNEL_IMAGE)
        return 0;
    int result = read_body(bytes, size, error, record);
    return result == -ENOMEM ? jitscope_error_set(error, result, "out of memory") : result;
}

void jitscope_channel_record_free(struct jitscope_channel_record *record) {
    jitscope_unpacked_code_free(&record->function);
    free(record->sections.items);
    jitscope_buffer_free(&record->body);
    *record = (struct jitscope_channel_record){0};
}
