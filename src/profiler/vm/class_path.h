/* Where a JVM's command line says that its classes are. */
#ifndef JITSCOPE_PROFILER_VM_CLASS_PATH_H
#define JITSCOPE_PROFILER_VM_CLASS_PATH_H

#include <stdbool.h>

#include "base/array.h"

struct jitscope_class_path_entry {
    char *path; /* absolute, without links */
    bool is_folder;
};

typedef JITSCOPE_ARRAY(struct jitscope_class_path_entry) jitscope_class_path;

/* The entries that exist, in order. `command` has its words joined by spaces. */
jitscope_class_path jitscope_class_path_of(const char *command);
void jitscope_class_path_free(jitscope_class_path *entries);

/* `class` is spelled as in "java/util/HashMap". */
bool jitscope_class_path_holds(const struct jitscope_class_path_entry *entry, const char *class);

#endif
