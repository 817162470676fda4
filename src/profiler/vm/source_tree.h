/* Finds the sources of classes (class_source.h) in projects that are laid out as by Maven, Gradle or sbt.
 *
 * No folder is read before the first search, and then a bounded number of them, once. */
#ifndef JITSCOPE_PROFILER_VM_SOURCE_TREE_H
#define JITSCOPE_PROFILER_VM_SOURCE_TREE_H

#include "base/array.h"

typedef JITSCOPE_ARRAY(char *) jitscope_paths;

void jitscope_paths_free(jitscope_paths *paths);

struct jitscope_source_tree;

/* `folder` is a root of sources, or holds projects. `command` is NULL, or what was run from that folder,
 * which must then be the current one: its class path leads to more projects, and tells their modules apart.
 * Both are borrowed. */
struct jitscope_source_tree *jitscope_source_tree_create(const char *folder, const char *command);
void jitscope_source_tree_destroy(struct jitscope_source_tree *tree);

/* The absolute paths of the files that can be the one. If there are several, nothing says which it is. */
jitscope_paths jitscope_source_tree_find(struct jitscope_source_tree *tree, const char *file);

#endif
