#include "pgo/profile/output.h"

#include <errno.h>
#include <inttypes.h>

#include "base/file.h"
#include "base/sized.h"
#include "format/pgo/proftext.h"
#include "pgo/profile/log.h"
#include "pgo/profile/snapshot.h"
#include "pgo/profile/version.h"

enum {
    KNOWN_WRITE_FLAGS =
        JITSCOPE_PROFILE_WRITE_TEXT | JITSCOPE_PROFILE_WRITE_SPARSE | JITSCOPE_PROFILE_WRITE_VTABLE_NAMES,
};

static bool has_run(const struct jitscope_profile_record *record) {
    for (size_t i = 0; i < record->counter_count; i++)
        if (record->counters[i])
            return true;
    for (size_t i = 0; i < record->bitmap_size; i++)
        if (record->bitmap[i])
            return true;
    return false;
}

static bool is_wanted(const struct jitscope_profdata_entry *entry,
                      const struct jitscope_profile_write_options *options) {
    bool wanted = !(options->flags & JITSCOPE_PROFILE_WRITE_SPARSE);
    for (size_t i = 0; !wanted && i < entry->record_count; i++)
        wanted = has_run(entry->records[i]);
    return wanted && (!options->keep || options->keep(options->keep_context, entry->name));
}

/* Gives the snapshot's own entries if all are wanted, or else a copy to free. Returns 0 or -ENOMEM. */
static int select_entries(const struct jitscope_snapshot *snapshot,
                          const struct jitscope_profile_write_options *options,
                          struct jitscope_profdata_contents *contents,
                          struct jitscope_profdata_entry **copy_out) {
    const struct jitscope_profdata_entry *all = contents->entries = snapshot->names.items;
    size_t count = 0;
    while (count < snapshot->names.count && is_wanted(&all[count], options))
        count++;
    if (count < snapshot->names.count) {
        struct jitscope_profdata_entry *copy = malloc(snapshot->names.count * sizeof *copy);
        if (!copy)
            return -ENOMEM;
        contents->entries = *copy_out = memcpy(copy, all, count * sizeof *copy);
        for (size_t i = count + 1; i < snapshot->names.count; i++) {
            copy[count] = all[i];
            count += is_wanted(&all[i], options);
        }
    }
    contents->entry_count = count;
    return 0;
}

static int by_bytes(const void *left, const void *right) {
    const struct jitscope_string *a = left, *b = right;
    int order = memcmp(a->text, b->text, JITSCOPE_MIN(a->size, b->size));
    return order ? order : JITSCOPE_COMPARE(a->size, b->size);
}

struct jitscope_string *jitscope_profile_sorted_ids(const struct jitscope_profile *profile) {
    size_t count = profile->binary_ids.list.count;
    struct jitscope_string *ids = calloc(count + 1, sizeof *ids);
    if (ids && count) {
        memcpy(ids, profile->binary_ids.list.items, count * sizeof *ids);
        qsort(ids, count, sizeof *ids, by_bytes);
    }
    return ids;
}

static int write_indexed(const struct jitscope_profile *profile,
                         const struct jitscope_profile_write_options *options,
                         struct jitscope_profdata_contents *contents, FILE *stream,
                         struct jitscope_error *error) {
    struct jitscope_version_choice choice;
    int result = jitscope_version_choose(profile, options, error, &choice);
    if (result < 0)
        return result;
    /* The writer has a buffer of its own, whose pieces the stream's would only cut up. */
    if (stream != stdout)
        setvbuf(stream, NULL, _IONBF, 0);
    contents->needs_variants = choice.hash_variants ? jitscope_record_may_be_narrow : NULL;
    struct jitscope_string *ids = jitscope_profile_sorted_ids(profile);
    for (size_t i = 0; ids && i < profile->binary_ids.list.count; i++)
        jitscope_profids_write(&contents->binary_ids, ids[i].text, ids[i].size);
    size_t vtable_count =
        options->flags & JITSCOPE_PROFILE_WRITE_VTABLE_NAMES ? profile->snapshot.vtable_names.count : 0;
    for (size_t i = 0; i < vtable_count; i++) {
        const struct jitscope_stored_name *name = profile->snapshot.vtable_names.items[i];
        if (memchr(name->text, JITSCOPE_PROFRAW_NAME_SEPARATOR, name->size))
            jitscope_profile_warn(profile,
                                  "a vtable's name is left out, since its byte 0x01 would split it in two");
        else
            jitscope_profnames_write(&contents->vtable_names, name->text, name->size);
    }
    bool failed = !ids || contents->binary_ids.failed || contents->vtable_names.failed;
    result = failed ? -ENOMEM : jitscope_profdata_write(contents, choice.version, stream);
    if (result == -EFBIG)
        jitscope_error_set(error, result, "a function or a bucket is too large for an indexed profile");
    free(ids);
    jitscope_buffer_free(&contents->binary_ids);
    jitscope_buffer_free(&contents->vtable_names);
    return result;
}

