#include "pgo/sample/sections.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "base/must.h"
#include "format/pgo/foreign.h"
#include "pgo/sample/faults.h"

/* "SPROF42", and then the format. */
#define MAGIC UINT64_C(0x5350524f46343200)
enum { COMPACT_FORMAT = 2, EXTENDED_FORMAT = 4, PLAIN_FORMAT = 0xff };
enum { VERSION = 103 };

/* Real profiles have 7 or 8 sections, which shrink by 2 to 30 times. */
enum { MOST_SECTIONS = 1024, MAX_COMPRESSION = 256, UNCHECKED_SIZE = 1 << 20 };
enum { COMPRESSION_LEVEL = 6 };

static int read_table(struct jitscope_reader *file, struct jitscope_error *error,
                      struct jitscope_sample_header *header) {
    size_t start = file->position;
    uint64_t count = jitscope_reader_u64(file), claimed = 0;
    if (count > MOST_SECTIONS)
        return JITSCOPE_SAMPLE_FAIL(error, JITSCOPE_SAMPLE_MALFORMED, start,
                                    "%" PRIu64 " sections are past the limit of %d", count, MOST_SECTIONS);
    if (!jitscope_reader_expect(file, count, sizeof *header->sections.items))
        return JITSCOPE_SAMPLE_FAIL(error, JITSCOPE_SAMPLE_TRUNCATED, start,
                                    "the file ends in its table of sections; copy it again");
    while (count--) {
        struct jitscope_sample_section section;
        start = file->position;
        jitscope_reader_copy(file, &section, sizeof section);
        if (section.size && (section.offset > file->size || section.size > file->size - section.offset))
            return JITSCOPE_SAMPLE_FAIL(error, JITSCOPE_SAMPLE_TRUNCATED, start,
                                        "expected a section of %" PRIu64 " bytes at %" PRIu64
                                        ", but the file has %zu; copy it again",
                                        section.size, section.offset, file->size);
        claimed += section.size;
        if (claimed > file->size)
            return JITSCOPE_SAMPLE_FAIL(error, JITSCOPE_SAMPLE_MALFORMED, start, "the sections overlap");
        JITSCOPE_MUST_APPEND(&header->sections, section);
    }
    return 0;
}

bool jitscope_sample_is_binary(struct jitscope_reader file) {
    jitscope_reader_bytes(&file, JITSCOPE_SAMPLE_PROFILE_MAGIC_OFFSET);
    const uint8_t *magic = jitscope_reader_bytes(&file, strlen(JITSCOPE_SAMPLE_PROFILE_MAGIC));
    return magic && memcmp(magic, JITSCOPE_SAMPLE_PROFILE_MAGIC, strlen(JITSCOPE_SAMPLE_PROFILE_MAGIC)) == 0;
}

int jitscope_sample_header_read(struct jitscope_reader *file, struct jitscope_error *error,
                                struct jitscope_sample_header *header) {
    uint64_t format = jitscope_reader_uleb(file) ^ MAGIC;
    if (format != EXTENDED_FORMAT && format != PLAIN_FORMAT)
        return JITSCOPE_SAMPLE_FAIL(error, JITSCOPE_SAMPLE_UNRECOGNIZED, 0, "%s",
                                    format == COMPACT_FORMAT
                                        ? "this is the compact format; convert it with llvm-profdata 16"
                                        : "expected the binary or the extended binary format");
    size_t start = file->position;
    uint64_t version = jitscope_reader_uleb(file);
    if (version != VERSION)
        return JITSCOPE_SAMPLE_FAIL(error,
                                    file->failed ? JITSCOPE_SAMPLE_TRUNCATED : JITSCOPE_SAMPLE_UNSUPPORTED,
                                    start, "expected version %d, found %" PRIu64, VERSION, version);
    header->is_extended = format == EXTENDED_FORMAT;
    return header->is_extended ? read_table(file, error, header) : 0;
}

void jitscope_sample_header_write(const struct jitscope_sample_header *header,
                                  struct jitscope_buffer *output) {
    jitscope_buffer_uleb(output, MAGIC | (header->is_extended ? EXTENDED_FORMAT : PLAIN_FORMAT));
    jitscope_buffer_uleb(output, VERSION);
    if (header->is_extended) {
        jitscope_buffer_u64(output, header->sections.count);
        jitscope_buffer_bytes(output, header->sections.items,
                              header->sections.count * sizeof *header->sections.items);
    }
}

static uint32_t flag_if(bool condition, uint32_t flag) {
    return condition ? flag : 0;
}

