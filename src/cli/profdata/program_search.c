#include "cli/profdata/program_search.h"

#include <errno.h>
#include <unistd.h>

#include "base/must.h"
#include "cli/command/messages.h"
#include "cli/profdata/debuginfod.h"
#include "cli/profdata/progress.h"
#include "object/debug_file.h"

/* A failure is remembered too: a server is asked once, however many runs there are. */
struct jitscope_sought_program {
    char *path;
    int result;
    struct jitscope_error error;
    struct jitscope_correlation correlation;
};

int jitscope_program_load(const char *path, enum jitscope_correlation_source source,
                          struct jitscope_error *error, struct jitscope_correlation *program_out) {
    int result = jitscope_correlation_load(path, source, error, program_out);
    if (result < 0 || !program_out->missing_split_units)
        return result;
    char *message = jitscope_must_format("the .dwo or .dwp files of %zu units of %s are missing, and the "
                                         "counts of their functions are left out",
                                         program_out->missing_split_units, path);
    jitscope_progress_say("warning:", message);
    free(message);
    return 0;
}

int jitscope_program_search_open(struct jitscope_program_search *search) {
    bool has_place = search->asks_servers || search->folders.count;
    if (search->kind && !has_place)
        return jitscope_cli_fail(
            JITSCOPE_EXIT_USAGE,
            "error: Expected --debuginfod or --debug-file-directory when --correlate is provided");
    bool is_binary = search->kind && strcmp(search->kind, "binary") == 0;
    search->source = is_binary ? JITSCOPE_CORRELATE_SECTIONS : JITSCOPE_CORRELATE_DEBUG_INFO;
    if (has_place && !is_binary && (!search->kind || strcmp(search->kind, "debug-info") != 0))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "error: Expected --correlate when --%s is provided; it takes debug-info or "
                                 "binary, as -profile-correlate did when the program was built",
                                 search->asks_servers ? "debuginfod" : "debug-file-directory");
    if (search->asks_servers && !search->folders.count)
        JITSCOPE_MUST_APPEND(&search->folders, JITSCOPE_DEBUG_ROOT);
    pthread_mutex_init(&search->lock, NULL);
    struct jitscope_error error;
    if (search->asks_servers && jitscope_debuginfod_load(&error) < 0)
        return jitscope_cli_fail(EXIT_FAILURE, "error: %s", error.message);
    return 0;
}

void jitscope_program_search_free(struct jitscope_program_search *search) {
    for (size_t i = 0; i < search->programs.count; i++) {
        jitscope_correlation_free(&search->programs.items[i]->correlation);
        free(search->programs.items[i]->path);
        free(search->programs.items[i]);
    }
    free(search->programs.items);
    free(search->folders.items);
    jitscope_strings_free(&search->ids);
}

/* Returns a path to be freed, or NULL. */
static char *look_in_folders(const jitscope_words *folders, const char *digits) {
    for (size_t i = 0; i < folders->count; i++) {
        char *path =
            jitscope_must_format("%s/.build-id/%.2s/%s.debug", folders->items[i], digits, digits + 2);
        if (access(path, F_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

static int seek(const struct jitscope_program_search *search, const char *digits,
                struct jitscope_sought_program *program) {
    struct jitscope_error reason;
    program->path = look_in_folders(&search->folders, digits);
    if (!program->path && !search->asks_servers)
        jitscope_error_set(&reason, 0, "no --debug-file-directory has .build-id/%.2s/%s.debug", digits,
                           digits + 2);
    else if (program->path || jitscope_debuginfod_fetch(digits, &reason, &program->path) == 0)
        return jitscope_program_load(program->path, search->source, &program->error, &program->correlation);
    return jitscope_error_set(&program->error, -ENOENT, "Missing build ID: %s: %s", digits, reason.message);
}

int jitscope_program_search_find(void *context, const void *id, size_t size, struct jitscope_error *error,
                                 struct jitscope_correlation **program_out) {
    struct jitscope_program_search *search = context;
    pthread_mutex_lock(&search->lock);
    uint32_t number = jitscope_must_have_number(jitscope_strings_add(&search->ids, id, size));
    if (number > search->programs.count) {
        struct jitscope_sought_program *sought = jitscope_must_allocate(1, sizeof *sought);
        struct jitscope_buffer digits = {0};
        jitscope_buffer_hex(&digits, id, size);
        jitscope_buffer_u8(&digits, 0);
        sought->result = seek(search, jitscope_must_have(digits.failed ? NULL : digits.data), sought);
        jitscope_buffer_free(&digits);
        JITSCOPE_MUST_APPEND(&search->programs, sought);
    }
    struct jitscope_sought_program *program = search->programs.items[number - 1];
    pthread_mutex_unlock(&search->lock);
    if (program->result < 0)
        *error = program->error;
    else
        *program_out = &program->correlation;
    return program->result;
}
