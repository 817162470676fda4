#include "pgo/profile/log.h"

#include <errno.h>
#include <stdarg.h>

void jitscope_profile_warn(const struct jitscope_profile *profile, const char *format, ...) {
    char *message;
    va_list arguments;
    if (!profile->options.log)
        return;
    va_start(arguments, format);
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    profile->options.log(profile->options.log_context, JITSCOPE_PROFILE_WARNING, message);
    free(message);
}

int jitscope_profile_report(const struct jitscope_profile_options *options, int result,
                            const struct jitscope_error *error) {
    if (result < 0 && options->log)
        options->log(options->log_context, JITSCOPE_PROFILE_ERROR,
                     result == -ENOMEM ? "out of memory" : error->message);
    return result;
}
