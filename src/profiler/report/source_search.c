#include "profiler/report/source_search.h"

#include "base/must.h"
#include "base/text.h"
#include "profiler/report/definition.h"
#include "profiler/vm/class_source.h"
#include "profiler/vm/script_name.h"

enum { MOST_NAMES_SOUGHT = 32 };

void jitscope_source_search_free(struct jitscope_source_search *search) {
    jitscope_source_tree_destroy(search->tree);
}

/* The longest first. */
static void add_endings(const char *folder, const char *path, jitscope_paths *paths) {
    for (const char *tail = path; tail && *tail; tail = strchr(tail + 1, '/')) {
        char *candidate = jitscope_must_format("%s/%s", folder, tail + (*tail == '/'));
        struct stat status;
        bool leaves_folder = strstr(candidate + strlen(folder), "/../");
        if (!leaves_folder && stat(candidate, &status) == 0 && S_ISREG(status.st_mode))
            JITSCOPE_MUST_APPEND(paths, candidate);
        else
            free(candidate);
    }
}

jitscope_paths jitscope_source_search_all(struct jitscope_source_search *search, const char *file,
                                          const char *path) {
    jitscope_paths paths = {0};
    if (!search->folder)
        return paths;
    char *meant = NULL;
    if (jitscope_class_source_is_one(file)) {
        if (!search->tree)
            search->tree = jitscope_source_tree_create(search->folder, NULL);
        paths = jitscope_source_tree_find(search->tree, file);
    } else if (!path) {
        add_endings(search->folder, file, &paths);
        path = meant = paths.count ? NULL : jitscope_script_name_path(file);
    }
    add_endings(search->folder, path, &paths);
    free(meant);
    return paths;
}

/* Whether the text has most names of the functions that the recording puts in the file. */
static bool has_the_names(const struct jitscope_recording *recording, const char *file, const char *path) {
    struct jitscope_input text;
    if (jitscope_input_open(path, NULL, &text) < 0)
        return false;
    size_t sought = 0, found = 0;
    for (size_t i = 0; i < recording->functions.count && sought < MOST_NAMES_SOUGHT; i++) {
        if (strcmp(recording->functions.items[i].file, file) != 0)
            continue;
        struct jitscope_word name = jitscope_definition_name(recording->functions.items[i].name);
        sought += name.length > 0;
        found += name.length && text.size && memmem(text.data, text.size, name.start, name.length);
    }
    jitscope_input_close(&text);
    return 2 * found > sought || !sought;
}

static bool is_rival(const char *other, const char *file, const char *ending) {
    return (jitscope_text_ends_with(other, ending) || strcmp(other, ending + 1) == 0) &&
           strcmp(other, file) != 0;
}

/* Whether another file of the recording ends so too. `ending` starts with a slash. */
static bool has_rival(const struct jitscope_recording *recording, const char *file, const char *ending) {
    if (strcmp(file, ending) == 0 || strcmp(file, ending + 1) == 0)
        return false;
    for (size_t i = 0; i < recording->functions.count; i++)
        if (is_rival(recording->functions.items[i].file, file, ending))
            return true;
    return false;
}

/* A dependency's index.js is not the one at the top of the project. */
static bool leaves_out_a_package(const char *file, const char *ending, const char *folder) {
    static const char *const marks[] = {"/node_modules/", "/site-packages/", "/dist-packages/"};
    char *real = realpath(folder, NULL);
    bool leaves_out = false;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(marks); i++) {
        const char *mark = strstr(file, marks[i]);
        if (!mark || strlen(mark + strlen(marks[i])) < strlen(ending))
            continue;
        /* Unless the folder is that package's own. */
        const char *package = mark + strlen(marks[i]) - 1;
        char *dropped = jitscope_must_format("%.*s", (int)(strlen(package) - strlen(ending)), package);
        leaves_out |= !real || !jitscope_text_ends_with(real, dropped);
        free(dropped);
    }
    free(real);
    return leaves_out;
}

jitscope_paths jitscope_source_search_likely(struct jitscope_source_search *search, const char *file) {
    jitscope_paths all = jitscope_source_search_all(search, file, NULL), likely = {0};
    if (jitscope_class_source_is_one(file))
        return all;
    for (size_t i = 0; i < all.count && !likely.count; i++) {
        const char *ending = all.items[i] + strlen(search->folder);
        if (!leaves_out_a_package(file, ending, search->folder) &&
            !has_rival(search->recording, file, ending) &&
            has_the_names(search->recording, file, all.items[i]))
            JITSCOPE_MUST_APPEND(&likely, jitscope_must_format("%s", all.items[i]));
    }
    jitscope_paths_free(&all);
    return likely;
}
