#include "format/pgo/profraw.h"

#include <errno.h>

/* Development builds of LLVM 14 wrote relative pointers under this number. */
enum { AMBIGUOUS_VERSION = JITSCOPE_PROFRAW_RELATIVE_VERSION - 1 };

static unsigned pointer_size_of(uint64_t magic) {
    if (magic == JITSCOPE_PROFRAW_MAGIC_64)
        return sizeof(uint64_t);
    return magic == JITSCOPE_PROFRAW_MAGIC_32 ? sizeof(uint32_t) : 0;
}

bool jitscope_profraw_is_next(struct jitscope_reader file) {
    uint64_t magic = jitscope_reader_u64(&file);
    return pointer_size_of(magic) || pointer_size_of(__builtin_bswap64(magic));
}

void jitscope_profraw_skip_padding(struct jitscope_reader *file) {
    while (jitscope_reader_left(file) && file->data[file->position] == 0)
        file->position++;
}

static int read_header(struct jitscope_reader *file, struct jitscope_error *error,
                       struct jitscope_profraw_module *module, uint64_t fields[JITSCOPE_PROFRAW_FIELDS]) {
    if (!jitscope_profraw_is_next(*file))
        return jitscope_profrecord_fail(error, module->offset,
                                        "expected another raw profile or the end of the file");
    struct jitscope_reader start = *file;
    start.swapped = false;
    uint64_t magic = jitscope_reader_u64(&start);
    file->swapped = start.swapped = module->records.swapped = !pointer_size_of(magic);
    module->records.pointer_size = pointer_size_of(file->swapped ? __builtin_bswap64(magic) : magic);
    uint64_t version_word = jitscope_reader_u64(&start);
    unsigned version = module->version = version_word & JITSCOPE_PROFRAW_VERSION_MASK;
    if (!start.failed &&
        (version < JITSCOPE_PROFRAW_OLDEST_VERSION || version > JITSCOPE_PROFRAW_NEWEST_VERSION))
        return jitscope_error_set(error, -ENOTSUP,
                                  "offset %zu: unknown raw profile version %u; this jitscope reads %d to %d",
                                  module->offset + sizeof magic, version, JITSCOPE_PROFRAW_OLDEST_VERSION,
                                  JITSCOPE_PROFRAW_NEWEST_VERSION);
    const uint8_t *header = jitscope_reader_bytes(file, jitscope_profraw_header_size(version));
    if (!header)
        return jitscope_profrecord_fail(error, module->offset, "truncated: the file ends inside a header");
    for (unsigned field = 0; field < JITSCOPE_PROFRAW_FIELDS; field++)
        if (jitscope_profraw_has_field(version, field))
            fields[field] = jitscope_profraw_load(header + jitscope_profraw_field_index(version, field) *
                                                               sizeof(uint64_t),
                                                  sizeof(uint64_t), file->swapped);
    return jitscope_profrecord_flags(version_word, error, &module->flags);
}

struct section {
    const char *name;
    uint64_t count;
    size_t item_size;
    uint64_t padding;
    struct jitscope_reader *contents; /* NULL to skip it */
    size_t *offset;                   /* may be NULL */
};

static int read_section(struct jitscope_reader *file, const struct section *section,
                        struct jitscope_error *error) {
    size_t offset = file->position, left = jitscope_reader_left(file);
    jitscope_reader_expect(file, section->count, section->item_size);
    struct jitscope_reader contents = jitscope_reader_slice(file, section->count * section->item_size);
    jitscope_reader_bytes(file, section->padding);
    if (file->failed)
        return jitscope_profrecord_fail(error, offset,
                                        "truncated or damaged: the header declares %" PRIu64
                                        " %s and %" PRIu64 " bytes of padding, but %zu bytes are left",
                                        section->count, section->name, section->padding, left);
    if (section->contents)
        *section->contents = contents;
    if (section->offset)
        *section->offset = offset;
    return 0;
}

