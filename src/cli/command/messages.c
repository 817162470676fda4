#include "cli/command/messages.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/must.h"
#include "base/text.h"

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments) {
    char *message = jitscope_must_vformat(format, arguments);
    fputs("jitscope: ", stderr);
    jitscope_text_print(stderr, message);
    fputc('\n', stderr);
    free(message);
}

void jitscope_cli_say(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

int jitscope_cli_fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    return status;
}
