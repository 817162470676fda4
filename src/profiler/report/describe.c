#include "profiler/report/describe.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"

enum { SHOWN_COMMAND_WIDTH = 200 };

const char *jitscope_kind_name(enum jitscope_function_kind kind) {
    static const char *const names[] = {
        [JITSCOPE_FUNCTION_NATIVE] = "native",       [JITSCOPE_FUNCTION_JIT] = "jit",
        [JITSCOPE_FUNCTION_UNNAMED] = "unnamed",     [JITSCOPE_FUNCTION_AMBIGUOUS] = "ambiguous",
        [JITSCOPE_FUNCTION_KERNEL] = "kernel",       [JITSCOPE_FUNCTION_OFF_CPU] = "off-cpu",
        [JITSCOPE_FUNCTION_UNSAMPLED] = "unsampled", [JITSCOPE_FUNCTION_RUNTIME] = "runtime",
    };
    return names[kind];
}

const char *jitscope_state_name(enum jitscope_sample_state state) {
    static const char *const names[] = {
        [JITSCOPE_STATE_USER] = "user",
        [JITSCOPE_STATE_KERNEL] = "kernel",
        [JITSCOPE_STATE_RUNNABLE] = "runnable",
        [JITSCOPE_STATE_WAITING] = "waiting",
    };
    return names[state];
}

double jitscope_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / JITSCOPE_SECOND;
}

const char *jitscope_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

char *jitscope_describe_cpu_split(const struct jitscope_recording *recording) {
    struct jitscope_usage time = jitscope_recording_cpu_time(recording);
    return jitscope_recording_knows_system_time(recording)
               ? jitscope_must_format("%.2f s user, %.2f s system",
                                      jitscope_recording_seconds(recording, time.user),
                                      jitscope_recording_seconds(recording, time.system))
               : NULL;
}

char *jitscope_describe_idle(const struct jitscope_selection *selection) {
    if (!selection->idle_weight)
        return NULL;
    return jitscope_must_format("Left out: %.2f s in which %" PRIu32
                                " thread%s had nothing to do; --idle shows it.",
                                jitscope_recording_seconds(selection->recording, selection->idle_weight),
                                selection->idle_thread_count, jitscope_plural(selection->idle_thread_count));
}

void jitscope_describe_wall_time(const struct jitscope_selection *selection, const char *prefix,
                                 const struct jitscope_terminal *terminal) {
    const struct jitscope_recording *recording = selection->recording;
    const uint64_t *weights = selection->state_weights;
    if (!recording->is_wall)
        return;
    jitscope_terminal_say(
        terminal, JITSCOPE_STYLE_PLAIN,
        "%sThreads spent %.2f s running, %.2f s in the kernel, %.2f s runnable and %.2f s waiting.", prefix,
        jitscope_recording_seconds(recording, weights[JITSCOPE_STATE_USER]),
        jitscope_recording_seconds(recording, weights[JITSCOPE_STATE_KERNEL]),
        jitscope_recording_seconds(recording, weights[JITSCOPE_STATE_RUNNABLE]),
        jitscope_recording_seconds(recording, weights[JITSCOPE_STATE_WAITING]));
    char *idle = jitscope_describe_idle(selection);
    if (idle)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_PLAIN, "%s%s", prefix, idle);
    free(idle);
}

static double cpu_seconds(const struct jitscope_recording *recording) {
    struct jitscope_usage time = jitscope_recording_cpu_time(recording);
    return jitscope_recording_seconds(recording, time.user + time.system);
}

static void print_heading(const struct jitscope_recording *recording, uint64_t weight,
                          const struct jitscope_terminal *terminal) {
    struct jitscope_buffer measure = {0};
    char *split = jitscope_describe_cpu_split(recording);
    if (recording->is_wall)
        jitscope_buffer_printf(&measure, ", %.2f s of wall time",
                               jitscope_recording_seconds(recording, weight));
    if (jitscope_recording_is_timed(recording))
        jitscope_buffer_printf(&measure, ", %.2f s of CPU time", cpu_seconds(recording));
    else
        jitscope_buffer_printf(&measure, " of %s", recording->sampler);
    if (split)
        jitscope_buffer_printf(&measure, " (%s)", split);
    size_t shown = jitscope_terminal_fit(recording->command, SHOWN_COMMAND_WIDTH);
    uint64_t samples = jitscope_recording_whole_samples(recording, weight);
    jitscope_terminal_say(terminal, JITSCOPE_STYLE_HEADING,
                          "%.*s%s: %" PRIu64 " sample%s%s in %.2f s elapsed", (int)shown, recording->command,
                          recording->command[shown] ? JITSCOPE_ELLIPSIS : "", samples,
                          jitscope_plural(samples), (const char *)jitscope_must_have(measure.data),
                          jitscope_seconds(recording->duration));
    jitscope_buffer_free(&measure);
    free(split);
}

