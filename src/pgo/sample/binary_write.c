#include <errno.h>

#include "base/must.h"
#include "pgo/sample/rename.h"
#include "pgo/sample/sections.h"
#include "pgo/sample/summary.h"
#include "pgo/sample/walk.h"
#include "pgo/sample/write.h"

enum part { ALL_FUNCTIONS, WITH_INLINEES, WITHOUT_INLINEES };

struct binary_writer {
    const struct jitscope_sample_arrangement *arrangement;
    const struct jitscope_sample_profile *profile;
    const struct jitscope_sample_function *functions;
    size_t function_count;
    struct jitscope_sample_binary_options options;
    struct jitscope_buffer *output;
    uint32_t *name_indexes;                  /* by number */
    JITSCOPE_ARRAY(uint32_t) names;          /* those in use, by index */
    uint32_t *table_order, *context_indexes; /* of the functions, the one the inverse of the other */
    uint64_t *offsets;                       /* of the functions, in their section */
};

static void put(struct binary_writer *writer, uint64_t number) {
    jitscope_buffer_uleb(writer->output, number);
}

static void put_name(struct binary_writer *writer, uint32_t name) {
    put(writer, writer->name_indexes[name]);
}

static void put_place(struct binary_writer *writer, struct jitscope_sample_place place) {
    put(writer, place.line);
    put(writer, place.discriminator);
}

static void put_context(struct binary_writer *writer, size_t index) {
    if (writer->profile->traits.has_contexts)
        put(writer, writer->context_indexes[index]);
    else
        put_name(writer, writer->functions[index].name);
}

static void number_names(struct binary_writer *writer) {
    size_t count = writer->profile->names->texts.list.count;
    writer->name_indexes = jitscope_sample_names_in_use(writer->profile, writer->options.vtables);
    for (size_t i = 0; i < count; i++) {
        uint32_t name = writer->arrangement->names[i];
        if (writer->name_indexes[name]) {
            writer->name_indexes[name] = writer->names.count;
            JITSCOPE_MUST_APPEND(&writer->names, name);
        }
    }
}

static int by_context(const void *left, const void *right, void *context) {
    const struct binary_writer *writer = context;
    return jitscope_sample_context_compare(writer->arrangement, &writer->functions[*(const uint32_t *)left],
                                           &writer->functions[*(const uint32_t *)right]);
}

/* A compiler loads a context together with those that follow it in the table of offsets. */
static void number_contexts(struct binary_writer *writer) {
    size_t count = writer->function_count;
    writer->table_order = jitscope_must_allocate(count, sizeof *writer->table_order);
    writer->context_indexes = jitscope_must_allocate(count, sizeof *writer->context_indexes);
    for (size_t i = 0; i < count; i++)
        writer->table_order[i] = i;
    if (writer->profile->traits.has_contexts)
        qsort_r(writer->table_order, count, sizeof *writer->table_order, by_context, writer);
    for (size_t i = 0; i < count; i++)
        writer->context_indexes[writer->table_order[i]] = i;
}

static void put_summary(struct binary_writer *writer) {
    struct jitscope_sample_summary summary = jitscope_sample_summarise(writer->profile);
    const uint64_t totals[] = {summary.total,      summary.max_count,      summary.max_head,
                               summary.line_count, summary.function_count, JITSCOPE_COUNT_OF(summary.rows)};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(totals); i++)
        put(writer, totals[i]);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(summary.rows); i++) {
        put(writer, summary.rows[i].cutoff);
        put(writer, summary.rows[i].min_count);
        put(writer, summary.rows[i].counter_count);
    }
}

static void put_names(struct binary_writer *writer) {
    put(writer, writer->names.count);
    if (writer->options.hash_names) {
        uint64_t *hashes =
            jitscope_sample_name_hashes(writer->profile, writer->names.items, writer->names.count);
        jitscope_buffer_bytes(writer->output, hashes, writer->names.count * sizeof *hashes);
        free(hashes);
        return;
    }
    for (size_t i = 0; i < writer->names.count; i++)
        jitscope_buffer_string(writer->output,
                               jitscope_sample_name(writer->profile->names, writer->names.items[i])->text);
}

