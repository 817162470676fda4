#include "profiler/report/places.h"

#include <errno.h>

#include "base/text.h"
#include "profiler/store/texts.h"
#include "profiler/vm/package.h"

int jitscope_places_fail(struct jitscope_error *error, const char *sort, const char *place) {
    return jitscope_error_set(error, -ENOENT,
                              "no function is in a %s `%.200s`; `jitscope report --by file` lists the files",
                              sort, place);
}

/* ---- Paths ---- */

/* Whether `part` stands in `path` from the start of a component to the end, or to one of `endings`. */
static bool has_components(const char *path, const char *part, const char *endings) {
    size_t length = strlen(part);
    for (const char *at = path; length && (at = strstr(at, part)); at++)
        if ((at == path || (*part != '/' && at[-1] == '/')) && (!at[length] || strchr(endings, at[length])))
            return true;
    return false;
}

static bool choose_components(const struct jitscope_recording *recording, const char *part,
                              const char *endings, bool *chosen) {
    /* A function's file may be only the end of the path, as Java's is. */
    struct jitscope_table files = {0};
    for (size_t i = 0; i < recording->source_files.count; i++)
        if (has_components(recording->source_files.items[i].path, part, endings))
            jitscope_must_succeed(
                jitscope_table_put(&files, (uintptr_t)recording->source_files.items[i].file, true));
    bool found = false;
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        if (has_components(function->file, part, endings) ||
            has_components(function->module, part, endings) ||
            jitscope_table_get(&files, (uintptr_t)function->file))
            chosen[i] = found = true;
    }
    jitscope_table_free(&files);
    return found;
}

bool jitscope_places_choose_path(const struct jitscope_recording *recording, const char *path, bool *chosen) {
    char *part = *path == '.' ? realpath(path, NULL) : NULL;
    part = part ? part : jitscope_must_format("%s", path + (jitscope_text_starts_with(path, "./") ? 2 : 0));
    for (size_t length = strlen(part); length && part[length - 1] == '/';)
        part[--length] = '\0';
    bool found = choose_components(recording, part, "/", chosen);
    free(part);
    return found;
}

/* ---- Packages ---- */

static bool starts_with_whole(const char *text, const char *start, const char *endings) {
    return *start && jitscope_text_starts_with(text, start) && strchr(endings, text[strlen(start)]);
}

/* Python's a.b is the folder a/b, or the file a/b.py. But npm's lodash.merge is no part of lodash. */
static bool is_installed_in(const struct jitscope_function *function, const char *name, const char *as_path) {
    struct jitscope_vm_package package = jitscope_vm_package_of(function);
    return package.kind == JITSCOPE_PACKAGE_INSTALLED &&
           (starts_with_whole(package.name, name, "/") ||
            (strlen(as_path) >= package.length && starts_with_whole(package.name, as_path, "/.")));
}

bool jitscope_places_choose_package(const struct jitscope_recording *recording, const char *name,
                                    bool *chosen) {
    char *as_path = jitscope_must_format("%s", name);
    for (char *dot = as_path; (dot = strchr(dot, '.'));)
        *dot = '/';
    bool found = false;
    for (size_t i = 0; i < recording->functions.count; i++) {
        const struct jitscope_function *function = &recording->functions.items[i];
        bool is_scope = starts_with_whole(function->name, name, ".:") && function->name[strlen(name)];
        if (is_scope || is_installed_in(function, name, as_path))
            chosen[i] = found = true;
    }
    found = found || choose_components(recording, as_path, "/.", chosen);
    free(as_path);
    return found;
}

void jitscope_places_find_dependencies(struct jitscope_recording *recording, const char **packages) {
    struct jitscope_table own = {0};
    for (size_t i = 0; i < recording->functions.count; i++) {
        struct jitscope_vm_package package = jitscope_vm_package_of(&recording->functions.items[i]);
        if (package.kind == JITSCOPE_PACKAGE_MAIN)
            jitscope_must_succeed(jitscope_table_put(
                &own, (uintptr_t)jitscope_recording_text_part(recording, package.name, package.length),
                true));
    }
    for (size_t i = 0; i < recording->functions.count; i++) {
        struct jitscope_vm_package package = jitscope_vm_package_of(&recording->functions.items[i]);
        if (!package.length)
            continue;
        const char *name = jitscope_recording_text_part(recording, package.name, package.length);
        if (package.kind == JITSCOPE_PACKAGE_INSTALLED ||
            (own.count && !jitscope_table_get(&own, (uintptr_t)name)))
            packages[i] = name;
    }
    jitscope_table_free(&own);
}
