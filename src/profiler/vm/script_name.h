/* A runtime names a script by whatever it was given: a path, a URL with a password, or the script's own text.
 * A text that is returned is to be freed; NULL means that the text can be shown as it is. */
#ifndef JITSCOPE_PROFILER_VM_SCRIPT_NAME_H
#define JITSCOPE_PROFILER_VM_SCRIPT_NAME_H

#include <stdbool.h>

#define JITSCOPE_HIDDEN_SCRIPT "[script]"

/* For any text: drops a URL's user and password, and all from its query or from a data: URL's contents on. */
char *jitscope_script_name_trim_url(const char *text);

/* Leaves no more than the name of a file. */
char *jitscope_script_name_redact(const char *script);

/* The path of a file: URL, or of a module that was imported with a query; NULL for any other name. */
char *jitscope_script_name_path(const char *script);

/* Whether it starts at the root, or with a URL's scheme. */
bool jitscope_script_name_is_rooted(const char *script);

/* Whether a text has punctuation that is common in code, and rare in the names of files and functions. */
bool jitscope_script_name_may_be_code(const char *text);

#endif
