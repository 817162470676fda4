/* Looking one function up in an indexed file. */
#include <errno.h>

#include "base/file.h"
#include "base/sized.h"
#include "pgo/profile/log.h"
#include "pgo/profile/profile.h"

struct jitscope_profile_index {
    struct jitscope_profile_options options;
    struct jitscope_input input;
    struct jitscope_profdata file;
    char path[];
};

int jitscope_profile_index_open(const char *path, const struct jitscope_profile_options *options,
                                struct jitscope_profile_index **index_out) {
    size_t path_size = strlen(path) + 1;
    struct jitscope_profile_index *index = calloc(1, sizeof *index + path_size);
    if (!index)
        return -ENOMEM;
    memcpy(index->path, path, path_size);
    struct jitscope_error error;
    int result = jitscope_sized_copy_options(&index->options, sizeof index->options, options, &error);
    if (result == 0)
        result = jitscope_input_open(path, &error, &index->input);
    if (result == 0) {
        result = jitscope_profdata_open(index->input.data, index->input.size, &error, &index->file);
        if (result < 0)
            jitscope_error_prefix(&error, result, path);
    }
    if (jitscope_profile_report(&index->options, result, &error) < 0)
        jitscope_profile_index_close(index);
    else
        *index_out = index;
    return result;
}

void jitscope_profile_index_close(struct jitscope_profile_index *index) {
    if (index)
        jitscope_input_close(&index->input);
    free(index);
}

uint64_t jitscope_profile_index_get_flags(const struct jitscope_profile_index *index) {
    return index->file.flags;
}

static int find_item(const struct jitscope_profdata *file, const char *name, struct jitscope_error *error,
                     struct jitscope_profdata_item *item) {
    struct jitscope_hashed_name wanted = jitscope_name_hashed(name, strlen(name));
    struct jitscope_profdata_cursor cursor;
    int result = jitscope_profdata_bucket(file, wanted.hash, error, &cursor);
    while (result == 0 && cursor.left) {
        result = jitscope_profdata_read_item(&cursor, error, item);
        if (result == 0 && item->name_size == wanted.size && memcmp(item->name, name, wanted.size) == 0)
            return 0;
    }
    return result < 0 ? result : -ENOENT;
}

static int find_record(const struct jitscope_profdata *file, const char *name, uint64_t hash,
                       struct jitscope_error *error, struct jitscope_profrecord *draft) {
    struct jitscope_profdata_item item;
    int result = find_item(file, name, error, &item);
    while (result == 0 && jitscope_reader_left(&item.records)) {
        struct jitscope_profdata_record record;
        result = jitscope_profdata_read_record(&item, file->version, error, &record);
        if (result == 0 && record.hash == hash)
            return jitscope_profdata_decode(&item, &record, file->version, draft);
    }
    return result < 0 ? result : -ESTALE;
}

static void *place(uint8_t **next, const struct jitscope_buffer *piece) {
    void *start = piece->size ? memcpy(*next, piece->data, piece->size) : *next;
    *next += piece->size;
    return start;
}

/* Copies a record into one allocation, with the pieces that need alignment first. */
static struct jitscope_profile_record *pack(struct jitscope_profrecord draft) {
    size_t size = sizeof draft.record + draft.counters.size + draft.bitmap.size + draft.name_size + 1;
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++)
        size += draft.sites[kind].size + draft.values[kind].size;
    struct jitscope_profile_record *record = calloc(1, size);
    if (!record)
        return NULL;
    uint8_t *next = (uint8_t *)(record + 1);
    draft.counters.data = place(&next, &draft.counters);
    for (unsigned kind = 0; kind < JITSCOPE_PROFILE_VALUE_KINDS; kind++) {
        draft.sites[kind].data = place(&next, &draft.sites[kind]);
        draft.values[kind].data = place(&next, &draft.values[kind]);
    }
    draft.bitmap.data = place(&next, &draft.bitmap);
    draft.record.name = memcpy(next, draft.record.name, draft.name_size);
    jitscope_profrecord_finish(&draft);
    *record = draft.record;
    return record;
}

int jitscope_profile_index_find(const struct jitscope_profile_index *index, const char *name, uint64_t hash,
                                struct jitscope_profile_record **record_out) {
    struct jitscope_error error;
    struct jitscope_profrecord draft = {0};
    int result = find_record(&index->file, name, hash, &error, &draft);
    struct jitscope_profile_record *record = result == 0 ? pack(draft) : NULL;
    jitscope_profrecord_free(&draft);
    if (result == -EBADMSG)
        return jitscope_profile_report(&index->options, jitscope_error_prefix(&error, result, index->path),
                                       &error);
    if (!record)
        return result < 0 ? result : -ENOMEM;
    *record_out = record;
    return 0;
}