static int read_sections(struct jitscope_reader *file, const uint64_t fields[JITSCOPE_PROFRAW_FIELDS],
                         struct jitscope_error *error, struct jitscope_profraw_module *module) {
    struct jitscope_reader records = {0};
    size_t ids_offset = file->position;
    uint64_t names_size = fields[JITSCOPE_PROFRAW_NAMES_SIZE];
    uint64_t vtable_names_size = fields[JITSCOPE_PROFRAW_VTABLE_NAMES_SIZE];
    const struct section sections[] = {
        {"bytes of binary ids", fields[JITSCOPE_PROFRAW_BINARY_IDS_SIZE], 1, 0, &module->binary_ids, NULL},
        {"function records", fields[JITSCOPE_PROFRAW_RECORD_COUNT], module->records.layout.size,
         fields[JITSCOPE_PROFRAW_PADDING_BEFORE_COUNTERS], &records, &module->records_offset},
        {"counters", fields[JITSCOPE_PROFRAW_COUNTER_COUNT], module->counter_size,
         fields[JITSCOPE_PROFRAW_PADDING_AFTER_COUNTERS], &module->counters, NULL},
        {"bitmap bytes", fields[JITSCOPE_PROFRAW_BITMAP_SIZE], 1,
         fields[JITSCOPE_PROFRAW_PADDING_AFTER_BITMAP], &module->bitmap, NULL},
        {"uniform counters", fields[JITSCOPE_PROFRAW_UNIFORM_COUNT], sizeof(uint64_t),
         fields[JITSCOPE_PROFRAW_PADDING_AFTER_UNIFORM], NULL, NULL},
        {"bytes of names", names_size, 1, jitscope_profraw_padding(names_size), &module->names,
         &module->names_offset},
        {"vtable records", fields[JITSCOPE_PROFRAW_VTABLE_COUNT],
         jitscope_profraw_vtable_record_size(module->records.pointer_size), 0, &module->vtables, NULL},
        {"bytes of vtable names", vtable_names_size, 1, jitscope_profraw_padding(vtable_names_size),
         &module->vtable_names, &module->vtable_names_offset},
    };
    for (size_t i = 0; i < sizeof sections / sizeof *sections; i++) {
        int result = read_section(file, &sections[i], error);
        if (result < 0)
            return result;
    }
    module->records.data = records.data;
    module->records.count = fields[JITSCOPE_PROFRAW_RECORD_COUNT];
    return jitscope_profids_check(module->binary_ids, ids_offset, error);
}

/* Under the right rule, each function's counters start where those of the one before it end. */
static bool looks_relative(const struct jitscope_profraw_module *module) {
    struct jitscope_profraw_records records = module->records;
    size_t tiled[2] = {0}, end[2] = {0};
    for (int relative = 0; relative < 2; relative++) {
        records.relative = relative;
        for (size_t i = 0; i < records.count; i++) {
            struct jitscope_profraw_record record = jitscope_profraw_record(&records, i);
            tiled[relative] += record.counter_offset == end[relative];
            end[relative] = record.counter_offset + (size_t)record.counter_count * module->counter_size;
        }
    }
    return tiled[true] > tiled[false];
}

/* On Windows the section starts just after a one-byte marker, and so 7 bytes before its first counter. */
static void align_counters(struct jitscope_profraw_module *module) {
    if (!module->records.count || !module->counters.size)
        return;
    size_t gap = jitscope_profraw_record(&module->records, 0).counter_offset % module->counter_size;
    if (!gap)
        return;
    module->records.counters_delta += gap;
    module->counters.data += gap;
    module->counters.size -= module->counter_size;
}

int jitscope_profraw_read_module(struct jitscope_reader *file, struct jitscope_error *error,
                                 struct jitscope_profraw_module *module_out) {
    struct jitscope_profraw_module module = {.offset = file->position};
    uint64_t fields[JITSCOPE_PROFRAW_FIELDS] = {0};
    int result = read_header(file, error, &module, fields);
    if (result < 0)
        return result;
    module.counter_size = module.flags & JITSCOPE_PROFILE_BYTE_COVERAGE ? 1 : sizeof(uint64_t);
    module.has_uniform_counters = fields[JITSCOPE_PROFRAW_UNIFORM_COUNT] > 0;
    module.names_address = fields[JITSCOPE_PROFRAW_NAMES_DELTA];
    module.records.layout = jitscope_profraw_record_layout(module.version, module.records.pointer_size);
    module.records.counters_delta = fields[JITSCOPE_PROFRAW_COUNTERS_DELTA];
    module.records.bitmap_delta = fields[JITSCOPE_PROFRAW_BITMAP_DELTA];
    result = read_sections(file, fields, error, &module);
    if (result < 0)
        return result;
    module.records.relative =
        module.version == AMBIGUOUS_VERSION ? looks_relative(&module) : module.version > AMBIGUOUS_VERSION;
    align_counters(&module);
    *module_out = module;
    return 0;
}

struct jitscope_profraw_vtable jitscope_profraw_read_vtable(struct jitscope_reader *vtables,
                                                            unsigned pointer_size) {
    struct jitscope_reader record =
        jitscope_reader_slice(vtables, jitscope_profraw_vtable_record_size(pointer_size));
    struct jitscope_profraw_vtable vtable = {.name_hash = jitscope_reader_u64(&record)};
    vtable.address =
        pointer_size == sizeof(uint64_t) ? jitscope_reader_u64(&record) : jitscope_reader_u32(&record);
    vtable.size = jitscope_reader_u32(&record);
    return vtable;
}
