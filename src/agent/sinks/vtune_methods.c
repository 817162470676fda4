#include "agent/sinks/vtune_methods.h"

#include <errno.h>
#include <jitprofiling.h>
#include <string.h>

#include "format/profiler/code.h"
#include "format/profiler/spans.h"

/* Each copy of Intel's client in a process counts from 1, and loads that share an id become one method. */
enum { FIRST_METHOD = 1 << 30 };

struct reporter {
    const struct jitscope_code *code;
    struct jitscope_outline outline;
    LineNumberInfo *lines; /* has room for every span */
    bool failed;
};

static unsigned new_method(void) {
    return FIRST_METHOD + iJIT_GetNewMethodID();
}

static bool is_same_file(const char *left, const char *right) {
    return left == right || (left && right && strcmp(left, right) == 0);
}

static const char *name_of(const struct jitscope_code *code, uint32_t call) {
    return call ? code->inline_calls[call - 1].name : code->name;
}

/* An event has one file. With no file of its own, a function takes that of its first row. */
static const char *file_of(const struct jitscope_code *code, uint32_t call) {
    const char *file = jitscope_code_definition_file(code, call);
    return file || !code->line_count ? file : jitscope_code_line_file(code, code->lines);
}

/* Returns the extent's lines in Intel's form, where an offset is the end of a line's code. Code that is
 * inlined into it is given the line of the call, and code from another file no line. */
static unsigned fill_lines(struct reporter *reporter, size_t index) {
    const struct jitscope_code *code = reporter->code;
    const struct jitscope_extent *extents = reporter->outline.extents.items, *extent = &extents[index];
    const char *own_file = file_of(code, extent->call);
    unsigned count = 0;
    for (size_t next = extent->first_span, child = index + 1; code->line_count && next < extent->end_span;) {
        const struct jitscope_span *span = &reporter->outline.spans.items[next++];
        const char *file = jitscope_code_line_file(code, span->row);
        uint64_t end = span->address + span->size;
        uint32_t line = span->row->line;
        if (span->row->inline_call != extent->call) {
            file = jitscope_code_call_file(code, extents[child].call);
            line = code->inline_calls[extents[child].call - 1].call_line;
            end = extents[child].address + extents[child].size;
            next = extents[child].end_span;
            child = extents[child].end;
        }
        reporter->lines[count++] =
            (LineNumberInfo){(unsigned)(end - extent->address), is_same_file(file, own_file) ? line : 0};
    }
    return count;
}

static void send_event(struct reporter *reporter, iJIT_JVM_EVENT type, void *data) {
    reporter->failed |= iJIT_NotifyEvent(type, data) == 0;
}

static unsigned send_inline(struct reporter *reporter, unsigned parent, const struct jitscope_extent *extent,
                            const char *file, unsigned line_count) {
    iJIT_Method_Inline_Load method = {.method_id = new_method(),
                                      .parent_method_id = parent,
                                      .method_name = (char *)name_of(reporter->code, extent->call),
                                      .method_load_address = (void *)(uintptr_t)extent->address,
                                      .method_size = (unsigned)extent->size,
                                      .line_number_size = line_count,
                                      .line_number_table = reporter->lines,
                                      .source_file_name = (char *)file};
    send_event(reporter, iJVM_EVENT_TYPE_METHOD_INLINE_LOAD_FINISHED, &method);
    return method.method_id;
}

/* Rows from another file keep their lines by going as an inlined method of the same name. */
static void report_foreign_rows(struct reporter *reporter, unsigned method, uint32_t call, size_t first_span,
                                size_t end_span) {
    const struct jitscope_code *code = reporter->code;
    const struct jitscope_span *spans = reporter->outline.spans.items;
    for (size_t next = first_span; next < end_span;) {
        const char *file = jitscope_code_line_file(code, spans[next].row);
        struct jitscope_extent run = {.call = call, .address = spans[next].address};
        unsigned count = 0;
        for (; next < end_span && is_same_file(file, jitscope_code_line_file(code, spans[next].row));
             next++) {
            run.size += spans[next].size;
            reporter->lines[count++] = (LineNumberInfo){(unsigned)run.size, spans[next].row->line};
        }
        if (file && !is_same_file(file, file_of(code, call)))
            send_inline(reporter, method, &run, file, count);
    }
}

static void report_inside(struct reporter *reporter, unsigned method, size_t index) {
    const struct jitscope_extent *extents = reporter->outline.extents.items, *extent = &extents[index];
    size_t next_span = extent->first_span;
    for (size_t child = index + 1; child < extent->end; child = extents[child].end) {
        report_foreign_rows(reporter, method, extent->call, next_span, extents[child].first_span);
        next_span = extents[child].end_span;
        const char *file = file_of(reporter->code, extents[child].call);
        unsigned inlined = send_inline(reporter, method, &extents[child], file, fill_lines(reporter, child));
        report_inside(reporter, inlined, child);
    }
    report_foreign_rows(reporter, method, extent->call, next_span, extent->end_span);
}

static void report_range(struct reporter *reporter, unsigned method, size_t index) {
    const struct jitscope_code *code = reporter->code;
    const struct jitscope_extent *range = &reporter->outline.extents.items[index];
    iJIT_Method_Load_V2 piece = {.method_id = method,
                                 .method_name = (char *)code->name,
                                 .method_load_address = (void *)(uintptr_t)range->address,
                                 .method_size = (unsigned)range->size,
                                 .line_number_size = fill_lines(reporter, index),
                                 .line_number_table = code->line_count ? reporter->lines : NULL,
                                 .source_file_name = (char *)file_of(code, 0),
                                 .module_name = (char *)code->module};
    send_event(reporter, iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED_V2, &piece);
    report_inside(reporter, method, index);
}

int jitscope_vtune_method_load(const struct jitscope_code *code, unsigned *method_out) {
    struct reporter reporter = {.code = code};
    if (jitscope_outline_fill(&reporter.outline, code) == 0)
        reporter.lines = calloc(reporter.outline.spans.count, sizeof *reporter.lines);
    int result = -ENOMEM;
    if (reporter.lines) {
        *method_out = new_method();
        for (size_t i = 0; i < reporter.outline.extents.count; i = reporter.outline.extents.items[i].end)
            report_range(&reporter, *method_out, i);
        result = reporter.failed ? -EIO : 0;
    }
    free(reporter.lines);
    jitscope_outline_free(&reporter.outline);
    return result;
}

void jitscope_vtune_method_unload(unsigned method) {
    iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_UNLOAD_START, &(iJIT_Method_Load){.method_id = method});
}
