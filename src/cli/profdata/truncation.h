/* Inputs are mapped, so one that is cut short while it is read raises SIGBUS. A program that is still writing
 * its profile does that. Part of the input may have been added by then, so the command can only fail. */
#ifndef JITSCOPE_CLI_PROFDATA_TRUNCATION_H
#define JITSCOPE_CLI_PROFDATA_TRUNCATION_H

/* Names the file that this thread is about to read; NULL when it is done. Meanwhile, such a fault ends the
 * process with an error, not a crash. */
void jitscope_truncation_watch(const char *path);

#endif
