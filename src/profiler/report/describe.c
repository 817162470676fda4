#include "profiler/report/describe.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"

enum { SHOWN_COMMAND_WIDTH = 200 };

const char *jitscope_kind_name(enum jitscope_function_kind kind) {
    static const char *const names[] = {
        [JITSCOPE_FUNCTION_NATIVE] = "native",
        [JITSCOPE_FUNCTION_JIT] = "jit",
        [JITSCOPE_FUNCTION_UNNAMED] = "unnamed",
        [JITSCOPE_FUNCTION_AMBIGUOUS] = "ambiguous",
    };
    return names[kind];
}

double jitscope_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / JITSCOPE_SECOND;
}

const char *jitscope_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

void jitscope_describe_selection(const struct jitscope_selection *selection,
                                 const struct jitscope_terminal *terminal) {
    const struct jitscope_recording *recording = selection->recording;
    size_t shown = jitscope_terminal_fit(recording->command, SHOWN_COMMAND_WIDTH);
    uint64_t all = jitscope_recording_whole_samples(recording, recording->total_weight);
    uint64_t whole = jitscope_recording_whole_samples(recording, selection->whole);
    uint64_t named = jitscope_recording_whole_samples(recording, selection->weight);
    char *measure = jitscope_recording_is_timed(recording)
                        ? jitscope_must_format(", %.2f s of CPU time",
                                               jitscope_recording_seconds(recording, recording->total_weight))
                        : jitscope_must_format(" of %s", recording->sampler);
    jitscope_terminal_say(terminal, JITSCOPE_STYLE_HEADING, "%.*s%s: %" PRIu64 " sample%s%s in %.2f s",
                          (int)shown, recording->command, recording->command[shown] ? JITSCOPE_ELLIPSIS : "",
                          all, jitscope_plural(all), measure, jitscope_seconds(recording->duration));
    free(measure);
    if (selection->whole != recording->total_weight)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_PLAIN,
                              "Shares are of the %" PRIu64 " sample%s in the chosen threads and time.", whole,
                              jitscope_plural(whole));
    if (selection->functions_chosen)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_PLAIN,
                              "A chosen name is on the stack in %" PRIu64 " sample%s.", named,
                              jitscope_plural(named));
    fputc('\n', terminal->stream);
}

void jitscope_describe_notes(const struct jitscope_recording *recording,
                             const struct jitscope_terminal *terminal) {
    if (recording->notes.count)
        fputc('\n', terminal->stream);
    for (size_t i = 0; i < recording->notes.count; i++)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_WARM, "Note: %s", recording->notes.items[i]);
}

void jitscope_describe_rest(size_t shown, size_t count, const struct jitscope_terminal *terminal) {
    if (shown < count)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "%zu more row%s; --limit 0 shows all.",
                              count - shown, jitscope_plural(count - shown));
}

void jitscope_describe_kind(struct jitscope_grid *grid, const struct jitscope_recording *recording,
                            const struct jitscope_row *row) {
    enum jitscope_function_kind kind = jitscope_function_at(recording, row->subject)->kind;
    if (row->subject == recording->functions.count)
        jitscope_grid_skip(grid, 1);
    else if (row->total && row->inlined == row->total)
        jitscope_grid_text(grid, JITSCOPE_STYLE_SOURCE, "inlined");
    else
        jitscope_grid_text(grid, kind == JITSCOPE_FUNCTION_JIT ? JITSCOPE_STYLE_GOOD : JITSCOPE_STYLE_FAINT,
                           jitscope_kind_name(kind));
}

void jitscope_describe_place(struct jitscope_grid *grid, const struct jitscope_row *row) {
    const char *name = jitscope_text_base_name(*row->file ? row->file : row->module);
    if (row->shares_line)
        jitscope_grid_format(grid, JITSCOPE_STYLE_FAINT, "%s:%" PRIu32 ":%" PRIu32, name, row->line,
                             row->column);
    else if (*row->file && row->line)
        jitscope_grid_format(grid, JITSCOPE_STYLE_FAINT, "%s:%" PRIu32, name, row->line);
    else
        jitscope_grid_text(grid, JITSCOPE_STYLE_FAINT, name);
}

static json_t *number_json(double number) {
    return number == floor(number) && number < (double)INT64_MAX ? json_integer((json_int_t)number)
                                                                 : json_real(number);
}

void jitscope_describe_samples_json(json_t *object, const char *key,
                                    const struct jitscope_recording *recording, uint64_t weight) {
    const double parts = 1e6; /* so that all samples add up to a whole number, whatever their mean period */
    double samples = jitscope_recording_samples(recording, weight), nearest = round(samples);
    bool is_whole = nearest > 0 && fabs(samples - nearest) * parts < 1;
    jitscope_json_set(object, key, number_json(is_whole ? nearest : samples));
}

json_t *jitscope_describe_notes_json(const struct jitscope_recording *recording) {
    json_t *notes = json_array();
    for (size_t i = 0; i < recording->notes.count; i++)
        jitscope_json_append(notes, jitscope_json_text(recording->notes.items[i]));
    return notes;
}

json_t *jitscope_describe_selection_json(const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    json_t *head = json_object();
    jitscope_describe_samples_json(head, "samples", recording, selection->whole);
    jitscope_json_set_count(head, "lost_samples", recording->lost_samples);
    jitscope_json_set(head, "command", jitscope_json_text(recording->command));
    jitscope_json_set(head, "sampler", jitscope_json_text(recording->sampler));
    jitscope_json_set(head, "frequency", number_json(recording->frequency));
    jitscope_json_set(head, "duration", jitscope_json_seconds(recording->duration));
    jitscope_json_set(head, "notes", jitscope_describe_notes_json(recording));
    return head;
}

json_t *jitscope_describe_row_json(const struct jitscope_recording *recording,
                                   const struct jitscope_row *row) {
    json_t *object = json_object();
    jitscope_json_set(object, "name", jitscope_json_text(row->name));
    jitscope_json_set(object, "module", jitscope_json_text(row->module));
    jitscope_json_set(object, "file", jitscope_json_text(row->file));
    jitscope_json_set_count(object, "line", row->line);
    if (row->column)
        jitscope_json_set_count(object, "column", row->column);
    jitscope_describe_samples_json(object, "self", recording, row->self);
    jitscope_describe_samples_json(object, "total", recording, row->total);
    return object;
}

json_t *jitscope_describe_function_json(const struct jitscope_recording *recording,
                                        const struct jitscope_row *row) {
    json_t *object = jitscope_describe_row_json(recording, row);
    jitscope_json_set(object, "kind",
                      json_string(jitscope_kind_name(jitscope_function_at(recording, row->subject)->kind)));
    jitscope_describe_samples_json(object, "inlined", recording, row->inlined);
    return object;
}

json_t *jitscope_describe_compilation_json(const struct jitscope_compilation *compilation) {
    json_t *object = json_object();
    jitscope_json_set(object, "symbol", jitscope_json_text(compilation->symbol));
    jitscope_json_set(object, "tier", jitscope_json_text(compilation->tier));
    jitscope_json_set(object, "address", jitscope_json_address(compilation->address));
    jitscope_json_set_count(object, "size", compilation->size);
    jitscope_json_set_count(object, "pid", compilation->pid);
    jitscope_json_set(object, "route", json_string(jitscope_route_name(compilation->route)));
    return object;
}
