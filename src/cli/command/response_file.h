/* Arguments of the form @FILE, which stand for the words in that file, as they do for LLVM's tools. */
#ifndef JITSCOPE_CLI_COMMAND_RESPONSE_FILE_H
#define JITSCOPE_CLI_COMMAND_RESPONSE_FILE_H

#include "base/arena.h"
#include "base/error.h"
#include "cli/command/command.h"

/* Appends the words of a file's contents, which are kept in the arena. Returns 0, or -EBADMSG for bytes that
 * are not 8-bit text. */
int jitscope_response_split(const void *bytes, size_t size, struct jitscope_arena *arena,
                            struct jitscope_error *error, jitscope_words *words);

/* Replaces a command line with one that has no @FILE left, and that lasts as long as the process. An @ before
 * a name that no file has is left as it is. Returns 0, or an exit status after a message. */
int jitscope_response_expand(int *argc, char ***argv);

/* The files that were expanded, which no output may replace. */
const jitscope_words *jitscope_response_paths(void);

#endif
