#include "cli/command/messages.h"
#include "cli/profdata/loading.h"
#include "cli/profdata/sample/show.h"
#include "pgo/sample/sections.h"

static const char *name_of(uint64_t type) {
    static const char *const names[] = {"InvalidSection",
                                        [JITSCOPE_SAMPLE_SUMMARY] = "ProfileSummarySection",
                                        [JITSCOPE_SAMPLE_NAMES] = "NameTableSection",
                                        [JITSCOPE_SAMPLE_SYMBOLS] = "ProfileSymbolListSection",
                                        [JITSCOPE_SAMPLE_OFFSETS] = "FuncOffsetTableSection",
                                        [JITSCOPE_SAMPLE_METADATA] = "FunctionMetadata",
                                        [JITSCOPE_SAMPLE_CONTEXTS] = "CSNameTableSection",
                                        [JITSCOPE_SAMPLE_FUNCTIONS] = "LBRProfileSection"};
    return type < JITSCOPE_COUNT_OF(names) && names[type] ? names[type] : "UnknownSection";
}

static void print_flags(FILE *out, const struct jitscope_sample_section *section) {
    static const struct {
        uint64_t type; /* 0 for any */
        uint32_t flag, unless;
        const char *name;
    } flags[] = {
        {0, JITSCOPE_SAMPLE_COMPRESSED, 0, "compressed"},
        {0, JITSCOPE_SAMPLE_FLAT, 0, "flat"},
        {JITSCOPE_SAMPLE_NAMES, JITSCOPE_SAMPLE_NAMES_FIXED_SIZE, 0, "fixlenmd5"},
        {JITSCOPE_SAMPLE_NAMES, JITSCOPE_SAMPLE_NAMES_HASHED, JITSCOPE_SAMPLE_NAMES_FIXED_SIZE, "md5"},
        {JITSCOPE_SAMPLE_NAMES, JITSCOPE_SAMPLE_NAMES_UNIQUE, 0, "uniq"},
        {JITSCOPE_SAMPLE_SUMMARY, JITSCOPE_SAMPLE_SUMMARY_PARTIAL, 0, "partial"},
        {JITSCOPE_SAMPLE_SUMMARY, JITSCOPE_SAMPLE_SUMMARY_CONTEXTS, 0, "context"},
        {JITSCOPE_SAMPLE_SUMMARY, JITSCOPE_SAMPLE_SUMMARY_PREINLINED, 0, "preInlined"},
        {JITSCOPE_SAMPLE_SUMMARY, JITSCOPE_SAMPLE_SUMMARY_FLOW_SENSITIVE, 0, "fs-discriminator"},
        {JITSCOPE_SAMPLE_OFFSETS, JITSCOPE_SAMPLE_OFFSETS_ORDERED, 0, "ordered"},
        {JITSCOPE_SAMPLE_METADATA, JITSCOPE_SAMPLE_METADATA_PROBES, 0, "probe"},
        {JITSCOPE_SAMPLE_METADATA, JITSCOPE_SAMPLE_METADATA_ATTRIBUTES, 0, "attr"},
    };
    const char *separator = "";
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(flags); i++) {
        uint32_t set = !flags[i].type                   ? section->flags
                       : flags[i].type == section->type ? section->type_flags
                                                        : 0;
        if (set & flags[i].flag && !(set & flags[i].unless)) {
            fprintf(out, "%s%s", separator, flags[i].name);
            separator = ",";
        }
    }
}

static void print_sections(const void *context, FILE *out) {
    const struct jitscope_sample_header *header = context;
    uint64_t total = 0, end = 0;
    for (size_t i = 0; i < header->sections.count; i++) {
        const struct jitscope_sample_section *section = &header->sections.items[i];
        fprintf(out, "%s - Offset: %" PRIu64 ", Size: %" PRIu64 ", Flags: {", name_of(section->type),
                section->offset, section->size);
        print_flags(out, section);
        fputs("}\n", out);
        total += section->size;
        end = JITSCOPE_MAX(end, section->offset + section->size);
    }
    fprintf(out, "Header Size: %" PRIu64 "\nTotal Sections Size: %" PRIu64 "\nFile Size: %" PRIu64 "\n",
            header->sections.count ? header->sections.items[0].offset : 0, total, end);
}

int jitscope_sample_show_sections(const char *path, const char *output) {
    struct jitscope_error error;
    struct jitscope_input input;
    if (jitscope_loader_open_input(path, &error, &input) < 0)
        return jitscope_loader_fail(error.message);
    struct jitscope_reader file = jitscope_reader_over(input.data, input.size);
    struct jitscope_sample_header header = {0};
    int status = 0;
    if (jitscope_sample_is_binary(file) && jitscope_sample_header_read(&file, &error, &header) < 0)
        status = jitscope_cli_fail(EXIT_FAILURE, "error: %s: %s", path, error.message);
    else if (header.is_extended)
        status = jitscope_loader_print(output, print_sections, &header);
    else
        jitscope_loader_warn(
            "-show-sec-info-only is only supported for sample profile in extbinary format and is "
            "ignored for other formats.");
    free(header.sections.items);
    jitscope_loader_close_input(&input);
    return status;
}
