/* A runtime names a script by whatever it was given: a path, a URL with a password, or the script's own text.
 * Each function here returns a text to be freed, or NULL if the text can be shown as it is. */
#ifndef JITSCOPE_PROFILER_REPORT_SCRIPT_NAME_H
#define JITSCOPE_PROFILER_REPORT_SCRIPT_NAME_H

#include <stdbool.h>

#define JITSCOPE_HIDDEN_SCRIPT "[script]"

/* For any text: drops a URL's user and password, and all from its query or from a data: URL's contents on. */
char *jitscope_script_name_trim_url(const char *text);

/* Leaves no more than the name of a file. */
char *jitscope_script_name_redact(const char *script);

/* V8 joins a function's name and its script's with a space, so a script whose name has spaces may be found in
   the function's. Returns the function's own name. */
char *jitscope_script_name_detach(const char *function, const char *script);

#endif
