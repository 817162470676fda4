#include "cli/profdata/loading.h"

#include <errno.h>
#include <unistd.h>

#include "base/must.h"
#include "cli/command/messages.h"
#include "cli/profdata/phrases.h"
#include "cli/profdata/progress.h"
#include "cli/profdata/truncation.h"
#include "format/pgo/lightweight.h"
#include "pgo/profile/snapshot.h"

/* Whether a failure is an error or a warning is the caller's to decide, so its message waits here. */
static _Thread_local struct jitscope_error last_error;

static void say(const char *prefix, const char *message) {
    const char *advice = jitscope_phrases_advice(message);
    jitscope_progress_say(prefix, message);
    if (advice)
        jitscope_progress_say("note:", advice);
}

void jitscope_loader_warn(const char *message) {
    say("warning:", message);
}

static void on_message(void *context, enum jitscope_profile_severity severity, const char *message) {
    (void)context;
    if (severity == JITSCOPE_PROFILE_WARNING)
        jitscope_loader_warn(message);
    else
        jitscope_error_set(&last_error, 0, "%s", message);
}

const char *jitscope_loader_last_error(void) {
    return last_error.message;
}

int jitscope_loader_fail(const char *message) {
    say("error:", message);
    return EXIT_FAILURE;
}

static int load_binaries(struct jitscope_profdata_loader *loader, const jitscope_words *paths,
                         enum jitscope_correlation_source source) {
    for (size_t i = 0; i < paths->count; i++) {
        struct jitscope_error error;
        struct jitscope_correlation correlation;
        if (jitscope_program_load(paths->items[i], source, &error, &correlation) < 0)
            return jitscope_loader_fail(error.message);
        JITSCOPE_MUST_APPEND(&loader->correlations, correlation);
    }
    return 0;
}

int jitscope_loader_open(struct jitscope_profdata_loader *loader) {
    int status = jitscope_program_search_open(&loader->search);
    if (!status)
        status = load_binaries(loader, &loader->debug_infos, JITSCOPE_CORRELATE_DEBUG_INFO);
    if (!status)
        status = load_binaries(loader, &loader->binary_files, JITSCOPE_CORRELATE_SECTIONS);
    if (!status && loader->search.kind)
        JITSCOPE_MUST_APPEND(
            &loader->correlations,
            (struct jitscope_correlation){.search = {jitscope_program_search_find, &loader->search}});
    return status;
}

void jitscope_loader_free(struct jitscope_profdata_loader *loader) {
    for (size_t i = 0; i < loader->correlations.count; i++)
        jitscope_correlation_free(&loader->correlations.items[i]);
    free(loader->correlations.items);
    jitscope_program_search_free(&loader->search);
    free(loader->debug_infos.items);
    free(loader->binary_files.items);
    free(loader->maps.items);
}

static int add_map(struct jitscope_profile *profile, const char *path) {
    struct jitscope_input map;
    int result = jitscope_input_open(path, &last_error, &map);
    if (result < 0)
        return result;
    if (jitscope_lightweight_is_map(map.data, map.size))
        result = jitscope_profile_add_bytes(profile, map.data, map.size, path, 1);
    else
        result = jitscope_error_set(&last_error, -EBADMSG, "%s is not a map of libjitscope-rt", path);
    jitscope_input_close(&map);
    return result;
}

static struct jitscope_profile *give_up(struct jitscope_profile *profile) {
    jitscope_loader_fail(last_error.message);
    jitscope_profile_destroy(profile);
    return NULL;
}

struct jitscope_profile *jitscope_loader_create(const struct jitscope_profdata_loader *loader) {
    const struct jitscope_profile_options options = {.struct_size = sizeof options, .log = on_message};
    struct jitscope_profile *profile;
    jitscope_must_succeed(jitscope_profile_create(&options, &profile));
    profile->correlations = loader->correlations.items;
    profile->correlation_count = loader->correlations.count;
    for (size_t i = 0; i < loader->maps.count; i++)
        if (add_map(profile, loader->maps.items[i]) < 0)
            return give_up(profile);
    return profile;
}

