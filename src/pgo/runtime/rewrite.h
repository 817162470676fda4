/* Giving a file that processes share new contents, so that a SIGKILL leaves either the old or the new.
 *
 * Signals must be blocked. Both calls return 0 or a negative errno, and on failure leave what the file held.
 */
#ifndef JITSCOPE_PGO_RUNTIME_REWRITE_H
#define JITSCOPE_PGO_RUNTIME_REWRITE_H

#include "pgo/runtime/file_stream.h"

/* Linux looks for a fatal signal only between the pages of a write, and no page is smaller than this. */
enum { JITSCOPE_WHOLE_WRITE_SIZE = 4096 };

/* Needs no turn. Fails if the file exists by then, or if the file system cannot promise that it does not. */
int jitscope_file_create(const char *path, jitscope_contents_fn *contents, void *context);

/* If no new file can have the owner and the place of the turn's, that is overwritten, which a death can tear.
 * `contents` may be called twice. */
int jitscope_file_rewrite(const struct jitscope_turn *turn, const char *path, jitscope_contents_fn *contents,
                          void *context);

#endif