static void put_contexts(struct binary_writer *writer) {
    size_t count = writer->profile->traits.has_contexts ? writer->function_count : 0;
    put(writer, count);
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_sample_function *function = &writer->functions[writer->table_order[i]];
        struct jitscope_sample_callers callers = jitscope_sample_callers_of(writer->profile->names, function);
        put(writer, callers.count + 1);
        for (size_t frame = 0; frame < callers.count; frame++) {
            put_name(writer, callers.frames[frame].name);
            put_place(writer, callers.frames[frame].place);
        }
        put_name(writer, function->name);
        put_place(writer, (struct jitscope_sample_place){0});
    }
}

/* The lines, or the places that have vtables. */
static void put_rows(struct binary_writer *writer, const struct jitscope_sample_function *function,
                     enum jitscope_sample_count_kind kind) {
    size_t rows = 0;
    for (size_t i = 0; i < function->count_count; i += jitscope_sample_row_at(function, i).count_count)
        rows += function->counts[i].kind == kind;
    put(writer, rows);
    struct jitscope_sample_step row;
    for (size_t i = 0; i < function->count_count; i += row.count_count) {
        row = jitscope_sample_row_at(function, i);
        if (row.counts->kind != kind)
            continue;
        size_t first_pair = kind == JITSCOPE_SAMPLE_LINE;
        put_place(writer, row.counts->place);
        if (first_pair)
            put(writer, row.counts->samples);
        put(writer, row.count_count - first_pair);
        for (size_t pair = first_pair; pair < row.count_count; pair++) {
            put_name(writer, row.counts[pair].name);
            put(writer, row.counts[pair].samples);
        }
    }
}

static void put_body(struct binary_writer *writer, const struct jitscope_sample_function *function) {
    put(writer, function->total);
    put_rows(writer, function, JITSCOPE_SAMPLE_LINE);
    put(writer, function->inlinee_count);
    for (size_t i = 0; i < function->inlinee_count; i++) {
        put_place(writer, function->inlinees[i].place);
        put_name(writer, function->inlinees[i].name);
        put_body(writer, &function->inlinees[i]);
    }
    if (writer->options.vtables)
        put_rows(writer, function, JITSCOPE_SAMPLE_VTABLE);
}

static bool is_in(const struct binary_writer *writer, size_t index, enum part part) {
    return part == ALL_FUNCTIONS || (part == WITH_INLINEES) == (writer->functions[index].inlinee_count > 0);
}

static void put_functions(struct binary_writer *writer, enum part part) {
    size_t start = writer->output->size;
    for (size_t i = 0; i < writer->function_count; i++) {
        if (!is_in(writer, i, part))
            continue;
        writer->offsets[i] = writer->output->size - start;
        put(writer, writer->functions[i].head);
        put_context(writer, i);
        put_body(writer, &writer->functions[i]);
    }
}

static void put_offsets(struct binary_writer *writer, enum part part) {
    size_t count = 0;
    for (size_t i = 0; i < writer->function_count; i++)
        count += is_in(writer, i, part);
    put(writer, count);
    for (size_t i = 0; i < writer->function_count; i++) {
        size_t index = writer->table_order[i];
        if (is_in(writer, index, part)) {
            put_context(writer, index);
            put(writer, writer->offsets[index]);
        }
    }
}

static void put_metadata(struct binary_writer *writer, const struct jitscope_sample_function *function,
                         uint32_t flags) {
    if (flags & JITSCOPE_SAMPLE_METADATA_PROBES)
        put(writer, function->checksum);
    if (flags & JITSCOPE_SAMPLE_METADATA_ATTRIBUTES)
        put(writer, function->attributes);
    if (writer->profile->traits.has_contexts)
        return;
    put(writer, function->inlinee_count);
    for (size_t i = 0; i < function->inlinee_count; i++) {
        put_place(writer, function->inlinees[i].place);
        put_name(writer, function->inlinees[i].name);
        put_metadata(writer, &function->inlinees[i], flags);
    }
}