static void add_words(struct jitscope_buffer *text, const char *option, const char *const *words,
                      size_t count) {
    for (size_t i = 0; i < count; i++)
        jitscope_buffer_printf(text, " --%s %s", option, words[i]);
}

char *jitscope_describe_filter(const struct jitscope_selection *selection) {
    const struct jitscope_filter *filter = selection->filter;
    if (!filter)
        return NULL;
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, "This is only a part of the recording, chosen with");
    add_words(&text, "name", filter->names.items, filter->names.count);
    add_words(&text, "file", filter->paths.items, filter->paths.count);
    add_words(&text, "package", filter->packages.items, filter->packages.count);
    /* A thread's name may be run-time data, so it is not repeated. */
    jitscope_buffer_printf(&text, "%s", filter->threads.count ? " --thread" : "");
    if (filter->from)
        jitscope_buffer_printf(&text, " --from %g", jitscope_seconds(filter->from));
    if (filter->to)
        jitscope_buffer_printf(&text, " --to %g", jitscope_seconds(filter->to));
    jitscope_buffer_printf(&text, ".");
    return jitscope_must_have(text.failed ? NULL : text.data);
}

const char *jitscope_describe_view(const struct jitscope_selection *selection) {
    if (!selection->program)
        return NULL;
    return selection->folding.dependencies || selection->folding.places.count
               ? "Time in the runtime and in folded code counts for its caller."
               : "Time in the runtime counts for its caller; --view machine shows it apart.";
}

void jitscope_describe_selection(const struct jitscope_selection *selection,
                                 const struct jitscope_terminal *terminal) {
    const struct jitscope_recording *recording = selection->recording;
    uint64_t whole = jitscope_recording_whole_samples(recording, selection->whole);
    uint64_t named = jitscope_recording_whole_samples(recording, selection->weight);
    bool is_part = selection->whole + selection->idle_weight != recording->total_weight;
    print_heading(recording, is_part ? recording->total_weight : selection->whole, terminal);
    if (is_part)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_PLAIN,
                              "Shares are of the %" PRIu64 " sample%s in the chosen threads and time.", whole,
                              jitscope_plural(whole));
    jitscope_describe_wall_time(selection, "", terminal);
    if (selection->program)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_FAINT, "%s", jitscope_describe_view(selection));
    if (selection->functions_chosen)
        jitscope_terminal_say(terminal, JITSCOPE_STYLE_PLAIN,
                              "A chosen function is on the stack in %" PRIu64 " sample%s.", named,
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
        jitscope_grid_numbered(grid, JITSCOPE_STYLE_FAINT, name, row->line);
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

json_t *jitscope_describe_seconds_json(const struct jitscope_recording *recording, uint64_t weight) {
    return json_real(jitscope_recording_seconds(recording, weight));
}

json_t *jitscope_describe_states_json(const struct jitscope_recording *recording,
                                      const uint64_t weights[JITSCOPE_STATE_COUNT]) {
    json_t *states = json_object();
    for (unsigned state = 0; state < JITSCOPE_STATE_COUNT; state++)
        jitscope_json_set(states, jitscope_state_name(state),
                          jitscope_describe_seconds_json(recording, weights[state]));
    return states;
}

static void add_times(json_t *head, const struct jitscope_selection *selection) {
    const struct jitscope_recording *recording = selection->recording;
    struct jitscope_usage time = jitscope_recording_cpu_time(recording);
    bool is_split = jitscope_recording_knows_system_time(recording);
    jitscope_json_set(head, "time", json_string(recording->is_wall ? "wall" : "cpu"));
    jitscope_json_set(head, "cpu_time", json_real(cpu_seconds(recording)));
    jitscope_json_set(head, "user_time",
                      is_split ? jitscope_describe_seconds_json(recording, time.user) : json_null());
    jitscope_json_set(head, "system_time",
                      is_split ? jitscope_describe_seconds_json(recording, time.system) : json_null());
    jitscope_json_set(head, "states", jitscope_describe_states_json(recording, selection->state_weights));
    if (!recording->is_wall)
        return;
    jitscope_json_set_count(head, "idle_threads", selection->idle_thread_count);
    jitscope_json_set(head, "idle_time", jitscope_describe_seconds_json(recording, selection->idle_weight));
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
    jitscope_json_set(head, "view", json_string(selection->program ? "program" : "machine"));
    if (jitscope_recording_is_timed(recording))
        add_times(head, selection);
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
