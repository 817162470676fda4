#ifndef JITSCOPE_CLI_COMMAND_MESSAGES_H
#define JITSCOPE_CLI_COMMAND_MESSAGES_H

enum { JITSCOPE_EXIT_USAGE = 2 };

/* Prints "jitscope: MESSAGE" to stderr, with anything unprintable spelled out, and returns `status`. */
__attribute__((format(printf, 2, 3))) int jitscope_cli_fail(int status, const char *format, ...);

/* The same for a remark that is no failure. */
__attribute__((format(printf, 1, 2))) void jitscope_cli_say(const char *format, ...);

#endif
