#include <inttypes.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/report/annotation_source.h"
#include "profiler/report/describe.h"

enum {
    INSTRUCTIONS_AROUND = 8,
    SHORT_LISTING = 200, /* up to this many instructions, none is left out */
    LISTED_COMPILATIONS = 12,
};

static void print_heading(const struct jitscope_annotation *annotation,
                          const struct jitscope_terminal *terminal) {
    const struct jitscope_row *row = &annotation->row;
    const struct jitscope_recording *recording = annotation->selection->recording;
    uint64_t whole = annotation->selection->whole;
    jitscope_terminal_say(terminal, JITSCOPE_STYLE_HEADING, "%s", row->name);
    if (*row->file && !row->line)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "%s in %s", row->file, row->module);
    else if (*row->file)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "%s:%" PRIu32 " in %s", row->file, row->line,
                              row->module);
    else
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "in %s", row->module);
    jitscope_terminal_say(
        terminal, JITSCOPE_STYLE_PLAIN, "Self %.1f%% (%" PRIu64 " of %" PRIu64 " samples%s), total %.1f%%",
        jitscope_percent(row->self, whole), jitscope_recording_whole_samples(recording, row->self),
        jitscope_recording_whole_samples(recording, whole), recording->is_wall ? " of wall time" : "",
        jitscope_percent(row->total, whole));
    jitscope_describe_wall_time(annotation->selection, "", terminal);
    if (annotation->selection->program)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "%s",
                              jitscope_describe_view(annotation->selection));
}

static void print_compilations(const struct jitscope_annotation *annotation,
                               const struct jitscope_terminal *terminal) {
    static const struct jitscope_column columns[] = {
        {"Compilation", JITSCOPE_COLUMN_NUMBER, false}, {"Samples", JITSCOPE_COLUMN_NUMBER, false},
        {"Bytes", JITSCOPE_COLUMN_NUMBER, false},       {"Loaded", JITSCOPE_COLUMN_NUMBER, true},
        {"Unloaded", JITSCOPE_COLUMN_NUMBER, true},     {"PID", JITSCOPE_COLUMN_NUMBER, true},
        {"Tier", JITSCOPE_COLUMN_TEXT, false},
    };
    struct jitscope_bodies bodies = jitscope_history_of(&annotation->history, annotation->row.subject);
    if (bodies.count < 2)
        return;
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    bool lists_all = bodies.count <= LISTED_COMPILATIONS || annotation->options->whole;
    for (size_t i = 0; i < bodies.count; i++) {
        const struct jitscope_compilation *compilation = bodies.items[i].compilation;
        if (!lists_all && !bodies.items[i].samples)
            continue;
        jitscope_grid_count(&grid, i + 1);
        jitscope_grid_format(
            &grid, JITSCOPE_STYLE_PLAIN, "%" PRIu64,
            jitscope_recording_whole_samples(annotation->selection->recording, bodies.items[i].samples));
        jitscope_grid_count(&grid, compilation->size);
        jitscope_grid_format(&grid, JITSCOPE_STYLE_PLAIN, "%.3f s", jitscope_seconds(compilation->loaded));
        if (compilation->unloaded == JITSCOPE_NEVER)
            jitscope_grid_skip(&grid, 1);
        else
            jitscope_grid_format(&grid, JITSCOPE_STYLE_PLAIN, "%.3f s",
                                 jitscope_seconds(compilation->unloaded));
        jitscope_grid_count(&grid, compilation->pid);
        jitscope_grid_text(&grid, JITSCOPE_STYLE_PLAIN, compilation->tier);
    }
    fputc('\n', terminal->stream);
    jitscope_grid_finish(&grid, terminal);
    jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT,
                          "%zu compilations%s; --compilation NUMBER chooses one.", bodies.count,
                          lists_all ? "" : ", of which those with samples are listed");
}

/* ---- Machine code ---- */

enum { NUMBER_COLUMNS = 3 };

static void add_remark(struct jitscope_grid *grid, enum jitscope_style style, char *text) {
    jitscope_grid_skip(grid, NUMBER_COLUMNS);
    jitscope_grid_text(grid, style, text);
    free(text);
}

static void add_origin(struct jitscope_grid *grid, struct jitscope_annotation *annotation,
                       const struct jitscope_code *code, const struct jitscope_instruction *instruction) {
    if (!instruction->line && !instruction->inline_call) {
        if (code->line_count)
            add_remark(grid, JITSCOPE_STYLE_FAINT, jitscope_must_format("no source line"));
        return;
    }
    char *path = jitscope_listing_inline_path(code, instruction->inline_call);
    const char *text = jitscope_sources_line(&annotation->sources, instruction->file, instruction->line);
    add_remark(grid, JITSCOPE_STYLE_SOURCE,
               jitscope_must_format("%s:%" PRIu32 "%s%s%s%s%s", jitscope_text_base_name(instruction->file),
                                    instruction->line, *path ? " (inlined " : "", path, *path ? ")" : "",
                                    text ? "  " : "", text ? text + strspn(text, " ") : ""));
    free(path);
}

