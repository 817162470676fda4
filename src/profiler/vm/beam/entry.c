#include "profiler/vm/beam/entry.h"

#include "base/must.h"
#include "base/reader.h"
#include "base/table.h"
#include "base/text.h"
#include "profiler/vm/beam/symbol.h"

/* The few bytes before a function, which hold its name and raise its function_clause. */
#define PROLOGUE_SUFFIX "-CodeInfoPrologue"

enum { HEAD_SIZE = 32, LARGEST_ENTRY = 16 << 20, LARGEST_CODE = 1 << 30, LARGEST_COPY = 1 << 20 };
enum { TAG_EMULATOR, TAG_MODULE };

/* From OTP 25 each record is a C struct that ends in its text. The struct's padding follows that text. */
enum { MODULE_PADDING = 6, RECORD_PADDING = 2 };

static const char *take_text(struct jitscope_reader *reader, size_t padding) {
    struct jitscope_reader text = jitscope_reader_slice(reader, jitscope_reader_u16(reader));
    jitscope_reader_bytes(reader, padding);
    const char *string = jitscope_reader_string(&text);
    reader->failed |= text.failed;
    return string;
}

enum jitscope_beam_entry_kind jitscope_beam_entry_open(const struct jitscope_vm_memory *memory,
                                                       enum jitscope_beam_format format,
                                                       struct jitscope_vm_span text,
                                                       struct jitscope_beam_entry *entry_out) {
    uint8_t head[HEAD_SIZE];
    if (text.size < sizeof head || text.size > LARGEST_ENTRY ||
        !jitscope_vm_read(memory, text.address, head, sizeof head))
        return JITSCOPE_BEAM_ENTRY_BAD;
    struct jitscope_reader reader = jitscope_reader_over(head, sizeof head);
    uint32_t tag = jitscope_reader_u32(&reader);
    jitscope_reader_u32(&reader);
    struct jitscope_vm_span code = {.address = jitscope_reader_u64(&reader)};
    if (format == JITSCOPE_BEAM_OTP_24) {
        code.size = jitscope_reader_u64(&reader);
    } else if (tag == TAG_EMULATOR && text.size == sizeof head) {
        return (uint32_t)code.address ? JITSCOPE_BEAM_ENTRY_FRAME_POINTERS : JITSCOPE_BEAM_ENTRY_PLAIN_FRAMES;
    } else if (tag == TAG_MODULE) {
        jitscope_reader_u32(&reader);
        code.size = jitscope_reader_u32(&reader);
    }
    if (!code.address || !code.size || code.size > LARGEST_CODE || code.address + code.size < code.address)
        return JITSCOPE_BEAM_ENTRY_BAD;
    *entry_out = (struct jitscope_beam_entry){
        .text = text, .code = code, .fingerprint = jitscope_hash_bytes(head, sizeof head)};
    return JITSCOPE_BEAM_ENTRY_MODULE;
}

void jitscope_beam_entry_forget(struct jitscope_beam_entry *entry) {
    for (size_t i = 0; i < entry->functions.count; i++)
        jitscope_vm_body_release(entry->functions.items[i].body);
    free(entry->functions.items);
    free(entry->bytes);
    *entry = (struct jitscope_beam_entry){
        .text = entry->text, .code = entry->code, .fingerprint = entry->fingerprint};
}

static struct jitscope_beam_function take_function_24(struct jitscope_reader *reader, uint64_t base) {
    struct jitscope_beam_function function = {0};
    function.start = (uint32_t)(jitscope_reader_u64(reader) - base);
    function.end = (uint32_t)(jitscope_reader_u64(reader) - base);
    function.name = jitscope_reader_string(reader);
    return function;
}

static struct jitscope_line take_line(struct jitscope_reader *reader) {
    struct jitscope_line row = {0};
    row.offset = jitscope_reader_u32(reader);
    row.line = jitscope_reader_u32(reader);
    row.file = take_text(reader, RECORD_PADDING);
    return row;
}

static struct jitscope_beam_function take_function(struct jitscope_reader *reader) {
    struct jitscope_beam_function function = {0};
    function.start = jitscope_reader_u32(reader);
    function.end = jitscope_reader_u32(reader);
    uint32_t line_count = jitscope_reader_u32(reader);
    function.name = take_text(reader, RECORD_PADDING);
    size_t before = reader->position;
    for (uint32_t i = 0; i < line_count && !reader->failed; i++)
        take_line(reader);
    function.lines = reader->data + before;
    function.lines_size = (uint32_t)(reader->position - before);
    return function;
}

