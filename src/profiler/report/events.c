#include "profiler/report/events.h"

#include <inttypes.h>

#include "base/must.h"
#include "format/profiler/code.h"
#include "profiler/report/describe.h"

#define DETAIL_INDENT "            "

static const char *const event_names[] = {
    [JITSCOPE_EVENT_LOAD] = "load",
    [JITSCOPE_EVENT_MOVE] = "move",
    [JITSCOPE_EVENT_UNLOAD] = "unload",
    [JITSCOPE_EVENT_OBJECT_LOAD] = "load-object",
    [JITSCOPE_EVENT_OBJECT_UNLOAD] = "unload-object",
};

static bool is_about_object(const struct jitscope_recorded_event *event) {
    return event->kind == JITSCOPE_EVENT_OBJECT_LOAD || event->kind == JITSCOPE_EVENT_OBJECT_UNLOAD;
}

static bool is_selected(const struct jitscope_selection *selection,
                        const struct jitscope_recorded_event *event) {
    if (!jitscope_selection_covers_time(selection, event->time))
        return false;
    if (!selection->functions_chosen)
        return true;
    return !is_about_object(event) &&
           selection->functions_chosen[selection->recording->compilations.items[event->subject].function];
}

/* The description that is shown with this event, or NULL. */
static const struct jitscope_code *code_of(const struct jitscope_recording *recording,
                                           const struct jitscope_recorded_event *event, bool brief) {
    const struct jitscope_details *details = recording->compilations.items[event->subject].details;
    return !brief && details && event->kind == JITSCOPE_EVENT_LOAD ? &details->code : NULL;
}

static uint64_t address_of(const struct jitscope_recording *recording,
                           const struct jitscope_recorded_event *event) {
    return event->address ? event->address : recording->compilations.items[event->subject].address;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

/* ---- Text ---- */

static void print_code(const struct jitscope_terminal *terminal, const struct jitscope_code *code) {
    for (size_t i = 0; code->range_count > 1 && i < code->range_count; i++)
        jitscope_terminal_line(terminal, JITSCOPE_STYLE_FAINT,
                               DETAIL_INDENT "range 0x%" PRIx64 ", %" PRIu64 " bytes",
                               code->ranges[i].address, code->ranges[i].size);
    for (uint32_t number = 1; number <= code->inline_call_count; number++) {
        const struct jitscope_inline_call *call = &code->inline_calls[number - 1];
        jitscope_terminal_line(
            terminal, JITSCOPE_STYLE_FAINT, DETAIL_INDENT "inlines %s into %s at %s:%" PRIu32,
            or_empty(call->name),
            or_empty(call->parent ? code->inline_calls[call->parent - 1].name : code->name),
            or_empty(jitscope_code_call_file(code, number)), call->call_line);
    }
    for (const struct jitscope_line *row = code->lines; row && row < code->lines + code->line_count; row++)
        jitscope_terminal_line(
            terminal, JITSCOPE_STYLE_FAINT, DETAIL_INDENT "+0x%-5" PRIx32 " %s:%" PRIu32 "%s%s", row->offset,
            or_empty(jitscope_code_line_file(code, row)), row->line, row->inline_call ? " in " : "",
            row->inline_call ? or_empty(code->inline_calls[row->inline_call - 1].name) : "");
}

static void print_function_event(const struct jitscope_terminal *terminal,
                                 const struct jitscope_recording *recording,
                                 const struct jitscope_recorded_event *event, bool brief) {
    const struct jitscope_compilation *compilation = &recording->compilations.items[event->subject];
    const struct jitscope_function *function = &recording->functions.items[compilation->function];
    jitscope_terminal_line(terminal, JITSCOPE_STYLE_PLAIN,
                           "%10.6f  %-13s %7" PRIu32 "  0x%012" PRIx64 " %7" PRIu32 "  %s  (%s%s%s, %s)",
                           jitscope_seconds(event->time), event_names[event->kind], compilation->pid,
                           address_of(recording, event), compilation->size, function->name, compilation->tier,
                           *compilation->tier ? ", " : "", function->module,
                           jitscope_route_name(compilation->route));
    const struct jitscope_code *code = code_of(recording, event, brief);
    if (code)
        print_code(terminal, code);
}

static void print_object_event(const struct jitscope_terminal *terminal,
                               const struct jitscope_recording *recording,
                               const struct jitscope_recorded_event *event, bool brief) {
    const struct jitscope_recorded_object *object = &recording->objects.items[event->subject];
    jitscope_terminal_line(terminal, JITSCOPE_STYLE_SOURCE,
                           "%10.6f  %-13s %7" PRIu32 "  %14s %7" PRIu64 "  %s  (%s)",
                           jitscope_seconds(event->time), event_names[event->kind], object->pid, "",
                           object->size, object->name, jitscope_route_name(object->route));
    for (size_t i = 0; !brief && i < object->section_count; i++) {
        const struct jitscope_recorded_section *section = &object->sections[i];
        jitscope_terminal_line(
            terminal, JITSCOPE_STYLE_FAINT, DETAIL_INDENT "%-21s  0x%012" PRIx64 " %7" PRIu64 "  %s%s",
            "section", section->address, section->size, section->name, section->executable ? "  (code)" : "");
    }
}

void jitscope_events_write_text(const struct jitscope_selection *selection, bool brief, FILE *stream) {
    const struct jitscope_recording *recording = selection->recording;
    struct jitscope_terminal terminal = jitscope_terminal_of(stream);
    bool any = false;
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct jitscope_recorded_event *event = &recording->events.items[i];
        if (!is_selected(selection, event))
            continue;
        if (!any)
            jitscope_terminal_line(&terminal, JITSCOPE_STYLE_HEADING, "%10s  %-13s %7s  %-14s %7s  %s",
                                   "Seconds", "Event", "PID", "Address", "Bytes", "Name");
        any = true;
        (is_about_object(event) ? print_object_event : print_function_event)(&terminal, recording, event,
                                                                             brief);
    }
    if (!any)
        jitscope_terminal_say(&terminal, JITSCOPE_STYLE_PLAIN, "There are no code events to show.");
    jitscope_describe_notes(recording, &terminal);
}

