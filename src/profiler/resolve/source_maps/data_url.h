/* A data: URL (RFC 2397), in base64 or with percent escapes. */
#ifndef JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_DATA_URL_H
#define JITSCOPE_PROFILER_RESOLVE_SOURCE_MAPS_DATA_URL_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

bool jitscope_data_url_is_one(const char *url);

/* Overwrites the URL with its contents, which are never longer. Returns 0 or -EINVAL. */
int jitscope_data_url_decode(char *url, struct jitscope_error *error, size_t *size_out);

#endif
