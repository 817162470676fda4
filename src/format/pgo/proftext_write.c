#include <errno.h>

#include "format/pgo/proflines.h"
#include "format/pgo/proftext.h"

const struct jitscope_proftext_flag jitscope_proftext_flags[] = {
    {"csir", JITSCOPE_PROFILE_IR | JITSCOPE_PROFILE_CONTEXT_SENSITIVE, "CSIR level Instrumentation Flag"},
    {"ir", JITSCOPE_PROFILE_IR, "IR level Instrumentation Flag"},
    {"entry_first", JITSCOPE_PROFILE_ENTRY_FIRST, "Always instrument the function entry block"},
    {"instrument_loop_entries", JITSCOPE_PROFILE_LOOP_ENTRIES, "Always instrument the loop entry blocks"},
    {"single_byte_coverage", JITSCOPE_PROFILE_BYTE_COVERAGE, "Instrument block coverage"},
    {"temporal_prof_traces", JITSCOPE_PROFILE_TEMPORAL, NULL},
};

static const char *const kind_names[JITSCOPE_PROFILE_VALUE_KINDS] = {"IPVK_IndirectCallTarget",
                                                                     "IPVK_MemOPSize", "IPVK_VTableTarget"};

/* Whether a line that starts with the name is read as that name, and is safe to show. */
static bool can_spell(const char *name, size_t size) {
    struct jitscope_proflines lines;
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)name[i] < ' ')
            return false;
    return jitscope_proflines_open(name, size, NULL, &lines) == 0 && lines.line.size == size;
}

/* A record's name must also not look like a flag, or like more of the record before it. */
static int check_record_name(const char *name, size_t size, struct jitscope_error *error) {
    uint64_t number;
    struct jitscope_profspan line = {name, size};
    if (can_spell(name, size) && name[0] != ':' && !jitscope_profspan_number(line, &number) &&
        !jitscope_proftext_opens_bitmap(line))
        return 0;
    return jitscope_error_set(error, -EILSEQ,
                              "a text profile cannot hold the name `%.200s`; write an indexed one", name);
}

static const char *spell(const struct jitscope_proftext_names *names, uint64_t hash) {
    const char *name = names->find(names->context, hash);
    return name && *name && can_spell(name, strlen(name)) ? name : JITSCOPE_PROFTEXT_UNKNOWN_NAME;
}

static void write_flags(unsigned flags, bool commented, FILE *stream) {
    for (size_t i = 0; i < JITSCOPE_PROFTEXT_FLAGS; i++) {
        const struct jitscope_proftext_flag *flag = &jitscope_proftext_flags[i];
        if ((flags & flag->flags) != flag->flags)
            continue;
        flags &= ~flag->flags;
        if (commented && flag->comment)
            fprintf(stream, "# %s\n", flag->comment);
        fprintf(stream, ":%s\n", flag->word);
    }
}

static void write_traces(const struct jitscope_profdata_contents *contents,
                         const struct jitscope_proftext_names *names, FILE *stream) {
    fprintf(stream,
            "# Num Temporal Profile Traces:\n%zu\n# Temporal Profile Trace Stream Size:\n%" PRIu64 "\n",
            contents->trace_count, contents->traces_seen);
    for (size_t i = 0; i < contents->trace_count; i++) {
        const struct jitscope_proftrace *trace = &contents->traces[i];
        fprintf(stream, "# Weight:\n%" PRIu64 "\n", trace->weight);
        struct jitscope_reader hashes =
            jitscope_reader_over(trace->name_hashes, trace->length * sizeof(uint64_t));
        while (jitscope_reader_left(&hashes))
            fprintf(stream, "%s,", spell(names, jitscope_reader_u64(&hashes)));
        fputc('\n', stream);
    }
    fputc('\n', stream);
}

static void write_sites(const struct jitscope_profile_sites *sites, unsigned kind,
                        const struct jitscope_proftext_names *names, FILE *stream) {
    fprintf(stream, "# ValueKind = %s:\n%u\n# NumValueSites:\n%zu\n", kind_names[kind], kind,
            sites->site_count);
    for (size_t i = 0; i < sites->site_count; i++) {
        const struct jitscope_profile_site *site = &sites->sites[i];
        fprintf(stream, "%zu\n", site->value_count);
        for (size_t j = 0; j < site->value_count; j++) {
            if (kind == JITSCOPE_PROFILE_MEMOP_SIZES)
                fprintf(stream, "%" PRIu64, site->values[j].value);
            else
                fputs(spell(names, site->values[j].value), stream);
            fprintf(stream, ":%" PRIu64 "\n", site->values[j].count);
        }
    }
}

static void write_record(const struct jitscope_profile_record *record,
                         const struct jitscope_proftext_names *names, FILE *stream) {
    fprintf(stream, "%s\n# Func Hash:\n%" PRIu64 "\n# Num Counters:\n%zu\n# Counter Values:\n", record->name,
            record->hash, record->counter_count);
    for (size_t i = 0; i < record->counter_count; i++)
        fprintf(stream, "%" PRIu64 "\n", record->counters[i]);
    if (record->bitmap_size) {
        fprintf(stream, "# Num Bitmap Bytes:\n$%zu\n# Bitmap Byte Values:\n", record->bitmap_size);
        for (size_t i = 0; i < record->bitmap_size; i++)
            fprintf(stream, "0x%x\n", record->bitmap[i]);
        fputc('\n', stream);
    }
    unsigned kind_count = 0;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        kind_count += record->kinds[kind].site_count > 0;
    if (kind_count)
        fprintf(stream, "# Num Value Kinds:\n%u\n", kind_count);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        if (record->kinds[kind].site_count)
            write_sites(&record->kinds[kind], kind, names, stream);
    fputc('\n', stream);
}

int jitscope_proftext_write(const struct jitscope_profdata_contents *contents,
                            const struct jitscope_proftext_names *names, FILE *stream,
                            struct jitscope_error *error) {
    for (size_t i = 0; i < contents->entry_count; i++) {
        const struct jitscope_profdata_entry *entry = &contents->entries[i];
        if (check_record_name(entry->name, entry->name_size, error) < 0)
            return -EILSEQ;
    }
    write_flags(contents->flags, true, stream);
    if (contents->flags & JITSCOPE_PROFILE_TEMPORAL)
        write_traces(contents, names, stream);
    for (size_t i = 0; i < contents->entry_count; i++)
        for (size_t j = 0; j < contents->entries[i].record_count; j++)
            write_record(contents->entries[i].records[j], names, stream);
    return 0;
}

int jitscope_proftext_write_records(unsigned flags, const struct jitscope_profile_record *const *records,
                                    size_t count, const struct jitscope_proftext_names *names, FILE *stream,
                                    struct jitscope_error *error) {
    for (size_t i = 0; i < count; i++)
        if (check_record_name(records[i]->name, strlen(records[i]->name), error) < 0)
            return -EILSEQ;
    write_flags(flags & ~JITSCOPE_PROFILE_TEMPORAL, false, stream);
    for (size_t i = 0; i < count; i++)
        write_record(records[i], names, stream);
    return 0;
}
