#include "profiler/vm/source_tree.h"

#include <dirent.h>
#include <unistd.h>

#include "base/must.h"
#include "base/strings.h"
#include "base/text.h"
#include "profiler/vm/class_path.h"
#include "profiler/vm/class_source.h"

enum {
    MOST_FOLDERS = 4000,
    MOST_ENTRIES = 100000, /* of all those folders */
    MOST_ROOTS = 1000,
    DEEPEST_MODULE = 4, /* below its project */
    DEEPEST_OUTPUT = 5, /* below its module, as is build/install/app/lib/app.jar */
};

/* Paths are absolute, and equal ones are equal pointers. */
struct root {
    const char *path;
    const char *module;
    const char *project; /* the folder in which the search began */
};

struct jitscope_source_tree {
    const char *folder, *command;
    bool is_read;
    struct jitscope_strings paths;
    struct jitscope_table searched;
    size_t entry_count;
    JITSCOPE_ARRAY(struct root) roots;
    jitscope_class_path class_path;
};

void jitscope_paths_free(jitscope_paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        free(paths->items[i]);
    free(paths->items);
}

struct jitscope_source_tree *jitscope_source_tree_create(const char *folder, const char *command) {
    struct jitscope_source_tree *tree = jitscope_must_allocate(1, sizeof *tree);
    *tree = (struct jitscope_source_tree){.folder = folder, .command = command};
    return tree;
}

void jitscope_source_tree_destroy(struct jitscope_source_tree *tree) {
    if (!tree)
        return;
    jitscope_strings_free(&tree->paths);
    jitscope_table_free(&tree->searched);
    free(tree->roots.items);
    jitscope_class_path_free(&tree->class_path);
    free(tree);
}

/* ---- Paths ---- */

static const char *take_path(struct jitscope_source_tree *tree, char *path) {
    const char *kept = jitscope_must_have(jitscope_strings_intern(&tree->paths, path));
    free(path);
    return kept;
}

/* "" above the last. */
static const char *parent_of(struct jitscope_source_tree *tree, const char *path) {
    return take_path(
        tree, jitscope_must_format("%.*s", JITSCOPE_MAX(jitscope_text_folder_length(path) - 1, 0), path));
}

static bool has(const char *folder, const char *name) {
    char *path = jitscope_must_format("%s/%s", folder, name);
    bool exists = *folder && access(path, F_OK) == 0;
    free(path);
    return exists;
}

static bool lies_in(const char *path, const char *folder) {
    return jitscope_text_starts_with(path, folder) && (!path[strlen(folder)] || path[strlen(folder)] == '/');
}

/* ---- Roots ---- */

static void add_root(struct jitscope_source_tree *tree, struct root root) {
    for (size_t i = 0; i < tree->roots.count; i++)
        if (tree->roots.items[i].path == root.path)
            return;
    if (tree->roots.count < MOST_ROOTS)
        JITSCOPE_MUST_APPEND(&tree->roots, root);
}

static bool is_language(const char *name) {
    const struct jitscope_language *it = jitscope_class_languages;
    while (it->folder && strcmp(it->folder, name) != 0)
        it++;
    return it->folder;
}

static bool is_output(const char *name) {
    return strcmp(name, "target") == 0 || strcmp(name, "build") == 0 || strcmp(name, "node_modules") == 0;
}

struct visit {
    const char *path;
    const char *module; /* once the search is in its "src" */
    int levels_left;
};

typedef JITSCOPE_ARRAY(struct visit) visit_list;

static void consider(struct jitscope_source_tree *tree, struct visit from, const struct dirent *entry,
                     const char *project, visit_list *visits) {
    const char *name = entry->d_name;
    bool is_sources = !from.module && strcmp(name, "src") == 0;
    if (*name == '.' || entry->d_type == DT_REG || is_output(name) ||
        (entry->d_type == DT_LNK && !is_sources && !from.module))
        return;
    const char *path = take_path(tree, jitscope_must_format("%s/%s", from.path, name));
    if (is_sources || is_language(name))
        add_root(tree, (struct root){path, from.module ? from.module : from.path, project});
    if (is_sources)
        JITSCOPE_MUST_APPEND(visits, (struct visit){path, from.path, 1});
    else if (from.levels_left && !(from.module && is_language(name)))
        JITSCOPE_MUST_APPEND(visits, (struct visit){path, from.module, from.levels_left - 1});
}

