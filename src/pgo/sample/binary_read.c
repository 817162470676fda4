#include <inttypes.h>

#include "pgo/sample/faults.h"
#include "pgo/sample/readers.h"
#include "pgo/sample/sections.h"

enum { SUMMARY_TOTALS = 5, SUMMARY_ROW_FIELDS = 3 };

struct context {
    uint32_t callers, name;
};

/* As with the bounded reader, the first fault stops all reading, so a section is checked once, at its end. */
struct binary_reader {
    struct jitscope_sample_input *input;
    struct jitscope_reader bytes; /* of the section */
    const struct jitscope_sample_section *section;
    const char *fault, *expected; /* NULL if the bytes merely ended */
    JITSCOPE_ARRAY(uint32_t) names;
    JITSCOPE_ARRAY(struct context) contexts;
    JITSCOPE_ARRAY(struct jitscope_sample_frame) frames;
    bool has_vtables, has_texts;
};

static void fail(struct binary_reader *reader, size_t position, const char *fault, const char *expected) {
    if (reader->bytes.failed)
        return;
    reader->bytes.failed = true;
    reader->bytes.position = position;
    reader->fault = fault;
    reader->expected = expected;
}

static uint64_t read_number(struct binary_reader *reader) {
    return jitscope_reader_uleb(&reader->bytes);
}

static uint64_t read_below(struct binary_reader *reader, uint64_t limit, const char *fault,
                           const char *expected) {
    size_t position = reader->bytes.position;
    uint64_t number = read_number(reader);
    if (number < limit)
        return number;
    fail(reader, position, fault, expected);
    return 0;
}

/* For `while (next(reader, &left))`, which stops at a fault, however many items the file claims. */
static bool next(const struct binary_reader *reader, uint64_t *left) {
    return !reader->bytes.failed && (*left)-- > 0;
}

static uint32_t read_name(struct binary_reader *reader) {
    size_t index =
        read_below(reader, reader->names.count, JITSCOPE_SAMPLE_BAD_NAME, "an index in the table of names");
    return reader->bytes.failed ? 0 : reader->names.items[index];
}

static struct jitscope_sample_function read_context(struct binary_reader *reader) {
    if (!reader->input->profile->traits.has_contexts)
        return (struct jitscope_sample_function){.name = read_name(reader)};
    size_t index = read_below(reader, reader->contexts.count, JITSCOPE_SAMPLE_BAD_NAME,
                              "an index in the table of contexts");
    struct context context = reader->bytes.failed ? (struct context){0} : reader->contexts.items[index];
    return (struct jitscope_sample_function){.callers = context.callers, .name = context.name};
}

static uint32_t read_line_offset(struct binary_reader *reader) {
    return read_below(reader, JITSCOPE_SAMPLE_MAX_LINE + 1, JITSCOPE_SAMPLE_BAD_LINE,
                      "an offset of at most 65535");
}

static struct jitscope_sample_place read_place(struct binary_reader *reader) {
    uint32_t line = read_line_offset(reader);
    return jitscope_sample_input_place(reader->input, line, read_number(reader));
}

/* LLVM does not limit the lines of calls. */
static struct jitscope_sample_function read_call(struct binary_reader *reader, size_t depth) {
    if (depth >= JITSCOPE_SAMPLE_MAX_DEPTH)
        fail(reader, reader->bytes.position, JITSCOPE_SAMPLE_MALFORMED,
             "inlining within the limit of 1000 levels");
    struct jitscope_sample_function inlinee = {0};
    uint32_t line = read_number(reader);
    inlinee.place = jitscope_sample_input_place(reader->input, line, read_number(reader));
    inlinee.name = read_name(reader);
    return inlinee;
}

static void read_pairs(struct binary_reader *reader, struct jitscope_sample_count count) {
    for (uint64_t left = read_number(reader); next(reader, &left);) {
        count.name = read_name(reader);
        count.samples = read_number(reader);
        jitscope_sample_builder_count(&reader->input->builder, count);
    }
}

static void read_body(struct binary_reader *reader, struct jitscope_sample_function function, size_t depth) {
    struct jitscope_sample_builder *builder = &reader->input->builder;
    function.total = read_number(reader);
    jitscope_sample_builder_enter(builder, function);
    for (uint64_t left = read_number(reader); next(reader, &left);) {
        struct jitscope_sample_count count = {.place = read_place(reader)};
        count.samples = read_number(reader);
        jitscope_sample_builder_count(builder, count);
        count.kind = JITSCOPE_SAMPLE_TARGET;
        read_pairs(reader, count);
    }
    for (uint64_t left = read_number(reader); next(reader, &left);)
        read_body(reader, read_call(reader, depth), depth + 1);
    for (uint64_t left = reader->has_vtables ? read_number(reader) : 0; next(reader, &left);)
        read_pairs(reader,
                   (struct jitscope_sample_count){read_place(reader), .kind = JITSCOPE_SAMPLE_VTABLE});
    jitscope_sample_builder_leave(builder);
}

