#include "format/profiler/debug_info.h"

#include <errno.h>

#include "base/strings.h"
#include "format/profiler/code.h"
#include "format/profiler/spans.h"

/* From the DWARF 4 standard, chapter 7. libjitscope cannot depend on elfutils for its header. */
enum { DWARF_VERSION = 4, DW_LANG_C99 = 0x0c, DW_INL_inlined = 1 };
enum { DW_TAG_compile_unit = 0x11, DW_TAG_inlined_subroutine = 0x1d, DW_TAG_subprogram = 0x2e };
enum {
    DW_AT_name = 0x03,
    DW_AT_stmt_list = 0x10,
    DW_AT_low_pc = 0x11,
    DW_AT_language = 0x13,
    DW_AT_inline = 0x20,
    DW_AT_abstract_origin = 0x31,
    DW_AT_decl_file = 0x3a,
    DW_AT_decl_line = 0x3b,
    DW_AT_ranges = 0x55,
    DW_AT_call_column = 0x57,
    DW_AT_call_file = 0x58,
    DW_AT_call_line = 0x59,
};
enum {
    DW_FORM_addr = 0x01,
    DW_FORM_string = 0x08,
    DW_FORM_udata = 0x0f,
    DW_FORM_ref4 = 0x13,
    DW_FORM_sec_offset = 0x17,
};
enum { DW_LNS_copy = 1, DW_LNS_advance_pc, DW_LNS_advance_line, DW_LNS_set_file, DW_LNS_set_column };
enum { DW_LNE_end_sequence = 1, DW_LNE_set_address };

enum abbreviation { UNIT = 1, FUNCTION, INLINED_FUNCTION, INLINED_CALL };

// clang-format off
static const uint8_t abbreviations[] = {
    UNIT, DW_TAG_compile_unit, true,
        DW_AT_name, DW_FORM_string,
        DW_AT_language, DW_FORM_udata,
        DW_AT_stmt_list, DW_FORM_sec_offset,
        DW_AT_low_pc, DW_FORM_addr,
        DW_AT_ranges, DW_FORM_sec_offset,
        0, 0,
    FUNCTION, DW_TAG_subprogram, true,
        DW_AT_name, DW_FORM_string,
        DW_AT_decl_file, DW_FORM_udata,
        DW_AT_decl_line, DW_FORM_udata,
        DW_AT_ranges, DW_FORM_sec_offset,
        0, 0,
    INLINED_FUNCTION, DW_TAG_subprogram, false,
        DW_AT_name, DW_FORM_string,
        DW_AT_decl_file, DW_FORM_udata,
        DW_AT_decl_line, DW_FORM_udata,
        DW_AT_inline, DW_FORM_udata,
        0, 0,
    INLINED_CALL, DW_TAG_inlined_subroutine, true,
        DW_AT_abstract_origin, DW_FORM_ref4,
        DW_AT_ranges, DW_FORM_sec_offset,
        DW_AT_call_file, DW_FORM_udata,
        DW_AT_call_line, DW_FORM_udata,
        DW_AT_call_column, DW_FORM_udata,
        0, 0,
    0,
};
// clang-format on

/* Lists through the calls and the extents. Each link is an index plus one, and 0 ends a list. */
struct call_links {
    size_t first_extent, first_child, next_sibling;
    uint32_t definition; /* the offset of its function's entry */
};

struct writer {
    struct jitscope_debug_info *sections;
    const struct jitscope_code *code;
    struct jitscope_outline outline;
    struct jitscope_strings files; /* numbered from 1, as DWARF's are */
    struct call_links *calls;      /* 0 is the function itself */
    size_t *next_extents;
    bool failed;
};

static uint32_t file_number(struct writer *writer, const char *file) {
    if (!file || !*file)
        return 0;
    uint32_t number = jitscope_strings_add(&writer->files, file, strlen(file));
    writer->failed |= !number;
    return number;
}

/* Links the calls that have code in one range, and only their extents in it. */
static void link_calls(struct writer *writer, size_t range) {
    const struct jitscope_extent *extents = writer->outline.extents.items;
    for (size_t i = range; i < extents[range].end; i++)
        writer->calls[extents[i].call].first_extent = writer->calls[extents[i].call].first_child = 0;
    for (size_t i = extents[range].end; i-- > range;) {
        struct call_links *call = &writer->calls[extents[i].call];
        struct call_links *caller = &writer->calls[extents[extents[i].parent].call];
        if (!call->first_extent && call != caller) {
            call->next_sibling = caller->first_child;
            caller->first_child = extents[i].call;
        }
        writer->next_extents[i] = call->first_extent;
        call->first_extent = i + 1;
    }
}

