#include "profiler/process/environment.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"

void jitscope_environment_init(struct jitscope_environment *environment) {
    *environment = (struct jitscope_environment){0};
    for (char **entry = environ; *entry; entry++)
        JITSCOPE_MUST_APPEND(&environment->entries, jitscope_must_have(strdup(*entry)));
    JITSCOPE_MUST_APPEND(&environment->entries, NULL);
}

void jitscope_environment_free(struct jitscope_environment *environment) {
    for (size_t i = 0; i < environment->entries.count; i++)
        free(environment->entries.items[i]);
    free(environment->entries.items);
}

/* The variable's entry, or the last NULL. */
static char **entry_of(const struct jitscope_environment *environment, const char *name) {
    size_t length = strlen(name);
    char **entry = environment->entries.items;
    while (*entry && (strncmp(*entry, name, length) != 0 || (*entry)[length] != '='))
        entry++;
    return entry;
}

const char *jitscope_environment_get(const struct jitscope_environment *environment, const char *name) {
    const char *entry = *entry_of(environment, name);
    return entry ? entry + strlen(name) + 1 : NULL;
}

void jitscope_environment_set(struct jitscope_environment *environment, const char *name, const char *value) {
    char **entry = entry_of(environment, name), *old = *entry;
    *entry = jitscope_must_format("%s=%s", name, value);
    if (!old)
        JITSCOPE_MUST_APPEND(&environment->entries, NULL);
    free(old);
}

char *jitscope_environment_find_program(const char *word) {
    if (strchr(word, '/'))
        return jitscope_must_have(strdup(word));
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        int length = (int)strcspn(folder, ":");
        char *path = jitscope_must_format("%.*s%s/%s", length, folder, length ? "" : ".", word);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
            return path;
        free(path);
        folder += length + (folder[length] == ':');
    }
    return NULL;
}

void jitscope_environment_name_program(struct jitscope_environment *environment, const char *word) {
    const char *given = jitscope_environment_get(environment, "_");
    struct stat named, ours;
    if (!given || stat(given, &named) < 0 || stat("/proc/self/exe", &ours) < 0 ||
        named.st_dev != ours.st_dev || named.st_ino != ours.st_ino)
        return;
    char *path = jitscope_environment_find_program(word);
    if (path)
        jitscope_environment_set(environment, "_", path);
    free(path);
}
