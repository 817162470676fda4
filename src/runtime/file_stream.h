#ifndef JITSCOPE_RUNTIME_FILE_STREAM_H
#define JITSCOPE_RUNTIME_FILE_STREAM_H

#include <stdio.h>

#include "format/profraw_write.h"

struct jitscope_stream jitscope_stream_to_file(FILE *file);

/* Writes a whole file's contents. Returns 0 or a negative errno. */
typedef int jitscope_contents_fn(void *context, struct jitscope_stream *stream);

/* Puts the contents in the place of `path`, or fails and leaves the old file. */
int jitscope_file_replace(const char *path, jitscope_contents_fn *contents, void *context);

#endif