/* Makes the function's own list hold all its ranges. */
static void link_ranges(struct writer *writer) {
    size_t count = writer->outline.extents.count;
    writer->calls[0].first_extent = 1;
    for (size_t i = 0, next; i < count; i = next) {
        next = writer->outline.extents.items[i].end;
        writer->next_extents[i] = next < count ? next + 1 : 0;
    }
}

static void write_ranges(struct writer *writer, size_t call) {
    struct jitscope_buffer *ranges = &writer->sections->ranges;
    jitscope_buffer_u32(&writer->sections->info, (uint32_t)ranges->size);
    for (size_t link = writer->calls[call].first_extent; link; link = writer->next_extents[link - 1]) {
        const struct jitscope_extent *extent = &writer->outline.extents.items[link - 1];
        jitscope_buffer_u64(ranges, extent->address);
        jitscope_buffer_u64(ranges, extent->address + extent->size);
    }
    jitscope_buffer_zeros(ranges, 2 * sizeof(uint64_t));
}

static void write_definition(struct writer *writer, uint32_t number) {
    struct jitscope_buffer *info = &writer->sections->info;
    const struct jitscope_code *code = writer->code;
    const struct jitscope_inline_call *call = number ? &code->inline_calls[number - 1] : NULL;
    writer->calls[number].definition = (uint32_t)info->size;
    jitscope_buffer_uleb(info, call ? INLINED_FUNCTION : FUNCTION);
    jitscope_buffer_string(info, call ? call->name : code->name);
    jitscope_buffer_uleb(info, file_number(writer, jitscope_code_definition_file(code, number)));
    jitscope_buffer_uleb(info, call ? call->line : code->line);
    if (call)
        jitscope_buffer_uleb(info, DW_INL_inlined);
    else
        write_ranges(writer, 0);
}

static void write_calls_made_by(struct writer *writer, size_t caller) {
    struct jitscope_buffer *info = &writer->sections->info;
    for (size_t number = writer->calls[caller].first_child; number;
         number = writer->calls[number].next_sibling) {
        const struct jitscope_inline_call *call = &writer->code->inline_calls[number - 1];
        jitscope_buffer_uleb(info, INLINED_CALL);
        jitscope_buffer_u32(info, writer->calls[number].definition);
        write_ranges(writer, number);
        jitscope_buffer_uleb(info,
                             file_number(writer, jitscope_code_call_file(writer->code, (uint32_t)number)));
        jitscope_buffer_uleb(info, call->call_line);
        jitscope_buffer_uleb(info, call->call_column);
        write_calls_made_by(writer, number);
        jitscope_buffer_u8(info, 0);
    }
}

/* GDB moves a breakpoint that lies below its function's entry point up to that point. So each later range is
 * a function of its own, nested in the first so that a breakpoint on the name stops only at the entry. */
static void write_function(struct writer *writer) {
    const struct jitscope_extent *extents = writer->outline.extents.items;
    write_definition(writer, 0);
    for (size_t range = 0; range < writer->outline.extents.count; range = extents[range].end) {
        link_calls(writer, range);
        if (range)
            write_definition(writer, 0);
        write_calls_made_by(writer, 0);
        if (range)
            jitscope_buffer_u8(&writer->sections->info, 0);
    }
    jitscope_buffer_u8(&writer->sections->info, 0);
}

/* Fills in a length that stands at `offset` and covers all that follows it. */
static void patch_length(struct jitscope_buffer *buffer, size_t offset) {
    uint32_t length = (uint32_t)(buffer->size - offset - sizeof length);
    jitscope_buffer_patch(buffer, offset, &length, sizeof length);
}

static void write_unit(struct writer *writer) {
    struct jitscope_buffer *info = &writer->sections->info;
    const struct jitscope_code *code = writer->code;
    jitscope_buffer_u32(info, 0);
    jitscope_buffer_u16(info, DWARF_VERSION);
    jitscope_buffer_u32(info, 0); /* the offset of the abbreviations */
    jitscope_buffer_u8(info, sizeof(uint64_t));

    jitscope_buffer_uleb(info, UNIT);
    jitscope_buffer_string(info,
                           code->file ? code->file : jitscope_spans_file(code, writer->outline.spans.items));
    jitscope_buffer_uleb(info, DW_LANG_C99);
    jitscope_buffer_u32(info, 0); /* the offset of the line table */
    jitscope_buffer_u64(info, 0); /* the base of all ranges */
    write_ranges(writer, 0);
    /* GDB finds an inlined function by name only if the unit itself defines it. */
    for (uint32_t number = 1; number <= code->inline_call_count; number++)
        write_definition(writer, number);
    write_function(writer);
    jitscope_buffer_u8(info, 0);
    patch_length(info, 0);
}

