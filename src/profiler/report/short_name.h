#ifndef JITSCOPE_PROFILER_REPORT_SHORT_NAME_H
#define JITSCOPE_PROFILER_REPORT_SHORT_NAME_H

#include <stddef.h>

/* Shortens a name, such as one of C++ or Java, towards `width` bytes, and no further than it must. First go
 * its parameters, then its template arguments, then its outer scopes. Free it. */
char *jitscope_short_name(const char *name, size_t width);

#endif
