/* llvm-profdata's words for a failure, which scripts search for. Our own message, with its offset and cause,
 * follows them. */
#ifndef JITSCOPE_CLI_PROFDATA_PHRASES_H
#define JITSCOPE_CLI_PROFDATA_PHRASES_H

#include "base/error.h"

/* Turns the library's "PATH: CAUSE", which came with `result`, into "PATH: PHRASE: CAUSE". */
void jitscope_phrases_insert(struct jitscope_error *error, int result, const char *path);

/* Returns the advice that llvm-profdata gives on a line after such a message, the first time that it is due;
 * otherwise NULL. Any thread may call. */
const char *jitscope_phrases_advice(const char *message);

#endif
