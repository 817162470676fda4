/* Putting a sum in a file that other runs share. All return 0 or a negative errno, and on failure leave the
 * file as it was. A sum that has been merged can only be freed.
 *
 * A test suite may run thousands of short processes, so a merge takes the cheapest way that a SIGKILL cannot
 * tear. A small file is rewritten with one system call (rewrite.h). A large one has the run added where it
 * is (in_place.h), and is replaced only when it has to grow.
 */
#ifndef JITSCOPE_PGO_RUNTIME_MODULE_POOL_H
#define JITSCOPE_PGO_RUNTIME_MODULE_POOL_H

#include "pgo/runtime/file_stream.h"
#include "pgo/runtime/module/sum.h"

int jitscope_pool_append(struct jitscope_sum *sum, const char *path);

/* Without locks a merge could lose another process's run, so this appends instead, and says so. */
enum { JITSCOPE_POOL_APPENDED = 1 };
int jitscope_pool_merge(struct jitscope_sum *sum, const char *path);

/* Likewise, but always adds the file to the sum, and replaces it with what `write` then makes of the sum. */
int jitscope_pool_rewrite(struct jitscope_sum *sum, const char *path, jitscope_contents_fn *write,
                          void *context);

/* For a file that the program has opened. */
int jitscope_pool_merge_open(struct jitscope_sum *sum, FILE *file);

#endif