/* Breadth first, so that the bounds cut off only what is far away. */
static void add_roots_below(struct jitscope_source_tree *tree, const char *folder, const char *project,
                            int levels) {
    visit_list visits = {0};
    JITSCOPE_MUST_APPEND(&visits, (struct visit){folder, NULL, levels});
    for (size_t i = 0; i < visits.count && tree->searched.count < MOST_FOLDERS; i++) {
        struct visit visit = visits.items[i];
        uint64_t reach = (uint64_t)visit.levels_left + 1;
        if (jitscope_table_get(&tree->searched, (uintptr_t)visit.path) >= reach)
            continue;
        jitscope_must_succeed(jitscope_table_put(&tree->searched, (uintptr_t)visit.path, reach));
        DIR *listing = opendir(visit.path);
        if (!listing)
            continue;
        for (const struct dirent *entry; tree->entry_count++ < MOST_ENTRIES && (entry = readdir(listing));)
            consider(tree, visit, entry, project, &visits);
        closedir(listing);
    }
    free(visits.items);
}

static bool is_built(const char *folder) {
    static const char *const files[] = {"pom.xml",      "settings.gradle",  "settings.gradle.kts",
                                        "build.gradle", "build.gradle.kts", "build.sbt"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(files); i++)
        if (has(folder, files[i]))
            return true;
    return false;
}

/* The module whose build made an entry of the class path, or NULL. */
static const char *module_of(struct jitscope_source_tree *tree, const char *entry) {
    const char *folder = entry;
    for (int level = 0; level < DEEPEST_OUTPUT; level++) {
        bool was_output = is_output(jitscope_text_base_name(folder));
        folder = parent_of(tree, folder);
        if (has(folder, "src/main") || has(folder, "src/test") || (level == 0 && has(folder, "src")) ||
            (was_output && (level <= 1 || is_built(folder) || has(folder, "src"))))
            return folder;
    }
    return NULL;
}

static const char *project_of(struct jitscope_source_tree *tree, const char *module) {
    const char *project = module, *folder = module;
    for (int level = 0; level < DEEPEST_MODULE; level++)
        if (is_built(folder = parent_of(tree, folder)))
            project = folder;
    return project;
}

static void read_folders(struct jitscope_source_tree *tree) {
    tree->is_read = true;
    char *real = realpath(tree->folder, NULL);
    const char *start = tree->folder = take_path(tree, real ? real : jitscope_must_format("%s", ""));
    if (tree->command)
        tree->class_path = jitscope_class_path_of(tree->command);
    add_root(tree, (struct root){start, start, start});
    for (int levels = 0; levels <= DEEPEST_MODULE; levels += DEEPEST_MODULE) {
        for (size_t i = 0; i < tree->class_path.count; i++) {
            const struct jitscope_class_path_entry *entry = &tree->class_path.items[i];
            const char *module = module_of(tree, entry->path);
            const char *project = module ? project_of(tree, module) : NULL;
            if (module)
                add_roots_below(tree, levels ? project : module, project, levels);
        }
        add_roots_below(tree, start, start, levels);
    }
}

/* ---- Searching ---- */

struct search {
    const char *file;
    char *stem;
    jitscope_paths found;
};

static bool try_path(struct search *search, char *path) {
    char *real = jitscope_class_source_has_package(path, search->file) ? realpath(path, NULL) : NULL;
    free(path);
    if (!real)
        return false;
    for (size_t i = 0; i < search->found.count; i++)
        if (strcmp(search->found.items[i], real) == 0) {
            free(real);
            return true;
        }
    JITSCOPE_MUST_APPEND(&search->found, real);
    return true;
}