/* ---- JSON ---- */

static void add_code_json(json_t *object, const struct jitscope_code *code) {
    json_t *ranges = json_array(), *lines = json_array(), *calls = json_array();
    for (size_t i = 0; i < code->range_count; i++)
        jitscope_json_append(ranges,
                             json_pack("{s:o,s:I}", "address", jitscope_json_address(code->ranges[i].address),
                                       "size", (json_int_t)code->ranges[i].size));
    for (size_t i = 0; i < code->line_count; i++) {
        json_t *line = json_object();
        jitscope_json_set_count(line, "offset", code->lines[i].offset);
        jitscope_json_set(line, "file",
                          jitscope_json_text(or_empty(jitscope_code_line_file(code, &code->lines[i]))));
        jitscope_json_set_count(line, "line", code->lines[i].line);
        jitscope_json_set_count(line, "column", code->lines[i].column);
        jitscope_json_set_count(line, "inline_call", code->lines[i].inline_call);
        jitscope_json_append(lines, line);
    }
    for (uint32_t i = 0; i < code->inline_call_count; i++) {
        json_t *call = json_object();
        jitscope_json_set(call, "name", jitscope_json_text(or_empty(code->inline_calls[i].name)));
        jitscope_json_set_count(call, "parent", code->inline_calls[i].parent);
        jitscope_json_set(call, "call_file",
                          jitscope_json_text(or_empty(jitscope_code_call_file(code, i + 1))));
        jitscope_json_set_count(call, "call_line", code->inline_calls[i].call_line);
        jitscope_json_append(calls, call);
    }
    jitscope_json_set(object, "ranges", ranges);
    jitscope_json_set(object, "lines", lines);
    jitscope_json_set(object, "inline_calls", calls);
}

static json_t *function_json(const struct jitscope_recording *recording,
                             const struct jitscope_recorded_event *event, bool brief) {
    const struct jitscope_compilation *compilation = &recording->compilations.items[event->subject];
    const struct jitscope_function *function = &recording->functions.items[compilation->function];
    json_t *object = jitscope_describe_compilation_json(compilation);
    jitscope_json_set(object, "address", jitscope_json_address(address_of(recording, event)));
    jitscope_json_set(object, "name", jitscope_json_text(function->name));
    jitscope_json_set(object, "module", jitscope_json_text(function->module));
    jitscope_json_set(object, "file", jitscope_json_text(function->file));
    jitscope_json_set_count(object, "line", function->line);
    const struct jitscope_code *code = code_of(recording, event, brief);
    if (code)
        add_code_json(object, code);
    return object;
}

static json_t *object_json(const struct jitscope_recording *recording,
                           const struct jitscope_recorded_event *event, bool brief) {
    const struct jitscope_recorded_object *image = &recording->objects.items[event->subject];
    json_t *object = json_object();
    jitscope_json_set(object, "name", jitscope_json_text(image->name));
    jitscope_json_set_count(object, "size", image->size);
    jitscope_json_set_count(object, "pid", image->pid);
    jitscope_json_set(object, "route", json_string(jitscope_route_name(image->route)));
    if (brief)
        return object;
    json_t *sections = json_array();
    for (size_t i = 0; i < image->section_count; i++) {
        json_t *section = json_object();
        jitscope_json_set(section, "name", jitscope_json_text(image->sections[i].name));
        jitscope_json_set(section, "address", jitscope_json_address(image->sections[i].address));
        jitscope_json_set_count(section, "size", image->sections[i].size);
        jitscope_json_set_count(section, "file_offset", image->sections[i].file_offset);
        jitscope_json_set(section, "executable", json_boolean(image->sections[i].executable));
        jitscope_json_append(sections, section);
    }
    jitscope_json_set(object, "sections", sections);
    return object;
}

void jitscope_events_write_json(const struct jitscope_selection *selection, bool brief, FILE *stream) {
    const struct jitscope_recording *recording = selection->recording;
    struct jitscope_json_list list = jitscope_json_list_begin(
        stream, json_pack("{s:o}", "notes", jitscope_describe_notes_json(recording)), "events");
    for (size_t i = 0; i < recording->events.count; i++) {
        const struct jitscope_recorded_event *event = &recording->events.items[i];
        if (!is_selected(selection, event))
            continue;
        json_t *object = (is_about_object(event) ? object_json : function_json)(recording, event, brief);
        jitscope_json_set(object, "event", json_string(event_names[event->kind]));
        jitscope_json_set(object, "time", jitscope_json_seconds(event->time));
        jitscope_json_set_count(object, "id", event->subject);
        jitscope_json_list_add(&list, object);
    }
    jitscope_json_list_end(&list);
}