struct jitscope_sample_header
jitscope_sample_header_plan(const struct jitscope_sample_traits *traits,
                            const struct jitscope_sample_binary_options *options, bool has_unique_names) {
    uint32_t summary = flag_if(options->partial, JITSCOPE_SAMPLE_SUMMARY_PARTIAL) |
                       flag_if(traits->has_contexts, JITSCOPE_SAMPLE_SUMMARY_CONTEXTS) |
                       flag_if(traits->flow_sensitive, JITSCOPE_SAMPLE_SUMMARY_FLOW_SENSITIVE) |
                       flag_if(traits->preinlined, JITSCOPE_SAMPLE_SUMMARY_PREINLINED) |
                       flag_if(options->vtables, JITSCOPE_SAMPLE_SUMMARY_VTABLES);
    uint32_t names =
        flag_if(options->hash_names, JITSCOPE_SAMPLE_NAMES_HASHED | JITSCOPE_SAMPLE_NAMES_FIXED_SIZE) |
        flag_if(has_unique_names, JITSCOPE_SAMPLE_NAMES_UNIQUE);
    uint32_t offsets = flag_if(traits->has_contexts, JITSCOPE_SAMPLE_OFFSETS_ORDERED);
    uint32_t metadata =
        flag_if(traits->has_probes, JITSCOPE_SAMPLE_METADATA_PROBES) |
        flag_if(traits->has_contexts || traits->preinlined, JITSCOPE_SAMPLE_METADATA_ATTRIBUTES);
    const struct {
        bool is_wanted;
        struct jitscope_sample_section section;
    } plan[] = {
        {true, {JITSCOPE_SAMPLE_SUMMARY, .type_flags = summary}},
        {true, {JITSCOPE_SAMPLE_NAMES, .type_flags = names}},
        {traits->has_contexts || !options->split_layout, {.type = JITSCOPE_SAMPLE_CONTEXTS}},
        {true, {JITSCOPE_SAMPLE_OFFSETS, .type_flags = offsets}},
        {true, {.type = JITSCOPE_SAMPLE_FUNCTIONS}},
        {options->split_layout, {JITSCOPE_SAMPLE_OFFSETS, JITSCOPE_SAMPLE_FLAT, .type_flags = offsets}},
        {options->split_layout, {JITSCOPE_SAMPLE_FUNCTIONS, .flags = JITSCOPE_SAMPLE_FLAT}},
        {true, {.type = JITSCOPE_SAMPLE_SYMBOLS}},
        {true, {JITSCOPE_SAMPLE_METADATA, .type_flags = metadata}},
    };
    struct jitscope_sample_header header = {.is_extended = true};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(plan); i++)
        if (plan[i].is_wanted) {
            JITSCOPE_MUST_APPEND(&header.sections, plan[i].section);
            header.sections.items[header.sections.count - 1].flags |=
                flag_if(options->compress, JITSCOPE_SAMPLE_COMPRESSED);
        }
    return header;
}

int jitscope_sample_section_open(struct jitscope_reader file, const struct jitscope_sample_section *section,
                                 struct jitscope_buffer *room, struct jitscope_error *error,
                                 struct jitscope_reader *contents_out) {
    struct jitscope_reader stored = jitscope_reader_over(file.data + section->offset, section->size);
    if (!(section->flags & JITSCOPE_SAMPLE_COMPRESSED)) {
        *contents_out = stored;
        return 0;
    }
    uint64_t size = jitscope_reader_uleb(&stored);
    struct jitscope_reader packed = jitscope_reader_slice(&stored, jitscope_reader_uleb(&stored));
    if (size > UNCHECKED_SIZE + section->size * MAX_COMPRESSION)
        return JITSCOPE_SAMPLE_FAIL(error, JITSCOPE_SAMPLE_BAD_COMPRESSION, section->offset,
                                    "%" PRIu64 " bytes claim to unpack to %" PRIu64
                                    ", past the limit of %d times their size",
                                    section->size, size, MAX_COMPRESSION);
    jitscope_buffer_clear(room);
    uint8_t *bytes = jitscope_must_have(jitscope_buffer_extend(room, size));
    struct libdeflate_decompressor *inflater = jitscope_must_have(libdeflate_alloc_decompressor());
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, packed.data, packed.size, bytes, size, NULL);
    libdeflate_free_decompressor(inflater);
    if (result != LIBDEFLATE_SUCCESS)
        return JITSCOPE_SAMPLE_FAIL(error, JITSCOPE_SAMPLE_BAD_COMPRESSION, section->offset,
                                    "the compressed section is damaged; copy the file again");
    *contents_out = jitscope_reader_over(bytes, size);
    return 0;
}

void jitscope_sample_section_close(struct jitscope_sample_section *section, struct jitscope_buffer *output) {
    jitscope_must_succeed(output->failed ? -ENOMEM : 0);
    size_t size = output->size - section->offset;
    if (size && section->flags & JITSCOPE_SAMPLE_COMPRESSED) {
        struct libdeflate_compressor *deflater =
            jitscope_must_have(libdeflate_alloc_compressor(COMPRESSION_LEVEL));
        size_t packed_size = libdeflate_zlib_compress_bound(deflater, size);
        uint8_t *packed = jitscope_must_allocate(packed_size, 1);
        packed_size =
            libdeflate_zlib_compress(deflater, output->data + section->offset, size, packed, packed_size);
        libdeflate_free_compressor(deflater);
        output->size = section->offset;
        jitscope_buffer_uleb(output, size);
        jitscope_buffer_uleb(output, packed_size);
        jitscope_buffer_bytes(output, packed, packed_size);
        free(packed);
    }
    section->size = output->size - section->offset;
}