const char *jitscope_profile_name_of(void *profile, uint64_t hash) {
    return jitscope_sums_name_of(&((const struct jitscope_profile *)profile)->store, hash);
}

static int write_stream(struct jitscope_profile *profile, const struct jitscope_profile_write_options *given,
                        FILE *stream, struct jitscope_error *error) {
    struct jitscope_profile_write_options options;
    int result = jitscope_sized_copy_options(&options, sizeof options, given, error);
    if (result < 0)
        return result;
    if (options.flags & ~KNOWN_WRITE_FLAGS)
        return jitscope_error_set(error, -EINVAL, "unknown flags %#" PRIx64 " for writing", options.flags);
    result = options.flags & JITSCOPE_PROFILE_WRITE_TEXT ? jitscope_snapshot_take_sorted(profile)
                                                         : jitscope_snapshot_take(profile);
    if (result < 0)
        return result;
    struct jitscope_profdata_contents contents = {
        .flags = jitscope_profile_get_flags(profile),
        .traces = profile->traces.kept.items,
        .trace_count = profile->traces.kept.count,
        .traces_seen = profile->traces.seen,
    };
    struct jitscope_profdata_entry *selected = NULL;
    if (select_entries(&profile->snapshot, &options, &contents, &selected) < 0)
        return -ENOMEM;
    const struct jitscope_proftext_names names = {profile, jitscope_profile_name_of};
    if (options.flags & JITSCOPE_PROFILE_WRITE_TEXT)
        result = jitscope_proftext_write(&contents, &names, stream, error);
    else
        result = write_indexed(profile, &options, &contents, stream, error);
    free(selected);
    return result;
}

int jitscope_profile_write_file(struct jitscope_profile *profile,
                                const struct jitscope_profile_write_options *options, const char *path) {
    struct jitscope_error error;
    struct jitscope_output output;
    int result = jitscope_output_open(path, &error, &output);
    if (result == 0) {
        result = write_stream(profile, options, output.stream, &error);
        if (result == 0)
            result = jitscope_output_commit(&output, &error);
        else
            jitscope_output_abandon(&output);
    }
    return jitscope_profile_report(&profile->options, result, &error);
}

static int write_failure(struct jitscope_error *error) {
    int number = errno ? errno : EIO;
    return jitscope_error_set(error, -number, "cannot write the profile: %s", strerror(number));
}

/* Takes a stream that may have failed to open, and closes it. */
static int write_and_close(struct jitscope_profile *profile,
                           const struct jitscope_profile_write_options *options, FILE *stream) {
    struct jitscope_error error;
    int result = stream ? write_stream(profile, options, stream, &error) : write_failure(&error);
    if (stream) {
        bool failed = ferror(stream);
        failed |= fclose(stream) != 0;
        if (failed && result == 0)
            result = write_failure(&error);
    }
    return jitscope_profile_report(&profile->options, result, &error);
}

static ssize_t write_to_fd(void *fd, const char *bytes, size_t size) {
    return jitscope_file_write_all(*(const int *)fd, bytes, size) < 0 ? 0 : (ssize_t)size;
}

int jitscope_profile_write_fd(struct jitscope_profile *profile,
                              const struct jitscope_profile_write_options *options, int fd) {
    return write_and_close(profile, options,
                           fopencookie(&fd, "w", (cookie_io_functions_t){.write = write_to_fd}));
}

static ssize_t write_to_buffer(void *context, const char *bytes, size_t size) {
    struct jitscope_buffer *buffer = context;
    jitscope_buffer_bytes(buffer, bytes, size);
    if (!buffer->failed)
        return (ssize_t)size;
    errno = ENOMEM;
    return 0;
}

int jitscope_profile_write_memory(struct jitscope_profile *profile,
                                  const struct jitscope_profile_write_options *options, void **bytes_out,
                                  size_t *size_out) {
    struct jitscope_buffer buffer = {0};
    int result = write_and_close(
        profile, options, fopencookie(&buffer, "w", (cookie_io_functions_t){.write = write_to_buffer}));
    if (result < 0) {
        jitscope_buffer_free(&buffer);
        return result;
    }
    *bytes_out = buffer.data;
    *size_out = buffer.size;
    return 0;
}
