/* Finding the functions of a file, a folder or a package, as a user names those. */
#ifndef JITSCOPE_PROFILER_REPORT_PLACES_H
#define JITSCOPE_PROFILER_REPORT_PLACES_H

#include "profiler/store/recording.h"

/* These set the flags of the functions that they find, and say whether there were any. */

/* `path` is whole components of a source's or a binary's path: "app.js", "src/util" or "/srv/app". One that
 * starts with a dot is relative to the current folder. */
bool jitscope_places_choose_path(const struct jitscope_recording *recording, const char *path, bool *chosen);

/* An installed package, or a part of one; failing that, a package or namespace of the program's own. */
bool jitscope_places_choose_package(const struct jitscope_recording *recording, const char *name,
                                    bool *chosen);

/* Says that no function is in the place, which is a `sort` such as "package", and returns -ENOENT. */
int jitscope_places_fail(struct jitscope_error *error, const char *sort, const char *place);

/* Sets `packages[i]` to one of the recording's texts for each function that belongs to a dependency. */
void jitscope_places_find_dependencies(struct jitscope_recording *recording, const char **packages);

#endif