static void write_step(struct jitscope_buffer *program, uint8_t opcode, uint64_t operand) {
    jitscope_buffer_u8(program, opcode);
    jitscope_buffer_uleb(program, operand);
}

static void begin_extended_step(struct jitscope_buffer *program, uint8_t opcode, size_t operand_size) {
    write_step(program, 0, sizeof opcode + operand_size);
    jitscope_buffer_u8(program, opcode);
}

static void write_sequence(struct writer *writer, const struct jitscope_extent *range,
                           struct jitscope_buffer *program) {
    begin_extended_step(program, DW_LNE_set_address, sizeof range->address);
    jitscope_buffer_u64(program, range->address);
    int64_t line = 1;
    for (size_t i = range->first_span; i < range->end_span; i++) {
        const struct jitscope_span *span = &writer->outline.spans.items[i];
        write_step(program, DW_LNS_set_file, file_number(writer, jitscope_spans_file(writer->code, span)));
        write_step(program, DW_LNS_set_column, span->row->column);
        jitscope_buffer_u8(program, DW_LNS_advance_line);
        jitscope_buffer_sleb(program, span->row->line - line);
        line = span->row->line;
        jitscope_buffer_u8(program, DW_LNS_copy);
        write_step(program, DW_LNS_advance_pc, span->size);
    }
    begin_extended_step(program, DW_LNE_end_sequence, 0);
}

static void write_line_header(struct writer *writer) {
    /* Special opcodes are never used, so their base and range only have to be valid. */
    static const struct {
        uint8_t instruction_size, operations_per_instruction, is_statement, line_base, line_range,
            opcode_base;
        uint8_t operand_counts[DW_LNS_set_column];
        uint8_t end_of_folders;
    } settings = {1, 1, true, 0, 1, DW_LNS_set_column + 1, {0, 1, 1, 1, 1}, 0};
    static const uint8_t no_folder_time_or_size[3];

    struct jitscope_buffer *line = &writer->sections->line;
    jitscope_buffer_u32(line, 0);
    jitscope_buffer_u16(line, DWARF_VERSION);
    size_t header_length = line->size;
    jitscope_buffer_u32(line, 0);
    jitscope_buffer_bytes(line, &settings, sizeof settings);
    for (size_t i = 0; i < writer->files.list.count; i++) {
        jitscope_buffer_string(line, writer->files.list.items[i].text);
        jitscope_buffer_bytes(line, no_folder_time_or_size, sizeof no_folder_time_or_size);
    }
    jitscope_buffer_u8(line, 0);
    patch_length(line, header_length);
}

static void write_lines(struct writer *writer) {
    struct jitscope_buffer program = {0};
    for (size_t i = 0; i < writer->outline.extents.count; i = writer->outline.extents.items[i].end)
        write_sequence(writer, &writer->outline.extents.items[i], &program);
    write_line_header(writer);
    jitscope_buffer_bytes(&writer->sections->line, program.data, program.size);
    patch_length(&writer->sections->line, 0);
    writer->failed |= program.failed;
    jitscope_buffer_free(&program);
}

int jitscope_debug_info_write(struct jitscope_debug_info *sections, const struct jitscope_code *code) {
    struct writer writer = {.sections = sections, .code = code};
    if (jitscope_outline_fill(&writer.outline, code) == 0) {
        writer.calls = calloc(code->inline_call_count + 1, sizeof *writer.calls);
        writer.next_extents = calloc(writer.outline.extents.count, sizeof *writer.next_extents);
    }
    writer.failed = !writer.calls || !writer.next_extents;
    if (!writer.failed) {
        jitscope_buffer_bytes(&sections->abbrev, abbreviations, sizeof abbreviations);
        link_ranges(&writer);
        write_unit(&writer);
        write_lines(&writer);
    }
    free(writer.calls);
    free(writer.next_extents);
    jitscope_strings_free(&writer.files);
    jitscope_outline_free(&writer.outline);
    bool whole = !writer.failed && !sections->abbrev.failed && !sections->info.failed &&
                 !sections->line.failed && !sections->ranges.failed;
    return whole ? 0 : -ENOMEM;
}

void jitscope_debug_info_free(struct jitscope_debug_info *sections) {
    jitscope_buffer_free(&sections->abbrev);
    jitscope_buffer_free(&sections->info);
    jitscope_buffer_free(&sections->line);
    jitscope_buffer_free(&sections->ranges);
}
