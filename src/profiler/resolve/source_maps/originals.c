#include "profiler/resolve/source_maps/originals.h"

#include <fnmatch.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/inspect/script_files.h"
#include "profiler/resolve/source_maps/fit.h"

#define WEBPACK_SCHEME "webpack://"

enum { MAX_ORIGINAL_SIZE = 64 << 20, LONGEST_NAME = 1024 };

struct search {
    const struct jitscope_source_map *map;
    uint32_t source;
    const struct jitscope_script_site *site;
    struct jitscope_js_text *text; /* the right one, once that is known */
    char *path;                    /* the best so far */
    enum finding { ABSENT, DIFFERENT, SAME } finding;
};

static bool is_right_text(struct search *search, const struct jitscope_buffer *bytes) {
    const struct jitscope_map_source *listed = &search->map->sources.items[search->source - 1];
    if (listed->content && listed->content_size == bytes->size &&
        memcmp(listed->content, bytes->data, bytes->size) == 0)
        return true;
    struct jitscope_js_text text = jitscope_js_text_decode(bytes->data, bytes->size);
    bool is_right = search->text->units ? jitscope_js_text_has_same_lines(search->text, &text)
                                        : !jitscope_fit_check_original(search->map, search->source, &text);
    if (is_right && !search->text->units)
        *search->text = text;
    else
        jitscope_js_text_free(&text);
    return is_right;
}

static enum finding examine(struct search *search, pid_t pid, const char *path) {
    struct jitscope_buffer bytes = {0};
    enum finding finding = ABSENT;
    if (jitscope_script_files_read(pid, path, MAX_ORIGINAL_SIZE, &bytes) == 0)
        finding = is_right_text(search, &bytes) ? SAME : DIFFERENT;
    jitscope_buffer_free(&bytes);
    return finding;
}

/* Takes over the path, which may be NULL. */
static void try_path(struct search *search, char *path) {
    if (!path || search->finding == SAME || (search->path && strcmp(path, search->path) == 0)) {
        free(path);
        return;
    }
    enum finding finding = examine(search, search->site->pid, path);
    /* Reports read our own file of that name, and not the one in the process's container. */
    if (search->site->pid && finding != DIFFERENT) {
        enum finding ours = examine(search, 0, path);
        finding = ours == ABSENT ? finding : ours;
    }
    if (search->path && finding <= search->finding) {
        free(path);
        return;
    }
    free(search->path);
    search->path = path;
    search->finding = finding;
}

/* Takes over `file`. */
static void try_each_folder_above(struct search *search, char *file, const char *name) {
    for (char *slash; file && (slash = strrchr(file, '/')); *slash = '\0') {
        slash[1] = '\0';
        try_path(search, jitscope_script_files_resolve(search->site, file, name, false));
    }
    free(file);
}

/* In "webpack://NAMESPACE/./src/a.ts?HASH" the path starts from the project's folder, which the map does not
 * name. The namespace is that of a package, and may hold a slash. */
static void try_webpack(struct search *search, const char *base, const char *url) {
    const char *rest = url + strlen(WEBPACK_SCHEME), *slash = strchr(rest, '/');
    if (slash && *rest == '@')
        slash = strchr(slash + 1, '/');
    char *name = jitscope_must_have(slash ? strndup(slash + 1, strcspn(slash + 1, "?|")) : strdup(""));
    try_each_folder_above(search, jitscope_script_files_resolve(search->site, "", base, false), name);
    if (search->finding != SAME)
        try_path(search, jitscope_script_files_resolve(search->site, "", name, false));
    free(name);
    if (search->finding == ABSENT) {
        free(search->path);
        search->path = NULL;
    }
}

struct jitscope_original *jitscope_original_load(const struct jitscope_source_map *map, uint32_t source,
                                                 const struct jitscope_script_site *site, const char *base) {
    const struct jitscope_map_source *listed = &map->sources.items[source - 1];
    struct jitscope_original *original = jitscope_must_allocate(1, sizeof *original);
    if (listed->content)
        original->text = jitscope_js_text_decode(listed->content, listed->content_size);
    struct search search = {map, source, site, .text = &original->text};
    if (jitscope_text_starts_with(listed->name, WEBPACK_SCHEME)) {
        try_webpack(&search, base, listed->name);
    } else {
        /* It should be a URL, but many tools write a plain path. */
        try_path(&search, jitscope_script_files_resolve(site, base, listed->name, true));
        try_path(&search, jitscope_script_files_resolve(site, base, listed->name, false));
    }
    original->has_changed = search.finding == DIFFERENT;
    original->file = search.path ? jitscope_must_format("%s%s", search.path,
                                                        original->has_changed ? JITSCOPE_AS_BUILT : "")
                                 : jitscope_must_format("%.*s", LONGEST_NAME, listed->name);
    free(search.path);
    original->is_understood =
        original->text.units && fnmatch("*.?([cm])[jt]s?(x)?([?]*)", listed->name, FNM_EXTMATCH) == 0;
    original->tokens = jitscope_js_tokens_scan(&original->text);
    return original;
}

void jitscope_original_destroy(struct jitscope_original *original) {
    if (!original)
        return;
    free(original->file);
    free(original->tokens.list.items);
    jitscope_js_text_free(&original->text);
    free(original);
}
