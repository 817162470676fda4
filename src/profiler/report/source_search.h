/* Where in a folder that the user named a recording's source file may be. */
#ifndef JITSCOPE_PROFILER_REPORT_SOURCE_SEARCH_H
#define JITSCOPE_PROFILER_REPORT_SOURCE_SEARCH_H

#include "base/file.h"
#include "profiler/store/recording.h"
#include "profiler/vm/source_tree.h"

/* Set the first two, and zero the rest. */
struct jitscope_source_search {
    const struct jitscope_recording *recording;
    const char *folder;
    struct jitscope_source_tree *tree;
};

void jitscope_source_search_free(struct jitscope_source_search *search);

/* Every ordinary file there that could be `file`, which was at `path` while recording if that is not NULL. */
jitscope_paths jitscope_source_search_all(struct jitscope_source_search *search, const char *file,
                                          const char *path);

/* For a file that has no checksum to tell: those that nothing in the recording speaks against. */
jitscope_paths jitscope_source_search_likely(struct jitscope_source_search *search, const char *file);

#endif
