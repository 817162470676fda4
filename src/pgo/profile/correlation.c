#include "pgo/profile/correlation.h"

#include <errno.h>

#include "pgo/profile/correlation_load.h"

static bool has_id(struct jitscope_reader ids, const struct jitscope_buffer *wanted) {
    for (struct jitscope_reader id; jitscope_profids_next(&ids, &id);)
        if (id.size == wanted->size && memcmp(id.data, wanted->data, id.size) == 0)
            return true;
    return false;
}

/* Returns why the binary cannot have written the module, or NULL. */
static const char *objection(const struct jitscope_correlation *binary,
                             const struct jitscope_profraw_module *module) {
    if (module->binary_ids.size && binary->build_id.size && !has_id(module->binary_ids, &binary->build_id))
        return "has another build id";
    if (binary->counters_size != module->counters.size)
        return "has another number of counters";
    if (binary->source == JITSCOPE_CORRELATE_SECTIONS && binary->records.size % module->records.layout.size)
        return "has the records of another compiler";
    return NULL;
}

/* Each unit that uses an inline function or a template describes its counters. The linker keeps the first
 * copy, and points the other descriptions at that one, or at no counters at all, as it does for those that it
 * collects as garbage. */
static int keep_linked(const struct jitscope_profraw_records *records, uint64_t counters_size,
                       struct jitscope_buffer *kept) {
    struct jitscope_table seen = {0};
    int result = 0;
    for (size_t i = 0; i < records->count && result == 0; i++) {
        uint64_t offset = jitscope_profraw_record(records, i).counter_offset;
        if (offset >= counters_size || jitscope_table_get(&seen, offset))
            continue;
        result = jitscope_table_put(&seen, offset, true);
        jitscope_buffer_bytes(kept, records->data + i * records->layout.size, records->layout.size);
    }
    jitscope_table_free(&seen);
    if (result == 0 && !kept->failed)
        return 0;
    jitscope_buffer_free(kept);
    return -ENOMEM;
}

static int attach(struct jitscope_profile *profile, struct jitscope_correlation *binary,
                  struct jitscope_profraw_module *module) {
    struct jitscope_profraw_records *records = &module->records;
    if (binary->source == JITSCOPE_CORRELATE_DEBUG_INFO) {
        records->pointer_size = sizeof(uint64_t);
        records->swapped = false;
        records->layout =
            jitscope_profraw_record_layout(JITSCOPE_CORRELATION_RECORD_VERSION, sizeof(uint64_t));
    }
    records->data = binary->records.data;
    records->count = binary->records.size / records->layout.size;
    records->relative = false;
    records->counters_delta = binary->counters_address;
    records->bitmap_delta = binary->bitmap_address;
    module->names = jitscope_reader_over(binary->names.data, binary->names.size);

    struct jitscope_buffer *linked = &binary->linked_records[module->version];
    pthread_mutex_lock(&profile->lock);
    int result = linked->size ? 0 : keep_linked(records, binary->counters_size, linked);
    records->data = linked->data;
    records->count = linked->size / records->layout.size;
    pthread_mutex_unlock(&profile->lock);
    return result;
}

/* Gives NULL, with the reason in `error`, if none of them wrote the module. */
static int choose_named(const struct jitscope_profile *profile, const struct jitscope_profraw_module *module,
                        struct jitscope_error *error, struct jitscope_correlation **binary_out) {
    struct jitscope_correlation *match = NULL;
    jitscope_error_set(error, -ESRCH,
                       "it holds only counters; name the program that wrote it with --debug-info or "
                       "--binary-file, or give --correlate and a place to look for it");
    for (size_t i = 0; i < profile->correlation_count && !profile->correlations[i].search.find; i++) {
        struct jitscope_correlation *binary = &profile->correlations[i];
        const char *reason = objection(binary, module);
        if (reason)
            jitscope_error_set(error, -ESRCH, "no binary that was named wrote it: %s %s", binary->path,
                               reason);
        else if (match)
            return jitscope_error_set(error, -ESRCH,
                                      "either %s or %s may have written it; link them with --build-id",
                                      match->path, binary->path);
        else
            match = binary;
    }
    *binary_out = match;
    return 0;
}

static int search_by_id(const struct jitscope_correlation_search *search,
                        const struct jitscope_profraw_module *module, struct jitscope_error *error,
                        struct jitscope_correlation **binary_out) {
    jitscope_error_set(error, -ESRCH,
                       "there is no build ID in the profile; link its program with --build-id");
    for (struct jitscope_reader id, ids = module->binary_ids; jitscope_profids_next(&ids, &id);) {
        struct jitscope_correlation *binary;
        int result = search->find(search->context, id.data, id.size, error, &binary);
        if (result == -ENOMEM)
            return result;
        if (result < 0)
            continue;
        const char *reason = objection(binary, module);
        if (!reason) {
            *binary_out = binary;
            return 0;
        }
        jitscope_error_set(error, -ESRCH, "%s was found by its build id, but %s", binary->path, reason);
    }
    return -ESRCH;
}

static int correlate(struct jitscope_profile *profile, struct jitscope_profraw_module *module,
                     struct jitscope_error *error) {
    struct jitscope_correlation *binary = NULL;
    int result = choose_named(profile, module, error, &binary);
    size_t count = profile->correlation_count;
    if (result == 0 && !binary && count && profile->correlations[count - 1].search.find)
        result = search_by_id(&profile->correlations[count - 1].search, module, error, &binary);
    if (!binary)
        return result < 0 ? result : -ESRCH;
    result = attach(profile, binary, module);
    if (result == 0 && !module->records.count)
        return jitscope_error_set(error, -ESRCH, "%s describes none of its counters", binary->path);
    return result;
}

int jitscope_input_correlate(struct jitscope_profile_input *input, struct jitscope_profraw_module *module) {
    struct jitscope_error cause;
    int result = correlate(input->profile, module, &cause);
    if (result == -ESRCH)
        jitscope_error_set(&input->error, result, "offset %zu: %s", module->offset, cause.message);
    return result;
}