/* Returns how many it read. */
static uint64_t read_functions(struct binary_reader *reader) {
    uint64_t count = 0;
    for (; jitscope_reader_left(&reader->bytes); count++) {
        uint64_t head = read_number(reader);
        struct jitscope_sample_function function = read_context(reader);
        function.head = head;
        read_body(reader, function, 0);
    }
    return count;
}

/* Its numbers all follow from the functions. Returns how many of those it counts. */
static uint64_t read_summary(struct binary_reader *reader, uint32_t flags) {
    struct jitscope_sample_traits *traits = &reader->input->profile->traits;
    if (reader->input->profile->root.inlinee_count && flags & JITSCOPE_SAMPLE_SUMMARY_CONTEXTS &&
        !traits->has_contexts)
        fail(reader, 0, JITSCOPE_SAMPLE_MALFORMED, "the summary before the functions");
    traits->has_contexts |= (flags & JITSCOPE_SAMPLE_SUMMARY_CONTEXTS) != 0;
    traits->flow_sensitive |= (flags & JITSCOPE_SAMPLE_SUMMARY_FLOW_SENSITIVE) != 0;
    traits->preinlined |= (flags & JITSCOPE_SAMPLE_SUMMARY_PREINLINED) != 0;
    reader->has_vtables |= (flags & JITSCOPE_SAMPLE_SUMMARY_VTABLES) != 0;
    uint64_t function_count = 0;
    for (size_t i = 0; i < SUMMARY_TOTALS; i++)
        function_count = read_number(reader);
    for (uint64_t left = read_number(reader); next(reader, &left);)
        for (size_t i = 0; i < SUMMARY_ROW_FIELDS; i++)
            read_number(reader);
    return function_count;
}

static void read_names(struct binary_reader *reader, uint32_t flags) {
    struct jitscope_sample_profile *profile = reader->input->profile;
    bool is_hashed = flags & (JITSCOPE_SAMPLE_NAMES_HASHED | JITSCOPE_SAMPLE_NAMES_FIXED_SIZE);
    if (is_hashed ? reader->has_texts : profile->traits.hashed_names)
        fail(reader, 0, JITSCOPE_SAMPLE_MALFORMED, "names or their hashes, not both in one file");
    reader->has_texts = !is_hashed;
    profile->traits.hashed_names = is_hashed;
    profile->traits.unique_names |= is_hashed && flags & JITSCOPE_SAMPLE_NAMES_UNIQUE;
    reader->names.count = 0;
    for (uint64_t left = read_number(reader); next(reader, &left);) {
        uint32_t name;
        if (is_hashed) {
            name = jitscope_sample_name_add_hash(profile->names, flags & JITSCOPE_SAMPLE_NAMES_FIXED_SIZE
                                                                     ? jitscope_reader_u64(&reader->bytes)
                                                                     : read_number(reader));
        } else {
            const char *text = jitscope_reader_string(&reader->bytes);
            name = jitscope_sample_name_add(profile->names, text, strlen(text));
        }
        JITSCOPE_MUST_APPEND(&reader->names, name);
    }
}

static void read_contexts(struct binary_reader *reader) {
    reader->contexts.count = 0;
    for (uint64_t left = read_number(reader); next(reader, &left);) {
        size_t position = reader->bytes.position;
        uint64_t depth = read_number(reader);
        if (depth == 0 || depth > JITSCOPE_SAMPLE_MAX_DEPTH + 1)
            fail(reader, position, JITSCOPE_SAMPLE_MALFORMED, "a function and at most 1000 callers");
        for (reader->frames.count = 0; next(reader, &depth);) {
            struct jitscope_sample_frame frame = {.name = read_name(reader)};
            frame.place.line = read_line_offset(reader);
            frame.place.discriminator = read_number(reader);
            JITSCOPE_MUST_APPEND(&reader->frames, frame);
        }
        if (reader->bytes.failed)
            return;
        struct jitscope_sample_callers callers = {reader->frames.items, reader->frames.count - 1};
        JITSCOPE_MUST_APPEND(&reader->contexts, (struct context){jitscope_sample_callers_add(
                                                                     reader->input->profile->names, callers),
                                                                 callers.frames[callers.count].name});
    }
}

