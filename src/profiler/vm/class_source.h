/* What a class tells of its source: a package and a file's name, as in "shop/Till.java". If it was compiled
 * without even that, "shop/Till.class" stands for the file. */
#ifndef JITSCOPE_PROFILER_VM_CLASS_SOURCE_H
#define JITSCOPE_PROFILER_VM_CLASS_SOURCE_H

#include <stdbool.h>

struct jitscope_language {
    const char *folder; /* as Maven and Gradle name it */
    const char *extension;
};

/* Ends with a zeroed one. */
extern const struct jitscope_language jitscope_class_languages[];

/* Whether a file is named in this way. It is then no path, and is found through source_tree.h. */
bool jitscope_class_source_is_one(const char *file);

/* For a function that has no file: the one that its name implies, to be freed; or NULL. */
char *jitscope_class_source_of_function(const char *name);

/* "shop/Till", to be freed; or NULL for a class that the VM made up. */
char *jitscope_class_source_stem(const char *file);

/* Whether there is an ordinary file at `path` that declares the package of `file`. */
bool jitscope_class_source_has_package(const char *path, const char *file);

#endif
