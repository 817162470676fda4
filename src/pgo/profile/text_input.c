/* A text profile is parsed twice: to check it, and then to add it. */
#include "format/pgo/proftext.h"
#include "pgo/profile/log.h"
#include "pgo/profile/readers.h"

struct text_input {
    struct jitscope_profile_input *input;
    struct jitscope_evidence evidence;
    bool admitted, warned_of_repeat;
};

static int on_name(void *context, const char *name, size_t size, bool is_vtable, uint64_t *hash_out) {
    struct text_input *text = context;
    if (!text->admitted)
        return 0;
    struct jitscope_hashed_name hashed = jitscope_name_hashed(name, size);
    *hash_out = hashed.hash;
    return jitscope_sums_note_name(&text->input->profile->store, &hashed, is_vtable);
}

static int on_traces_seen(void *context, uint64_t count) {
    struct text_input *text = context;
    if (text->admitted)
        jitscope_input_count_traces(text->input, count);
    return 0;
}

static int on_trace(void *context, const struct jitscope_proftrace *trace) {
    struct text_input *text = context;
    return text->admitted ? jitscope_input_add_trace(text->input, *trace) : 0;
}

/* No compiler or runtime lists a size twice. Unknown call targets do share a value. */
static void warn_of_repeated_size(struct text_input *text, const struct jitscope_profrecord *draft) {
    const struct jitscope_profile_sites *sites = &draft->record.kinds[JITSCOPE_PROFILE_MEMOP_SIZES];
    for (size_t site = 0; site < sites->site_count; site++) {
        const struct jitscope_profile_value *values = sites->sites[site].values;
        size_t count = JITSCOPE_MIN(sites->sites[site].value_count, JITSCOPE_PROFRAW_MAX_SITE_VALUES);
        for (size_t i = 1; i < count; i++) {
            for (size_t j = 0; j < i; j++) {
                if (values[i].value != values[j].value)
                    continue;
                jitscope_profile_warn(
                    text->input->profile,
                    "invalid profile created by the writer of %s: %.*s has the size %" PRIu64
                    " twice at one site; its counts are added",
                    text->input->label, (int)draft->name_size, draft->record.name, values[i].value);
                text->warned_of_repeat = true;
                return;
            }
        }
    }
}

static int on_record(void *context, const struct jitscope_profrecord *draft) {
    struct text_input *text = context;
    if (text->admitted && !text->warned_of_repeat)
        warn_of_repeated_size(text, draft);
    if (text->admitted)
        return jitscope_input_add_draft(text->input, draft, 0);
    jitscope_evidence_add(&text->evidence, draft->record.name, draft->name_size, draft->record.hash,
                          draft->record.bitmap_size);
    return 0;
}

int jitscope_input_add_text(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct text_input text = {.input = input};
    const struct jitscope_proftext_visitor visitor = {&text, on_name, on_traces_seen, on_trace, on_record};
    unsigned flags;
    int result = jitscope_proftext_read(file.data, file.size, &visitor, &input->error, &flags);
    if (result < 0)
        return result;
    struct jitscope_traits traits = jitscope_traits_of(JITSCOPE_SOURCE_UNVERSIONED, 0, flags, &text.evidence);
    result = jitscope_input_admit(input, &traits);
    text.admitted = true;
    return result < 0 ? result
                      : jitscope_proftext_read(file.data, file.size, &visitor, &input->error, &flags);
}