/* For the inlinee `key` of `outer`. Either may be missing from the profile. */
static void read_metadata(struct binary_reader *reader, const struct jitscope_sample_function *outer,
                          struct jitscope_sample_function key, size_t depth) {
    uint32_t flags = reader->section->type_flags;
    struct jitscope_sample_function *function = jitscope_sample_function_find(outer, &key);
    if (!function)
        function = &key;
    if (flags & JITSCOPE_SAMPLE_METADATA_PROBES)
        function->checksum = read_number(reader);
    if (flags & JITSCOPE_SAMPLE_METADATA_ATTRIBUTES)
        function->attributes =
            read_below(reader, UINT16_MAX + 1, JITSCOPE_SAMPLE_MALFORMED, "known attributes");
    if (!reader->input->profile->traits.has_contexts)
        for (uint64_t left = read_number(reader); next(reader, &left);)
            read_metadata(reader, function, read_call(reader, depth), depth + 1);
}

static void read_symbols(struct binary_reader *reader) {
    while (jitscope_reader_left(&reader->bytes)) {
        const char *symbol = jitscope_reader_string(&reader->bytes);
        jitscope_must_have(jitscope_strings_intern(&reader->input->profile->symbols, symbol));
    }
}

static void read_section(struct binary_reader *reader) {
    struct jitscope_sample_profile *profile = reader->input->profile;
    uint32_t flags = reader->section->type_flags;
    switch (reader->section->type) {
    case JITSCOPE_SAMPLE_SUMMARY:
        read_summary(reader, flags);
        break;
    case JITSCOPE_SAMPLE_NAMES:
        read_names(reader, flags);
        break;
    case JITSCOPE_SAMPLE_CONTEXTS:
        read_contexts(reader);
        break;
    case JITSCOPE_SAMPLE_FUNCTIONS:
        read_functions(reader);
        jitscope_sample_input_flush(reader->input);
        break;
    case JITSCOPE_SAMPLE_METADATA:
        profile->traits.has_probes |= (flags & JITSCOPE_SAMPLE_METADATA_PROBES) != 0;
        while (jitscope_reader_left(&reader->bytes))
            read_metadata(reader, &profile->root, read_context(reader), 0);
        break;
    case JITSCOPE_SAMPLE_SYMBOLS:
        read_symbols(reader);
        break;
    default: /* The offsets are for compilers, which read only some functions. Other types are yet to come. */
        return;
    }
    if (jitscope_reader_left(&reader->bytes))
        fail(reader, reader->bytes.position, JITSCOPE_SAMPLE_MALFORMED, "the end of the section");
}

static int conclude(const struct binary_reader *reader) {
    if (!reader->bytes.failed)
        return 0;
    const char *fault = reader->fault ? reader->fault : JITSCOPE_SAMPLE_TRUNCATED;
    const char *expected = reader->expected ? reader->expected : "more data";
    size_t offset = reader->section->offset, position = reader->bytes.position;
    if (reader->section->flags & JITSCOPE_SAMPLE_COMPRESSED)
        return JITSCOPE_SAMPLE_FAIL(
            reader->input->error, fault, offset,
            "expected %s, %zu bytes into the unpacked section; make or copy the file again", expected,
            position);
    return JITSCOPE_SAMPLE_FAIL(reader->input->error, fault, offset + position,
                                "expected %s; make or copy the file again", expected);
}

static int read_extended(struct binary_reader *reader, struct jitscope_reader file,
                         const struct jitscope_sample_header *header) {
    struct jitscope_buffer room = {0};
    int result = 0;
    for (size_t i = 0; result == 0 && i < header->sections.count; i++) {
        reader->section = &header->sections.items[i];
        if (!reader->section->size)
            continue;
        result =
            jitscope_sample_section_open(file, reader->section, &room, reader->input->error, &reader->bytes);
        if (result == 0) {
            read_section(reader);
            result = conclude(reader);
        }
    }
    jitscope_buffer_free(&room);
    return result;
}

/* Nothing else would show that such a file was cut between two functions. */
static int read_plain(struct binary_reader *reader, struct jitscope_reader file) {
    static const struct jitscope_sample_section whole_file;
    reader->section = &whole_file;
    reader->bytes = file;
    uint64_t function_count = read_summary(reader, 0);
    read_names(reader, 0);
    if (read_functions(reader) < function_count)
        fail(reader, file.size, JITSCOPE_SAMPLE_TRUNCATED, "as many functions as the summary counts");
    return conclude(reader);
}

int jitscope_sample_read_binary(struct jitscope_sample_input *input, struct jitscope_reader file) {
    struct jitscope_sample_header header = {0};
    struct binary_reader reader = {.input = input};
    int result = jitscope_sample_header_read(&file, input->error, &header);
    if (result == 0)
        result = header.is_extended ? read_extended(&reader, file, &header) : read_plain(&reader, file);
    free(header.sections.items);
    free(reader.names.items);
    free(reader.contexts.items);
    free(reader.frames.items);
    return result;
}
