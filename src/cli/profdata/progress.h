/* Standard error, shared between messages from any thread and a line of progress. The line appears only on a
 * terminal, and only once the work has taken long enough to wonder about. */
#ifndef JITSCOPE_CLI_PROFDATA_PROGRESS_H
#define JITSCOPE_CLI_PROFDATA_PROGRESS_H

#include <stddef.h>

void jitscope_progress_start(size_t total);
void jitscope_progress_step(void);
void jitscope_progress_clear(void);

/* Prints "jitscope: PREFIX MESSAGE" on a line of its own. */
void jitscope_progress_say(const char *prefix, const char *message);

#endif
