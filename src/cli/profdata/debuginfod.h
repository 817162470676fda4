/* Downloading a program's debug file from the servers in DEBUGINFOD_URLS, through elfutils' libdebuginfod.
 * That is loaded only on request: it brings libcurl and some thirty more libraries, whose loading takes
 * longer than most merges. */
#ifndef JITSCOPE_CLI_PROFDATA_DEBUGINFOD_H
#define JITSCOPE_CLI_PROFDATA_DEBUGINFOD_H

#include "base/error.h"

/* Call it before any thread starts. Returns 0 or -ENOENT. */
int jitscope_debuginfod_load(struct jitscope_error *error);

/* Takes a build id in hexadecimal, and gives a path in the library's cache, to be freed. Returns 0 or a
 * negative errno. */
int jitscope_debuginfod_fetch(const char *build_id, struct jitscope_error *error, char **path_out);

#endif
