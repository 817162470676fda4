#include "profile/input.h"

struct indexed_input {
    struct jitscope_profile_input *input;
    struct jitscope_profdata file;
    struct jitscope_evidence evidence;
    struct jitscope_name_list vtable_names;
    struct jitscope_profrecord draft;
    bool has_uniformity;
};

typedef int visit_record(struct indexed_input *indexed, const struct jitscope_profdata_item *item,
                         const struct jitscope_profdata_record *record);

static int walk(struct indexed_input *indexed, visit_record *visit) {
    struct jitscope_error *error = &indexed->input->error;
    struct jitscope_profdata_cursor cursor = jitscope_profdata_all(&indexed->file);
    int result = 0;
    while (result == 0 && cursor.left) {
        struct jitscope_profdata_item item;
        result = jitscope_profdata_read_item(&cursor, error, &item);
        while (result == 0 && jitscope_reader_left(&item.records)) {
            struct jitscope_profdata_record record;
            result = jitscope_profdata_read_record(&item, indexed->file.version, error, &record);
            if (result == 0)
                result = visit(indexed, &item, &record);
        }
    }
    if (result == 0 && jitscope_reader_left(&cursor.reader) >= JITSCOPE_PROFRAW_ALIGNMENT)
        return jitscope_profrecord_fail(error, cursor.reader.position,
                                        "the hash table holds more than the %" PRIu64 " names it declares",
                                        indexed->file.name_count);
    return result;
}

static int inspect_record(struct indexed_input *indexed, const struct jitscope_profdata_item *item,
                          const struct jitscope_profdata_record *record) {
    jitscope_evidence_add(&indexed->evidence, item->name, item->name_size, record->hash, record->bitmap_size);
    indexed->has_uniformity |= record->has_uniformity;
    return 0;
}

static int add_record(struct indexed_input *indexed, const struct jitscope_profdata_item *item,
                      const struct jitscope_profdata_record *record) {
    int result = jitscope_profdata_decode(item, record, indexed->file.version, &indexed->draft);
    return result < 0 ? result : jitscope_input_add_draft(indexed->input, &indexed->draft, item->name_hash);
}

static int check(struct indexed_input *indexed) {
    const struct jitscope_profdata *file = &indexed->file;
    int result = walk(indexed, inspect_record);
    if (result == 0)
        result = jitscope_name_list_decode(file->vtable_names, file->vtable_names_offset,
                                           &indexed->input->error, &indexed->vtable_names);
    struct jitscope_traits traits =
        jitscope_traits_of(JITSCOPE_SOURCE_INDEXED, file->version, file->flags, &indexed->evidence);
    return result < 0 ? result : jitscope_input_admit(indexed->input, &traits);
}

static int add(struct indexed_input *indexed) {
    struct jitscope_profile_input *input = indexed->input;
    if (indexed->has_uniformity)
        jitscope_profile_warn(input->profile, "%s: its GPU uniformity data is left out", input->label);
    int result = walk(indexed, add_record);
    if (result == 0)
        result = jitscope_sums_note_vtables(&input->profile->store, &indexed->vtable_names);
    if (result == 0)
        result = jitscope_input_add_binary_ids(input, indexed->file.binary_ids);
    struct jitscope_reader traces = indexed->file.traces;
    for (uint64_t i = 0; result == 0 && i < indexed->file.trace_count; i++)
        result = jitscope_input_add_trace(input, jitscope_profdata_read_trace(&traces));
    jitscope_input_count_traces(input, indexed->file.traces_seen);
    return result;
}

int jitscope_input_add_indexed(struct jitscope_profile_input *input, struct jitscope_reader file) {
    struct indexed_input indexed = {.input = input};
    int result = jitscope_profdata_open(file.data, file.size, &input->error, &indexed.file);
    if (result == 0)
        result = check(&indexed);
    if (result == 0)
        result = add(&indexed);
    jitscope_name_list_free(&indexed.vtable_names);
    jitscope_profrecord_free(&indexed.draft);
    return result;
}
