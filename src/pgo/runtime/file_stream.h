/* Ways to put a profile in a file. All return 0 or a negative errno, and on failure leave what the file held.
 */
#ifndef JITSCOPE_PGO_RUNTIME_FILE_STREAM_H
#define JITSCOPE_PGO_RUNTIME_FILE_STREAM_H

#include <stdio.h>

#include "format/pgo/profraw_write.h"
#include "pgo/runtime/shared_file.h"

struct jitscope_byte_stream jitscope_byte_stream_to_file(FILE *file);

/* Writes a whole file's contents. Returns 0 or a negative errno. */
typedef int jitscope_contents_fn(void *context, struct jitscope_byte_stream *stream);

/* A jitscope_contents_fn for a struct jitscope_buffer. */
int jitscope_contents_of_buffer(void *context, struct jitscope_byte_stream *stream);

/* Puts a new file in the place of `path`. */
int jitscope_file_replace(const char *path, jitscope_contents_fn *contents, void *context);

/* For a turn that began with O_APPEND. Needs no other descriptor, and with a lock no memory. */
int jitscope_file_append(const struct jitscope_turn *turn, jitscope_contents_fn *contents, void *context);

/* Writes over an open file. A death meanwhile can leave it torn. */
int jitscope_file_overwrite(int fd, jitscope_contents_fn *contents, void *context);

#endif