static void list_functions(struct jitscope_beam_entry *entry, enum jitscope_beam_format format) {
    struct jitscope_reader reader = jitscope_reader_over(entry->bytes, entry->text.size);
    jitscope_reader_bytes(&reader, 3 * sizeof(uint64_t));
    if (format == JITSCOPE_BEAM_OTP_24)
        jitscope_reader_string(&reader);
    else
        take_text(&reader, MODULE_PADDING);
    uint32_t reached = 0, prologue = UINT32_MAX;
    while (jitscope_reader_left(&reader)) {
        struct jitscope_beam_function function = format == JITSCOPE_BEAM_OTP_24
                                                     ? take_function_24(&reader, entry->code.address)
                                                     : take_function(&reader);
        if (reader.failed || function.start < reached || function.end <= function.start ||
            function.end > entry->code.size)
            continue;
        reached = function.end;
        if (jitscope_text_ends_with(function.name, PROLOGUE_SUFFIX)) {
            prologue = function.start;
            continue;
        }
        function.start = JITSCOPE_MIN(function.start, prologue);
        prologue = UINT32_MAX;
        JITSCOPE_MUST_APPEND(&entry->functions, function);
    }
}

/* An entry that has been freed since its head was read is left with no functions. */
static void read_rest(struct jitscope_beam_entry *entry, const struct jitscope_vm_memory *memory,
                      enum jitscope_beam_format format) {
    entry->bytes = jitscope_must_allocate(entry->text.size, 1);
    if (jitscope_vm_read(memory, entry->text.address, entry->bytes, entry->text.size) &&
        jitscope_hash_bytes(entry->bytes, HEAD_SIZE) == entry->fingerprint)
        list_functions(entry, format);
    entry->footprint = entry->text.size + entry->functions.capacity * sizeof *entry->functions.items;
}

static struct jitscope_vm_body *make_body(const struct jitscope_beam_function *function, uint64_t base,
                                          const struct jitscope_vm_memory *memory) {
    struct jitscope_range range = {base + function->start, function->end - function->start, NULL};
    JITSCOPE_ARRAY(struct jitscope_line) rows = {0};
    struct jitscope_reader reader = jitscope_reader_over(function->lines, function->lines_size);
    for (uint32_t reached = 0; jitscope_reader_left(&reader);) {
        struct jitscope_line row = take_line(&reader);
        row.offset -= JITSCOPE_MIN(row.offset, function->start);
        if (row.offset >= reached && row.offset < range.size && *row.file) {
            reached = row.offset;
            JITSCOPE_MUST_APPEND(&rows, row);
        }
    }
    uint8_t *code = range.size <= LARGEST_COPY ? jitscope_must_allocate(range.size, 1) : NULL;
    if (code && jitscope_vm_read(memory, range.address, code, range.size))
        range.bytes = code;
    struct jitscope_vm_body *body = jitscope_vm_body_create(&(struct jitscope_vm_description){
        .code = {.struct_size = sizeof(struct jitscope_code),
                 .name = function->name,
                 .ranges = &range,
                 .range_count = 1,
                 .file = rows.count ? rows.items[0].file : NULL,
                 .line = rows.count ? rows.items[0].line : 0,
                 .lines = rows.items,
                 .line_count = rows.count},
        .is_runtime = jitscope_beam_symbol_is_fragment(function->name, strlen(function->name))});
    free(code);
    free(rows.items);
    return body;
}

static int compare_place(const void *offset, const void *item) {
    const struct jitscope_beam_function *function = item;
    uint64_t sought = *(const uint64_t *)offset;
    return sought < function->start ? -1 : sought >= function->end;
}

const struct jitscope_beam_function *jitscope_beam_entry_find(struct jitscope_beam_entry *entry,
                                                              const struct jitscope_vm_memory *memory,
                                                              enum jitscope_beam_format format,
                                                              uint64_t address) {
    if (!entry->bytes)
        read_rest(entry, memory, format);
    uint64_t offset = address - entry->code.address;
    struct jitscope_beam_function *function =
        entry->functions.count ? bsearch(&offset, entry->functions.items, entry->functions.count,
                                         sizeof *function, compare_place)
                               : NULL;
    if (function && !function->body) {
        function->body = make_body(function, entry->code.address, memory);
        entry->footprint += function->body ? function->body->footprint : 0;
    }
    return function;
}
