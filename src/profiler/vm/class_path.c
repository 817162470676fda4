#include "profiler/vm/class_path.h"

#include <limits.h>
#include <unistd.h>

#include "base/file.h"
#include "base/must.h"
#include "base/text.h"

enum {
    MOST_ENTRIES = 256,
    MOST_SPACES = 8,               /* in one path */
    LISTING_SIZE = 8 * 1024 * 1024 /* an archive ends with the names of its members */
};

static void add(jitscope_class_path *entries, const char *start, size_t length) {
    char *word = jitscope_must_format("%.*s", (int)length, start), *path = realpath(word, NULL);
    struct stat status;
    if (path && entries->count < MOST_ENTRIES && stat(path, &status) == 0)
        JITSCOPE_MUST_APPEND(entries, (struct jitscope_class_path_entry){path, S_ISDIR(status.st_mode)});
    else
        free(path);
    free(word);
}

/* The command no longer shows which spaces were inside a word, so an entry is the longest path that exists.
 * Returns its end. */
static const char *take_entry(jitscope_class_path *entries, const char *start) {
    size_t best = strcspn(start, " :"), length = best;
    for (int spaces = 0; spaces < MOST_SPACES && start[length] == ' ' && length < PATH_MAX; spaces++) {
        length += 1 + strcspn(start + length + 1, " :");
        char *word = jitscope_must_format("%.*s", (int)(length - (start[length - 1] == '*')), start);
        best = access(word, F_OK) == 0 ? length : best;
        free(word);
    }
    add(entries, start, best - (best && start[best - 1] == '*'));
    return start + best;
}

static const char *after_option(const char *word) {
    static const char *const options[] = {"-cp ",           "-classpath ",    "--class-path ",
                                          "--class-path=",  "-jar ",          "-p ",
                                          "--module-path ", "--module-path=", "-Djava.class.path="};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(options); i++)
        if (jitscope_text_starts_with(word, options[i]))
            return word + strlen(options[i]);
    return NULL;
}

jitscope_class_path jitscope_class_path_of(const char *command) {
    jitscope_class_path entries = {0};
    for (const char *at = strchr(command, ' '); at; at = strchr(at, ' ')) {
        const char *list = after_option(++at);
        size_t length = strcspn(at, " ");
        if (list) {
            while (*(at = take_entry(&entries, list)) == ':')
                list = at + 1;
        } else if (length > strlen(".java") &&
                   jitscope_text_starts_with(at + length - strlen(".java"), ".java")) {
            add(&entries, at, length); /* the launcher compiles it */
        }
    }
    return entries;
}

void jitscope_class_path_free(jitscope_class_path *entries) {
    for (size_t i = 0; i < entries->count; i++)
        free(entries->items[i].path);
    free(entries->items);
}

static bool archive_lists(const char *path, const char *member) {
    struct stat status;
    struct jitscope_input input;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || jitscope_input_open(path, NULL, &input) < 0)
        return false;
    size_t size = JITSCOPE_MIN(input.size, LISTING_SIZE);
    bool is_listed = size && memmem(input.data + input.size - size, size, member, strlen(member));
    jitscope_input_close(&input);
    return is_listed;
}

bool jitscope_class_path_holds(const struct jitscope_class_path_entry *entry, const char *class) {
    char *path = jitscope_must_format("%s/%s.class", entry->path, class);
    bool holds = entry->is_folder ? access(path, F_OK) == 0
                                  : archive_lists(entry->path, path + strlen(entry->path) + 1);
    free(path);
    return holds;
}
