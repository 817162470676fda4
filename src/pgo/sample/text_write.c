#include <errno.h>

#include "base/must.h"
#include "pgo/sample/walk.h"
#include "pgo/sample/write.h"

struct text_writer {
    const struct jitscope_sample_profile *profile;
    struct jitscope_buffer *output;
};

bool jitscope_sample_name_fits_text(const char *name) {
    const char *end = name;
    while ((unsigned char)*end >= ' ')
        end++;
    return !*end && end > name && !strchr(" #", *name) && end[-1] != ' ';
}

static void indent(struct text_writer *writer, size_t depth) {
    jitscope_buffer_u8(writer->output, '\n');
    jitscope_buffer_spaces(writer->output, depth);
}

static void begin_line(struct text_writer *writer, size_t depth, struct jitscope_sample_place place) {
    indent(writer, depth);
    jitscope_sample_spell_place(writer->output, place);
    jitscope_buffer_text(writer->output, ": ");
}

static void put_pair(struct text_writer *writer, uint32_t name, uint64_t samples) {
    const struct jitscope_string *text = jitscope_sample_name(writer->profile->names, name);
    jitscope_buffer_bytes(writer->output, text->text, text->size);
    jitscope_buffer_text(writer->output, ":");
    jitscope_buffer_decimal(writer->output, samples);
}

static void put_vtable(struct text_writer *writer, size_t depth, const struct jitscope_sample_count *count,
                       bool is_first) {
    if (is_first) {
        begin_line(writer, depth, count->place);
        jitscope_buffer_text(writer->output, "vtables ");
    }
    put_pair(writer, count->name, count->samples);
    jitscope_buffer_text(writer->output, " ");
}

static void put_metadata(struct text_writer *writer, size_t depth, const char *label, uint64_t value) {
    indent(writer, depth);
    jitscope_buffer_text(writer->output, label);
    jitscope_buffer_decimal(writer->output, value);
}

static void put_body(struct text_writer *writer, const struct jitscope_sample_function *function,
                     size_t depth) {
    struct jitscope_sample_walk walk = {.function = function};
    for (struct jitscope_sample_step step; jitscope_sample_walk_next(&walk, &step);) {
        if (step.inlinee) {
            begin_line(writer, depth, step.inlinee->place);
            put_pair(writer, step.inlinee->name, step.inlinee->total);
            put_body(writer, step.inlinee, depth + 1);
        } else if (step.counts->kind == JITSCOPE_SAMPLE_LINE) {
            begin_line(writer, depth, step.counts->place);
            jitscope_buffer_decimal(writer->output, step.counts->samples);
            for (size_t i = 1; i < step.count_count; i++) {
                jitscope_buffer_text(writer->output, " ");
                put_pair(writer, step.counts[i].name, step.counts[i].samples);
            }
        } else {
            for (size_t i = 0; i < step.count_count; i++)
                put_vtable(writer, depth, &step.counts[i], i == 0);
        }
    }
    if (writer->profile->traits.has_probes)
        put_metadata(writer, depth, "!CFGChecksum: ", function->checksum);
    if (function->attributes)
        put_metadata(writer, depth, "!Attributes: ", function->attributes);
}

static void put_outermost(struct text_writer *writer, const struct jitscope_sample_function *function,
                          bool mark_flat) {
    const struct jitscope_sample_profile *profile = writer->profile;
    jitscope_buffer_text(writer->output, profile->traits.has_contexts ? "[" : "");
    jitscope_sample_spell_context(writer->output, profile->names, function);
    jitscope_buffer_text(writer->output, profile->traits.has_contexts ? "]:" : ":");
    jitscope_buffer_decimal(writer->output, function->total);
    jitscope_buffer_text(writer->output, ":");
    jitscope_buffer_decimal(writer->output, function->head);
    put_body(writer, function, 1);
    jitscope_buffer_text(writer->output, mark_flat && !function->inlinee_count ? "\n !Flat\n" : "\n");
}

static const char *find_misfit(const struct jitscope_sample_profile *profile) {
    const struct jitscope_strings *names = &profile->names->texts;
    uint32_t *is_used = jitscope_sample_names_in_use(profile, true);
    const char *misfit = NULL;
    for (uint32_t name = 1; !misfit && name <= names->list.count; name++)
        if (is_used[name] && !jitscope_sample_name_fits_text(jitscope_strings_text(names, name)))
            misfit = jitscope_strings_text(names, name);
    free(is_used);
    return misfit;
}

int jitscope_sample_write_text(const struct jitscope_sample_arrangement *arrangement, bool mark_flat,
                               struct jitscope_error *error, struct jitscope_buffer *output) {
    const struct jitscope_sample_profile *profile = arrangement->profile;
    const char *misfit = find_misfit(profile);
    if (misfit)
        return jitscope_error_set(
            error, -EINVAL, "the text format cannot hold the name `%s`; write a binary profile", misfit);
    struct text_writer writer = {profile, output};
    for (size_t i = 0; i < profile->root.inlinee_count; i++)
        put_outermost(&writer, &profile->root.inlinees[i], mark_flat);
    jitscope_must_succeed(output->failed ? -ENOMEM : 0);
    return 0;
}
