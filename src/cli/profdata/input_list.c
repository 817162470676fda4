#include "cli/profdata/input_list.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"
#include "cli/command/messages.h"
#include "cli/profdata/loading.h"
#include "format/pgo/proflines.h"

void jitscope_input_list_free(struct jitscope_input_list *list) {
    free(list->files.items);
    jitscope_arena_free(&list->paths);
}

static char *keep(struct jitscope_input_list *list, struct jitscope_profspan text) {
    return jitscope_must_have(jitscope_arena_copy(&list->paths, text.text, text.size));
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* A writer that was killed may leave NAME.HEX.tmp beside its output, holding the same counts once more. */
static bool is_leftover(const char *name) {
    enum { FEWEST_DIGITS = 8 };
    static const char suffix[] = ".tmp";
    if (!jitscope_text_ends_with(name, suffix))
        return false;
    const char *dot = memrchr(name, '.', strlen(name) - strlen(suffix));
    size_t digits = dot ? strspn(dot + 1, "0123456789abcdef") : 0;
    return digits >= FEWEST_DIGITS && strcmp(dot + 1 + digits, suffix) == 0;
}

static int add_directory(struct jitscope_input_list *list, const char *path, uint64_t weight) {
    char *roots[] = {(char *)path, NULL};
    FTS *walk = jitscope_must_have(fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, by_name));
    int status = 0;
    for (const FTSENT *entry; !status && (entry = fts_read(walk));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            status = jitscope_cli_fail(EXIT_FAILURE, "error: cannot read %s: %s", entry->fts_path,
                                       strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && is_leftover(entry->fts_name))
            jitscope_cli_say("warning: %s is left out, as the unfinished output of a writer",
                             entry->fts_path);
        else if (entry->fts_info == FTS_F)
            JITSCOPE_MUST_APPEND(
                &list->files, (struct jitscope_weighted_path){
                                  keep(list, (struct jitscope_profspan){entry->fts_path, entry->fts_pathlen}),
                                  weight, .is_in_directory = true});
    }
    fts_close(walk);
    return status;
}

int jitscope_input_list_add(struct jitscope_input_list *list, const char *path, uint64_t weight) {
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return add_directory(list, path, weight);
    JITSCOPE_MUST_APPEND(&list->files, (struct jitscope_weighted_path){.path = path, .weight = weight});
    return 0;
}

/* Returns false unless the text is a positive number, a comma and a path. */
static bool split_weight(struct jitscope_profspan *text, uint64_t *weight_out) {
    const char *comma = memchr(text->text, ',', text->size);
    size_t digits = comma ? (size_t)(comma - text->text) : 0;
    if (!comma || !jitscope_profspan_number((struct jitscope_profspan){text->text, digits}, weight_out))
        return false;
    *text = jitscope_profspan_trim((struct jitscope_profspan){comma + 1, text->size - digits - 1});
    return *weight_out > 0 && text->size > 0;
}

int jitscope_input_list_add_weighted(struct jitscope_input_list *list, const char *word) {
    struct jitscope_profspan text = {word, strlen(word)};
    uint64_t weight;
    if (!split_weight(&text, &weight))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "error: input weight must be a positive integer: --weighted-input takes "
                                 "WEIGHT,PATH with a whole weight of at least 1, not `%s`",
                                 word);
    return jitscope_input_list_add(list, keep(list, text), weight);
}

static int add_line(struct jitscope_input_list *list, const char *list_path,
                    const struct jitscope_proflines *lines) {
    struct jitscope_profspan text = lines->line;
    uint64_t weight;
    if (split_weight(&text, &weight))
        return jitscope_input_list_add(list, keep(list, text), weight);
    const char *whole = keep(list, lines->line);
    if (strchr(whole, ',') && access(whole, F_OK) != 0)
        return jitscope_cli_fail(
            EXIT_FAILURE,
            "error: %s: line %zu: `%s` is neither a file nor WEIGHT,PATH with a whole weight of "
            "at least 1",
            list_path, lines->number, whole);
    return jitscope_input_list_add(list, whole, 1);
}

int jitscope_input_list_read(struct jitscope_input_list *list, const char *path) {
    struct jitscope_error error;
    struct jitscope_input file;
    struct jitscope_proflines lines = {0};
    if (jitscope_loader_open_input(path, &error, &file) < 0)
        return jitscope_loader_fail(error.message);
    int status = 0;
    if (jitscope_proflines_open(file.data, file.size, &error, &lines) < 0)
        status = jitscope_cli_fail(EXIT_FAILURE, "error: %s: %s", path, error.message);
    for (; !status && lines.line.size; jitscope_proflines_advance(&lines))
        status = add_line(list, path, &lines);
    jitscope_loader_close_input(&file);
    return status;
}