/* Opening /dev/stdin would fail on a socket, which is what Node gives its children. */
int jitscope_loader_open_input(const char *path, struct jitscope_error *error,
                               struct jitscope_input *input_out) {
    if (strcmp(path, "-") != 0) {
        int result = jitscope_input_open(path, error, input_out);
        jitscope_truncation_watch(result == 0 ? path : NULL);
        return result;
    }
    struct jitscope_buffer bytes = {0};
    int result = jitscope_file_read_all(STDIN_FILENO, &bytes);
    if (result < 0) {
        jitscope_buffer_free(&bytes);
        return jitscope_error_set(error, result, "cannot read standard input: %s", strerror(-result));
    }
    *input_out = (struct jitscope_input){.data = bytes.data, .size = bytes.size};
    return 0;
}

void jitscope_loader_close_input(struct jitscope_input *input) {
    jitscope_truncation_watch(NULL);
    jitscope_input_close(input);
}

int jitscope_loader_add(struct jitscope_profile *profile, const char *path, uint64_t weight) {
    struct jitscope_input file = {0};
    int result = jitscope_loader_open_input(path, &last_error, &file);
    if (result == 0)
        result = jitscope_profile_add_bytes(profile, file.data, file.size, path, weight);
    jitscope_loader_close_input(&file);
    if (result < 0)
        jitscope_phrases_insert(&last_error, result, path);
    return result;
}

int jitscope_loader_read_remapping(const char *path, struct jitscope_remapping *remapping) {
    struct jitscope_error error;
    struct jitscope_input file = {0};
    int result = jitscope_loader_open_input(path, &error, &file);
    if (result == 0 && (result = jitscope_remapping_parse(remapping, file.data, file.size, &error)) < 0)
        jitscope_error_prefix(&error, result, path);
    jitscope_loader_close_input(&file);
    return result < 0 ? jitscope_loader_fail(error.message) : 0;
}

struct jitscope_profile *jitscope_loader_read(const struct jitscope_profdata_loader *loader,
                                              const char *path) {
    struct jitscope_profile *profile = jitscope_loader_create(loader);
    if (!profile)
        return NULL;
    profile->traces.keeps_all = true;
    if (jitscope_loader_add(profile, path, 1) < 0)
        return give_up(profile);
    jitscope_must_succeed(jitscope_snapshot_take(profile));
    return profile;
}

static int by_position(const void *left, const void *right) {
    const struct jitscope_profile_record *const *a = left, *const *b = right;
    return JITSCOPE_COMPARE(jitscope_function_sum_of(*a)->position, jitscope_function_sum_of(*b)->position);
}

const struct jitscope_profile_record **jitscope_loader_records(const struct jitscope_profile *profile,
                                                               bool context_sensitive, size_t *count_out) {
    const struct jitscope_profile_record **records =
        jitscope_must_allocate(profile->snapshot.records.count, sizeof *records);
    bool is_ir = jitscope_profile_get_flags(profile) & JITSCOPE_PROFILE_IR;
    size_t count = 0;
    for (size_t i = 0; i < profile->snapshot.records.count; i++) {
        const struct jitscope_profile_record *record = profile->snapshot.records.items[i];
        if (!is_ir || context_sensitive == !!(record->hash & JITSCOPE_PROFILE_CONTEXT_SENSITIVE_HASH))
            records[count++] = record;
    }
    qsort(records, count, sizeof *records, by_position);
    *count_out = count;
    return records;
}

int jitscope_loader_print(const char *path, void (*print)(const void *context, FILE *out),
                          const void *context) {
    struct jitscope_error error;
    struct jitscope_output output;
    if (jitscope_output_open(path, &error, &output) < 0)
        return jitscope_loader_fail(error.message);
    print(context, output.stream);
    return jitscope_output_commit(&output, &error) < 0 ? jitscope_loader_fail(error.message) : EXIT_SUCCESS;
}
