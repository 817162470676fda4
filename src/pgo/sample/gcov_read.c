/* The format that AutoFDO's create_gcov wrote for GCC 4.7, which is the only version of it that LLVM reads.
 */
#include "format/pgo/foreign.h"
#include "format/pgo/profrecord.h"
#include "pgo/sample/faults.h"
#include "pgo/sample/readers.h"

#define VERSION "*704"
#define NAMES_TAG 0xaa000000U
#define FUNCTIONS_TAG 0xac000000U

enum { WORD_SIZE = 4, LINE_SHIFT = 16, CALL_TARGET_HISTOGRAM = 7 };

struct gcov_reader {
    struct jitscope_sample_input *input;
    struct jitscope_reader bytes;
    const char *expected; /* NULL if the bytes merely ended */
    JITSCOPE_ARRAY(uint32_t) names;
    struct jitscope_table sampled; /* the names of the outermost functions so far that have samples */
};

/* Of the field of `size` bytes that was just read. */
static bool require(struct gcov_reader *reader, bool holds, size_t size, const char *expected) {
    if (!holds && !reader->bytes.failed) {
        reader->bytes.failed = true;
        reader->bytes.position -= size;
        reader->expected = expected;
    }
    return !reader->bytes.failed;
}

static bool next(const struct gcov_reader *reader, uint32_t *left) {
    return !reader->bytes.failed && (*left)-- > 0;
}

/* Returns the number of its items. */
static uint32_t read_section_head(struct gcov_reader *reader, uint32_t tag, const char *expected) {
    require(reader, jitscope_reader_u32(&reader->bytes) == tag, WORD_SIZE, expected);
    jitscope_reader_u32(&reader->bytes);
    return jitscope_reader_u32(&reader->bytes);
}

static uint32_t name_at(struct gcov_reader *reader, uint64_t index, size_t size) {
    return require(reader, index < reader->names.count, size, "an index in the table of names")
               ? reader->names.items[index]
               : 0;
}

static struct jitscope_sample_place read_place(struct gcov_reader *reader) {
    uint32_t both = jitscope_reader_u32(&reader->bytes);
    return (struct jitscope_sample_place){both >> LINE_SHIFT, both & UINT16_MAX};
}

static uint64_t read_line(struct gcov_reader *reader, bool counts) {
    struct jitscope_sample_count line = {.place = read_place(reader)};
    uint32_t targets = jitscope_reader_u32(&reader->bytes);
    uint64_t samples = jitscope_reader_u64(&reader->bytes);
    line.samples = counts ? samples : 0;
    jitscope_sample_builder_count(&reader->input->builder, line);
    while (next(reader, &targets)) {
        require(reader, jitscope_reader_u32(&reader->bytes) == CALL_TARGET_HISTOGRAM, WORD_SIZE,
                "a histogram of call targets");
        struct jitscope_sample_count target = {line.place, .kind = JITSCOPE_SAMPLE_TARGET};
        target.name = name_at(reader, jitscope_reader_u64(&reader->bytes), sizeof(uint64_t));
        target.samples = jitscope_reader_u64(&reader->bytes);
        if (counts)
            jitscope_sample_builder_count(&reader->input->builder, target);
    }
    return line.samples;
}

/* Each alias of a function repeats its whole profile, and only the first `counts`. Returns the total, which
 * the file does not have. */
static uint64_t read_function(struct gcov_reader *reader, struct jitscope_sample_function function,
                              bool counts) {
    struct jitscope_sample_builder *builder = &reader->input->builder;
    uint32_t lines = jitscope_reader_u32(&reader->bytes), inlinees = jitscope_reader_u32(&reader->bytes);
    require(reader, builder->open.count <= JITSCOPE_SAMPLE_MAX_DEPTH, 0,
            "inlining within the limit of 1000 levels");
    jitscope_sample_builder_enter(builder, function);
    uint64_t total = 0;
    while (next(reader, &lines))
        total = jitscope_saturating_add(total, read_line(reader, counts));
    while (next(reader, &inlinees)) {
        struct jitscope_sample_function inlinee = {.place = read_place(reader)};
        inlinee.name = name_at(reader, jitscope_reader_u32(&reader->bytes), WORD_SIZE);
        total = jitscope_saturating_add(total, read_function(reader, inlinee, counts));
    }
    jitscope_sample_builder_function(builder)->total = total;
    jitscope_sample_builder_leave(builder);
    return total;
}

static void read_sections(struct gcov_reader *reader) {
    for (uint32_t left = read_section_head(reader, NAMES_TAG, "the table of names"); next(reader, &left);) {
        struct jitscope_reader name =
            jitscope_reader_slice(&reader->bytes, (uint64_t)jitscope_reader_u32(&reader->bytes) * WORD_SIZE);
        const char *text = (const char *)name.data;
        JITSCOPE_MUST_APPEND(&reader->names, jitscope_sample_name_add(reader->input->profile->names, text,
                                                                      strnlen(text, name.size)));
    }
    for (uint32_t left = read_section_head(reader, FUNCTIONS_TAG, "the functions"); next(reader, &left);) {
        struct jitscope_sample_function function = {.head = jitscope_reader_u64(&reader->bytes)};
        function.name = name_at(reader, jitscope_reader_u32(&reader->bytes), WORD_SIZE);
        if (read_function(reader, function, !jitscope_table_get(&reader->sampled, function.name)))
            jitscope_must_succeed(jitscope_table_put(&reader->sampled, function.name, true));
    }
}

int jitscope_sample_read_gcov(struct jitscope_sample_input *input, struct jitscope_reader file) {
    jitscope_reader_bytes(&file, strlen(JITSCOPE_GCOV_MAGIC));
    const uint8_t *version = jitscope_reader_bytes(&file, strlen(VERSION));
    if (!version || memcmp(version, VERSION, strlen(VERSION)) != 0)
        return JITSCOPE_SAMPLE_FAIL(input->error, JITSCOPE_SAMPLE_UNSUPPORTED, strlen(JITSCOPE_GCOV_MAGIC),
                                    "of GCC's files, only AutoFDO's of version 4.7 can be read");
    jitscope_reader_u32(&file);
    struct gcov_reader reader = {.input = input, .bytes = file};
    read_sections(&reader);
    free(reader.names.items);
    jitscope_table_free(&reader.sampled);
    if (!reader.bytes.failed)
        return 0;
    return JITSCOPE_SAMPLE_FAIL(input->error,
                                reader.expected ? JITSCOPE_SAMPLE_MALFORMED : JITSCOPE_SAMPLE_TRUNCATED,
                                reader.bytes.position, "expected %s; make or copy the file again",
                                reader.expected ? reader.expected : "more data");
}
