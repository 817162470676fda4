#include "profiler/report/redaction.h"

#include <inttypes.h>

#include "base/text.h"
#include "profiler/store/texts.h"
#include "profiler/vm/script_name.h"
#include "profiler/vm/vm.h"

#define PATTERN_SYMBOL "RegExp"
#define AMBIGUOUS_PREFIX "[ambiguous: "
#define CANDIDATE_SEPARATOR " | "

struct redactor {
    struct jitscope_recording *recording;
    struct jitscope_table scripts; /* the name to show, by the real one */
    bool has_torn_pattern;
};

/* Takes the result of a function of profiler/vm/script_name.h. */
static const char *replace(struct jitscope_recording *recording, const char *text, char *replacement) {
    return replacement ? jitscope_recording_take_text(recording, replacement) : text;
}

/* ---- Scripts ---- */

static const char *script_to_show(struct redactor *redactor, const char *script) {
    if (!script || !*script)
        return script;
    const char *shown = jitscope_table_get_pointer(&redactor->scripts, (uintptr_t)script);
    if (!shown) {
        shown = replace(redactor->recording, script, jitscope_script_name_redact(script));
        jitscope_must_succeed(jitscope_table_put(&redactor->scripts, (uintptr_t)script, (uintptr_t)shown));
    }
    return shown;
}

static void redact_details(struct redactor *redactor, const struct jitscope_compilation *compilation) {
    const struct jitscope_function *function = &redactor->recording->functions.items[compilation->function];
    struct jitscope_code *code = (struct jitscope_code *)&compilation->details->code;
    code->name = function->name;
    code->module = function->module;
    code->file = code->file ? function->file : NULL;
    for (size_t i = 0; i < code->line_count; i++) {
        struct jitscope_line *row = (struct jitscope_line *)&code->lines[i];
        row->file = script_to_show(redactor, row->file);
    }
    for (size_t i = 0; i < code->inline_call_count; i++) {
        struct jitscope_inline_call *call = (struct jitscope_inline_call *)&code->inline_calls[i];
        call->file = script_to_show(redactor, call->file);
        call->call_file = script_to_show(redactor, call->call_file);
        if (call->name)
            call->name = replace(redactor->recording, call->name, jitscope_script_name_trim_url(call->name));
    }
    for (size_t i = 0; i < code->range_count && jitscope_redaction_withholds_code(compilation); i++)
        ((struct jitscope_range *)code->ranges)[i].bytes = NULL;
}

/* ---- Functions ---- */

bool jitscope_redaction_withholds_code(const struct jitscope_compilation *compilation) {
    return compilation->route != JITSCOPE_ROUTE_BINARY && strcmp(compilation->symbol, PATTERN_SYMBOL) == 0;
}

static void rename_patterns(struct redactor *redactor, const struct jitscope_function *originals,
                            unsigned *pattern_count) {
    struct jitscope_recording *recording = redactor->recording;
    for (size_t i = 0; i < recording->compilations.count; i++) {
        struct jitscope_compilation *compilation = &recording->compilations.items[i];
        struct jitscope_function *function = &recording->functions.items[compilation->function];
        struct jitscope_vm_symbol parsed = jitscope_vm_symbol_parse(compilation->symbol, function->module);
        jitscope_vm_symbol_free(&parsed);
        if (compilation->route == JITSCOPE_ROUTE_BINARY || !parsed.is_pattern)
            continue;
        redactor->has_torn_pattern |= parsed.is_torn;
        compilation->symbol = jitscope_recording_text(recording, PATTERN_SYMBOL);
        if (function->name == originals[compilation->function].name)
            function->name = jitscope_recording_take_text(
                recording, jitscope_must_format(PATTERN_SYMBOL " #%u", ++*pattern_count));
    }
}

static void detach_script(struct redactor *redactor, const struct jitscope_compilation *compilation) {
    struct jitscope_recording *recording = redactor->recording;
    struct jitscope_function *function = &recording->functions.items[compilation->function];
    if (function->kind != JITSCOPE_FUNCTION_JIT)
        return;
    char *name = jitscope_vm_symbol_detach_script(compilation->symbol, function->name, function->file);
    if (!name)
        return;
    function->name = jitscope_recording_take_text(recording, name);
    /* What was taken for the script is the tail of its name, unless it is a file that is known. */
    if (!jitscope_table_get(&redactor->scripts, (uintptr_t)function->file))
        jitscope_must_succeed(
            jitscope_table_put(&redactor->scripts, (uintptr_t)function->file,
                               (uintptr_t)jitscope_recording_text(recording, JITSCOPE_HIDDEN_SCRIPT)));
}

/* Such a line describes no code, so it has neither samples nor a report by another route. */
static void rename_pieces_of_patterns(struct jitscope_recording *recording,
                                      const struct jitscope_function *originals) {
    bool *is_real = jitscope_must_allocate(recording->functions.count, sizeof *is_real);
    for (size_t i = 0; i < recording->compilations.count; i++) {
        const struct jitscope_compilation *compilation = &recording->compilations.items[i];
        is_real[compilation->function] |=
            compilation->route != JITSCOPE_ROUTE_PERF_MAP || compilation->details || *compilation->tier;
    }
    for (size_t i = 0; i < recording->compilations.count; i++) {
        uint32_t index = recording->compilations.items[i].function;
        if (!is_real[index] && recording->functions.items[index].name == originals[index].name)
            recording->functions.items[index].name = jitscope_recording_text(recording, "[not sampled]");
    }
    free(is_real);
}

