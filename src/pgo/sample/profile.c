#include "pgo/sample/profile.h"

#include "base/must.h"
#include "format/pgo/profrecord.h"

void jitscope_sample_names_free(struct jitscope_sample_names *names) {
    jitscope_strings_free(&names->texts);
    jitscope_strings_free(&names->callers);
}

void jitscope_sample_function_free(struct jitscope_sample_function *function) {
    for (size_t i = 0; i < function->inlinee_count; i++)
        jitscope_sample_function_free(&function->inlinees[i]);
    free(function->inlinees);
    free(function->counts);
    *function = (struct jitscope_sample_function){0};
}

void jitscope_sample_profile_free(struct jitscope_sample_profile *profile) {
    jitscope_sample_function_free(&profile->root);
    jitscope_strings_free(&profile->symbols);
}

uint32_t jitscope_sample_name_add(struct jitscope_sample_names *names, const char *text, size_t size) {
    return jitscope_must_have_number(jitscope_strings_add(&names->texts, text, size));
}

uint32_t jitscope_sample_name_add_hash(struct jitscope_sample_names *names, uint64_t hash) {
    char digits[sizeof "18446744073709551615"];
    struct jitscope_buffer text = {(uint8_t *)digits, .capacity = sizeof digits}; /* never has to grow */
    jitscope_buffer_decimal(&text, hash);
    return jitscope_sample_name_add(names, digits, text.size);
}

static void mark_names(const struct jitscope_sample_function *function, bool with_vtables, uint32_t *marks) {
    marks[function->name] = 1;
    for (size_t i = 0; i < function->count_count; i++)
        if (with_vtables || function->counts[i].kind != JITSCOPE_SAMPLE_VTABLE)
            marks[function->counts[i].name] = 1;
    for (size_t i = 0; i < function->inlinee_count; i++)
        mark_names(&function->inlinees[i], with_vtables, marks);
}

uint32_t *jitscope_sample_names_in_use(const struct jitscope_sample_profile *profile, bool with_vtables) {
    uint32_t *marks = jitscope_must_allocate(profile->names->texts.list.count + 1, sizeof *marks);
    for (size_t i = 0; i < profile->root.inlinee_count; i++) {
        struct jitscope_sample_callers callers =
            jitscope_sample_callers_of(profile->names, &profile->root.inlinees[i]);
        for (size_t frame = 0; frame < callers.count; frame++)
            marks[callers.frames[frame].name] = 1;
    }
    mark_names(&profile->root, with_vtables, marks);
    return marks;
}

uint32_t jitscope_sample_callers_add(struct jitscope_sample_names *names,
                                     struct jitscope_sample_callers callers) {
    size_t size = callers.count * sizeof *callers.frames;
    return size ? jitscope_must_have_number(jitscope_strings_add(&names->callers, callers.frames, size)) : 0;
}

struct jitscope_sample_callers jitscope_sample_callers_of(const struct jitscope_sample_names *names,
                                                          const struct jitscope_sample_function *outermost) {
    if (!outermost->callers)
        return (struct jitscope_sample_callers){0};
    const struct jitscope_string *bytes = &names->callers.list.items[outermost->callers - 1];
    return (struct jitscope_sample_callers){(const void *)bytes->text,
                                            bytes->size / sizeof(struct jitscope_sample_frame)};
}

void jitscope_sample_spell_place(struct jitscope_buffer *text, struct jitscope_sample_place place) {
    jitscope_buffer_decimal(text, place.line);
    if (place.discriminator) {
        jitscope_buffer_u8(text, '.');
        jitscope_buffer_decimal(text, place.discriminator);
    }
}

void jitscope_sample_spell_context(struct jitscope_buffer *text, const struct jitscope_sample_names *names,
                                   const struct jitscope_sample_function *outermost) {
    struct jitscope_sample_callers callers = jitscope_sample_callers_of(names, outermost);
    for (size_t i = 0; i < callers.count; i++) {
        const struct jitscope_string *caller = jitscope_sample_name(names, callers.frames[i].name);
        jitscope_buffer_bytes(text, caller->text, caller->size);
        jitscope_buffer_u8(text, ':');
        jitscope_sample_spell_place(text, callers.frames[i].place);
        jitscope_buffer_text(text, " @ ");
    }
    const struct jitscope_string *name = jitscope_sample_name(names, outermost->name);
    jitscope_buffer_bytes(text, name->text, name->size);
}

const char *jitscope_sample_context_text(struct jitscope_buffer *text,
                                         const struct jitscope_sample_names *names,
                                         const struct jitscope_sample_function *outermost) {
    jitscope_buffer_clear(text);
    jitscope_sample_spell_context(text, names, outermost);
    jitscope_buffer_u8(text, 0);
    return jitscope_must_have(text->failed ? NULL : text->data);
}

static int by_place_and_name(const void *left, const void *right) {
    return jitscope_sample_function_compare(left, right);
}

struct jitscope_sample_function *
jitscope_sample_function_find(const struct jitscope_sample_function *function,
                              const struct jitscope_sample_function *key) {
    return function->inlinee_count
               ? bsearch(key, function->inlinees, function->inlinee_count, sizeof *key, by_place_and_name)
               : NULL;
}

struct jitscope_sample_function
jitscope_sample_function_copy(const struct jitscope_sample_function *function) {
    struct jitscope_sample_function copy = *function;
    copy.counts = jitscope_must_copy(function->counts, function->count_count, sizeof *copy.counts);
    copy.inlinees = jitscope_must_copy(function->inlinees, function->inlinee_count, sizeof *copy.inlinees);
    for (size_t i = 0; i < copy.inlinee_count; i++)
        copy.inlinees[i] = jitscope_sample_function_copy(&function->inlinees[i]);
    return copy;
}

size_t jitscope_sample_function_lines(const struct jitscope_sample_function *function) {
    size_t lines = 0;
    for (size_t i = 0; i < function->count_count; i++)
        lines += function->counts[i].kind == JITSCOPE_SAMPLE_LINE;
    return lines;
}

uint64_t jitscope_sample_function_entries(const struct jitscope_sample_function *function) {
    const struct jitscope_sample_count *line = NULL;
    for (size_t i = 0; !line && i < function->count_count; i++)
        line = function->counts[i].kind == JITSCOPE_SAMPLE_LINE ? &function->counts[i] : NULL;
    const struct jitscope_sample_function *calls = function->inlinees;
    uint64_t entries = 0;
    if (line && (!function->inlinee_count || jitscope_sample_place_compare(line->place, calls->place) < 0))
        entries = line->samples;
    else /* An indirect call may have become several inlined ones. */
        for (size_t i = 0;
             i < function->inlinee_count && !jitscope_sample_place_compare(calls[i].place, calls->place); i++)
            entries = jitscope_saturating_add(entries, jitscope_sample_function_entries(&calls[i]));
    return entries ? entries : function->total > 0;
}