static bool near_samples(const struct jitscope_annotated_code *code, size_t index) {
    size_t end = JITSCOPE_MIN(index + INSTRUCTIONS_AROUND + 1, code->listing.instructions.count);
    for (size_t i = index - JITSCOPE_MIN(index, INSTRUCTIONS_AROUND); i < end; i++)
        if (code->samples[i].self || code->samples[i].calls)
            return true;
    return false;
}

static void add_gap(struct jitscope_grid *grid, size_t count) {
    if (count)
        add_remark(grid, JITSCOPE_STYLE_FAINT,
                   jitscope_must_format(JITSCOPE_ELLIPSIS
                                        " %zu instruction%s without samples (--all shows them)",
                                        count, jitscope_plural(count)));
}

static void print_instructions(struct jitscope_annotation *annotation,
                               const struct jitscope_terminal *terminal,
                               const struct jitscope_annotated_code *code) {
    static const struct jitscope_column columns[] = {
        {"Self", JITSCOPE_COLUMN_NUMBER, false},
        {"In calls", JITSCOPE_COLUMN_NUMBER, false},
        {"Offset", JITSCOPE_COLUMN_NUMBER, false},
        {"Code", JITSCOPE_COLUMN_WIDE, false},
    };
    struct jitscope_grid grid = JITSCOPE_GRID_OF(columns);
    size_t count = code->listing.instructions.count, skipped = 0;
    bool whole = annotation->options->whole || count <= SHORT_LISTING || !code->total;
    for (size_t i = 0; i < count; i++) {
        const struct jitscope_instruction *instruction = &code->listing.instructions.items[i];
        if (!whole && !near_samples(code, i)) {
            skipped++;
            continue;
        }
        add_gap(&grid, skipped);
        if (i == 0 || skipped || !jitscope_instructions_share_origin(instruction - 1, instruction))
            add_origin(&grid, annotation, &code->compilation->details->code, instruction);
        skipped = 0;
        jitscope_annotation_add_share(&grid, code->samples[i].self, code->total, true);
        jitscope_annotation_add_share(&grid, code->samples[i].calls, code->total, false);
        jitscope_grid_format(&grid, JITSCOPE_STYLE_FAINT, "+0x%" PRIx32, instruction->offset);
        jitscope_grid_format(&grid, JITSCOPE_STYLE_PLAIN, *instruction->target ? "    %s  <%s>" : "    %s%s",
                             instruction->text, instruction->target);
    }
    add_gap(&grid, skipped);
    jitscope_grid_finish(&grid, terminal);
}

static void print_code(struct jitscope_annotation *annotation, const struct jitscope_terminal *terminal,
                       const struct jitscope_annotated_code *code) {
    const struct jitscope_compilation *compilation = code->compilation;
    const char *owner = annotation->selection->recording->functions.items[compilation->function].name;
    uint64_t samples = jitscope_recording_whole_samples(annotation->selection->recording, code->total);
    fputc('\n', terminal->stream);
    if (jitscope_compilation_is_bytecode(compilation)) {
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT,
                              "An interpreter ran it, so there is no machine code to show.");
        return;
    }
    if (compilation->function != annotation->row.subject)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_PLAIN, "It was hottest where it was inlined into %s.",
                              owner);
    jitscope_terminal_say(terminal, JITSCOPE_STYLE_HEADING,
                          "Compilation %zu of %s%s%s: %" PRIu32 " bytes at 0x%" PRIx64
                          ", in shares of its %" PRIu64 " sample%s",
                          code->number, owner, *compilation->tier ? ", " : "", compilation->tier,
                          compilation->size, compilation->address, samples, jitscope_plural(samples));
    print_instructions(annotation, terminal, code);
    if (code->listing.problem)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_WARM, "%s", code->listing.problem);
}

void jitscope_annotation_write_text(struct jitscope_annotation *annotation, FILE *stream) {
    struct jitscope_terminal terminal = jitscope_terminal_of(stream);
    print_heading(annotation, &terminal);
    print_compilations(annotation, &terminal);
    if (annotation->options->compilation == JITSCOPE_HOTTEST_COMPILATION)
        jitscope_annotation_print_source(annotation, &terminal);
    for (size_t i = 0; i < annotation->codes.count; i++)
        print_code(annotation, &terminal, &annotation->codes.items[i]);
    if (!annotation->codes.count)
        jitscope_terminal_say(&terminal, JITSCOPE_STYLE_WARM, "The recording holds no machine code for it.");
    jitscope_annotation_print_source_notes(annotation, &terminal);
    jitscope_describe_notes(annotation->selection->recording, &terminal);
}