static void redact_function(struct redactor *redactor, struct jitscope_function *function) {
    struct jitscope_recording *recording = redactor->recording;
    function->name = replace(recording, function->name, jitscope_script_name_trim_url(function->name));
    function->module = replace(recording, function->module, jitscope_script_name_trim_url(function->module));
    function->file = script_to_show(redactor, function->file);
}

/* ---- Ambiguous names ---- */

static char *with_place(const struct jitscope_function *function) {
    return jitscope_must_format("%s@%s:%" PRIu32, function->name, jitscope_text_base_name(function->file),
                                function->line);
}

/* Maps both ways in which an ambiguous name may spell a function to what is now shown for it. */
static void list_spellings(struct jitscope_recording *recording, const struct jitscope_function *originals,
                           struct jitscope_table *spellings) {
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        if (function->kind != JITSCOPE_FUNCTION_JIT)
            continue;
        jitscope_must_succeed(
            jitscope_table_put(spellings, (uintptr_t)originals[i].name, (uintptr_t)function->name));
        jitscope_must_succeed(jitscope_table_put(
            spellings, (uintptr_t)jitscope_recording_take_text(recording, with_place(&originals[i])),
            (uintptr_t)jitscope_recording_take_text(recording, with_place(function))));
    }
}

/* Only the names of known functions are shown, since a pattern may hold the separator. */
static const char *respell(struct jitscope_recording *recording, const struct jitscope_table *spellings,
                           const char *name) {
    struct jitscope_buffer shown = {0};
    const char *end = name + strlen(name) - strlen("]"), *separator = AMBIGUOUS_PREFIX;
    for (const char *at = name + strlen(AMBIGUOUS_PREFIX); at < end; separator = CANDIDATE_SEPARATOR) {
        const char *next = strstr(at, CANDIDATE_SEPARATOR), *stop = next ? next : end;
        const char *known = jitscope_table_get_pointer(
            spellings, (uintptr_t)jitscope_recording_text_part(recording, at, (size_t)(stop - at)));
        jitscope_buffer_printf(&shown, "%s%s", separator, known ? known : "...");
        at = next ? next + strlen(CANDIDATE_SEPARATOR) : end;
    }
    jitscope_buffer_printf(&shown, "]");
    return jitscope_recording_take_text(recording, jitscope_must_have(shown.failed ? NULL : shown.data));
}

static void rename_ambiguous(struct jitscope_recording *recording,
                             const struct jitscope_function *originals) {
    struct jitscope_table spellings = {0};
    for (size_t i = 0; i < recording->functions.count; i++) {
        struct jitscope_function *function = &recording->functions.items[i];
        if (function->kind != JITSCOPE_FUNCTION_AMBIGUOUS || strcmp(function->module, "[jit]") != 0 ||
            !jitscope_text_starts_with(function->name, AMBIGUOUS_PREFIX))
            continue;
        if (!spellings.count)
            list_spellings(recording, originals, &spellings);
        function->name = respell(recording, &spellings, function->name);
    }
    jitscope_table_free(&spellings);
}

/* ---- The whole ---- */

static void redact_functions(struct redactor *redactor, unsigned *pattern_count) {
    struct jitscope_recording *recording = redactor->recording;
    struct jitscope_function *originals =
        jitscope_must_allocate(recording->functions.count, sizeof *originals);
    for (size_t i = 0; i < recording->functions.count; i++)
        originals[i] = recording->functions.items[i];
    rename_patterns(redactor, originals, pattern_count);
    if (redactor->has_torn_pattern)
        rename_pieces_of_patterns(recording, originals);
    for (size_t i = 0; i < recording->compilations.count; i++)
        detach_script(redactor, &recording->compilations.items[i]);
    for (size_t i = 0; i < recording->functions.count; i++)
        if (recording->functions.items[i].kind == JITSCOPE_FUNCTION_JIT)
            redact_function(redactor, &recording->functions.items[i]);
    rename_ambiguous(recording, originals);
    free(originals);
}

void jitscope_redaction_apply(struct jitscope_recording *recording, unsigned *pattern_count) {
    struct redactor redactor = {.recording = recording};
    for (size_t i = 0; i < recording->source_files.count; i++) {
        const struct jitscope_source_file *source = &recording->source_files.items[i];
        if (strpbrk(source->file, "?#") &&
            !jitscope_text_ends_with(source->path, strpbrk(source->file, "?#")))
            continue; /* a query, which is no part of the file's name */
        uintptr_t real_file = (uintptr_t)source->file;
        jitscope_must_succeed(jitscope_table_put(&redactor.scripts, real_file, real_file));
    }
    redact_functions(&redactor, pattern_count);
    for (size_t i = 0; i < recording->compilations.count; i++) {
        const struct jitscope_compilation *compilation = &recording->compilations.items[i];
        if (compilation->details && compilation->route != JITSCOPE_ROUTE_BINARY)
            redact_details(&redactor, compilation);
    }
    for (size_t i = 0; i < recording->frames.count; i++) {
        struct jitscope_frame *frame = &recording->frames.items[i];
        if (recording->functions.items[frame->function].kind == JITSCOPE_FUNCTION_JIT)
            frame->file = script_to_show(&redactor, frame->file);
    }
    jitscope_table_free(&redactor.scripts);
    jitscope_redaction_hide_arguments(recording);
}
