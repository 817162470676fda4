/* A profiled program's command line, whole and as it may be shown to others. Each result is to be freed. */
#ifndef JITSCOPE_CLI_RECORD_COMMAND_LINE_H
#define JITSCOPE_CLI_RECORD_COMMAND_LINE_H

#include <sys/types.h>

char *jitscope_command_line_join(char *const *words);

/* The program and those of its arguments that name a file, with an ellipsis for each run of others. */
char *jitscope_command_line_public(char *const *words);

/* The same for a running process. */
char *jitscope_command_line_public_of_process(pid_t pid);

/* The same for a line whose words are known only by the spaces between them. */
char *jitscope_command_line_public_of_text(const char *line);

#endif