/* Folders need not follow the package: Kotlin leaves out its start, and a small program all of it. */
static void try_root(struct search *search, const char *root) {
    for (const struct jitscope_language *it = jitscope_class_languages; it->folder; it++) {
        if (!jitscope_text_ends_with(search->file, it->extension) &&
            !jitscope_text_ends_with(search->file, ".class"))
            continue;
        const char *tail = search->stem;
        while (!try_path(search, jitscope_must_format("%s/%s%s", root, tail, it->extension)) &&
               strchr(tail, '/'))
            tail = strchr(tail, '/') + 1;
    }
}

static const struct jitscope_class_path_entry *holder_of(const struct jitscope_source_tree *tree,
                                                         const char *stem) {
    const struct jitscope_class_path_entry *holder = NULL;
    char *of_top_level = jitscope_must_format("%sKt", stem);
    for (size_t i = 0; !holder && i < tree->class_path.count; i++)
        if (jitscope_class_path_holds(&tree->class_path.items[i], stem) ||
            jitscope_class_path_holds(&tree->class_path.items[i], of_top_level))
            holder = &tree->class_path.items[i];
    free(of_top_level);
    return holder;
}

static bool is_for_tests(const char *path, const char *module) {
    return strcasestr(path + strlen(module), "test");
}

static void try_module(struct jitscope_source_tree *tree, struct search *search, const char *module,
                       const char *holder) {
    for (int is_strict = 1; is_strict >= 0 && !search->found.count; is_strict--)
        for (size_t i = 0; i < tree->roots.count; i++) {
            const struct root *root = &tree->roots.items[i];
            if (root->module == module &&
                (!is_strict || is_for_tests(root->path, module) == is_for_tests(holder, module)))
                try_root(search, root->path);
        }
}

/* An archive may hold the classes of its project's other modules, but never speaks for another project. */
static bool may_come_from(const struct root *root, const struct jitscope_class_path_entry *holder,
                          const char *module) {
    if (module)
        return holder->is_folder ? lies_in(root->module, module) : lies_in(module, root->project);
    return !strstr(holder->path, "/.m2/") && !strstr(holder->path, "/.gradle/");
}

static void narrow(struct jitscope_source_tree *tree, struct search *search) {
    const struct jitscope_class_path_entry *holder = holder_of(tree, search->stem);
    const char *module = holder ? module_of(tree, holder->path) : NULL;
    jitscope_paths_free(&search->found);
    search->found = (jitscope_paths){0};
    if (holder && holder->is_folder)
        try_root(search, holder->path);
    if (module)
        try_module(tree, search, module, holder->path);
    if (search->found.count)
        return;
    /* Any folder may have a Main.java, so only a package speaks for a file that is far from the run. */
    bool has_package = strchr(search->file, '/');
    for (size_t i = 0; i < tree->roots.count; i++) {
        const struct root *root = &tree->roots.items[i];
        if ((has_package || root->module == tree->folder) && (!holder || may_come_from(root, holder, module)))
            try_root(search, root->path);
    }
}

static bool try_launched(struct jitscope_source_tree *tree, struct search *search) {
    for (size_t i = 0; i < tree->class_path.count; i++) {
        const char *path = tree->class_path.items[i].path;
        if (strcmp(jitscope_text_base_name(path), jitscope_text_base_name(search->file)) == 0 &&
            try_path(search, jitscope_must_format("%s", path)))
            return true;
    }
    return false;
}

jitscope_paths jitscope_source_tree_find(struct jitscope_source_tree *tree, const char *file) {
    struct search search = {.file = file, .stem = jitscope_class_source_stem(file)};
    if (!tree->is_read)
        read_folders(tree);
    if (search.stem && *tree->folder && !try_launched(tree, &search)) {
        for (size_t i = 0; i < tree->roots.count; i++)
            try_root(&search, tree->roots.items[i].path);
        for (size_t i = 0; i < tree->class_path.count; i++)
            if (tree->class_path.items[i].is_folder)
                try_root(&search, tree->class_path.items[i].path);
        /* Archives are read only for the few classes that have a source at all. */
        if (tree->command && search.found.count)
            narrow(tree, &search);
    }
    free(search.stem);
    return search.found;
}
