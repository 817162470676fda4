#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

int jitscope_error_set(struct jitscope_error *error, int code, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
    return code;
}

int jitscope_error_prefix(struct jitscope_error *error, int code, const char *context) {
    if (!error)
        return code;
    struct jitscope_error inner = *error;
    return jitscope_error_set(error, code, "%s: %s", context, inner.message);
}