static void put_symbols(struct binary_writer *writer) {
    const struct jitscope_strings *symbols = &writer->profile->symbols;
    uint32_t *order = jitscope_sample_sort_strings(symbols);
    for (size_t i = 0; i < symbols->list.count; i++)
        jitscope_buffer_string(writer->output, jitscope_strings_text(symbols, order[i]));
    free(order);
}

static void put_section(struct binary_writer *writer, struct jitscope_sample_section *section) {
    enum part part = !writer->options.split_layout           ? ALL_FUNCTIONS
                     : section->flags & JITSCOPE_SAMPLE_FLAT ? WITHOUT_INLINEES
                                                             : WITH_INLINEES;
    section->offset = writer->output->size;
    switch ((enum jitscope_sample_section_type)section->type) {
    case JITSCOPE_SAMPLE_SUMMARY:
        put_summary(writer);
        break;
    case JITSCOPE_SAMPLE_NAMES:
        put_names(writer);
        break;
    case JITSCOPE_SAMPLE_CONTEXTS:
        put_contexts(writer);
        break;
    case JITSCOPE_SAMPLE_FUNCTIONS:
        put_functions(writer, part);
        break;
    case JITSCOPE_SAMPLE_OFFSETS:
        put_offsets(writer, part);
        break;
    case JITSCOPE_SAMPLE_SYMBOLS:
        put_symbols(writer);
        break;
    case JITSCOPE_SAMPLE_METADATA:
        for (size_t i = 0; section->type_flags && i < writer->function_count; i++) {
            put_context(writer, i);
            put_metadata(writer, &writer->functions[i], section->type_flags);
        }
        break;
    }
    jitscope_sample_section_close(section, writer->output);
}

static bool has_unique_names(const struct binary_writer *writer) {
    bool found = writer->profile->traits.unique_names;
    for (size_t i = 0; !found && i < writer->names.count; i++)
        found = strstr(jitscope_sample_name(writer->profile->names, writer->names.items[i])->text,
                       JITSCOPE_SAMPLE_UNIQUE_SUFFIX);
    return found;
}

static void put_extended(struct binary_writer *writer) {
    struct jitscope_sample_header header =
        jitscope_sample_header_plan(&writer->profile->traits, &writer->options, has_unique_names(writer));
    jitscope_sample_header_write(&header, writer->output);
    /* Offsets are read before their functions, but are known only after them. LLVM puts a lone table of them
     * after the symbols too, and so the files are the same. */
    struct jitscope_sample_section *offsets = NULL;
    for (size_t i = 0; i < header.sections.count; i++) {
        struct jitscope_sample_section *section = &header.sections.items[i];
        if (section->type == JITSCOPE_SAMPLE_OFFSETS) {
            offsets = section;
            continue;
        }
        put_section(writer, section);
        if (offsets && section->type == (writer->options.split_layout ? JITSCOPE_SAMPLE_FUNCTIONS
                                                                      : JITSCOPE_SAMPLE_SYMBOLS))
            put_section(writer, offsets);
    }
    size_t size = writer->output->size;
    writer->output->size = 0;
    jitscope_sample_header_write(&header, writer->output);
    writer->output->size = size;
    free(header.sections.items);
}

void jitscope_sample_write_binary(const struct jitscope_sample_arrangement *arrangement,
                                  const struct jitscope_sample_binary_options *options,
                                  struct jitscope_buffer *output) {
    const struct jitscope_sample_profile *profile = arrangement->profile;
    struct binary_writer writer = {
        arrangement, profile,         profile->root.inlinees, profile->root.inlinee_count,
        *options,    .output = output};
    writer.options.hash_names |= options->extended && profile->traits.hashed_names;
    writer.offsets = jitscope_must_allocate(writer.function_count, sizeof *writer.offsets);
    number_names(&writer);
    number_contexts(&writer);
    if (options->extended) {
        put_extended(&writer);
    } else {
        jitscope_sample_header_write(&(struct jitscope_sample_header){0}, output);
        put_summary(&writer);
        put_names(&writer);
        put_functions(&writer, ALL_FUNCTIONS);
    }
    jitscope_must_succeed(output->failed ? -ENOMEM : 0);
    free(writer.name_indexes);
    free(writer.names.items);
    free(writer.table_order);
    free(writer.context_indexes);
    free(writer.offsets);
}
