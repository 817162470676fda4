/* Tells what a build of a program can do by the texts in it, where it has no version to go by. */
#ifndef JITSCOPE_PROFILER_VM_BINARY_TEXT_H
#define JITSCOPE_PROFILER_VM_BINARY_TEXT_H

#include <stdbool.h>

/* Whether an ELF file has the text, which is short, among its constants or the names that it links to. */
bool jitscope_binary_text_holds(int fd, const char *text);

/* The same for any file that a word of a command line names, directly or through PATH. */
bool jitscope_binary_text_in_command(const char *command, const char *text);

#endif
