#include "base/must.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Process-wide, as memory is. */
static void (*last_resort)(void);

void jitscope_must_set_last_resort(void (*function)(void)) {
    last_resort = function;
}

void jitscope_must_give_up(void) {
    fputs("jitscope: out of memory; raise the memory limit or use a smaller input\n", stderr);
    if (last_resort)
        last_resort();
    _exit(EXIT_FAILURE);
}

void *jitscope_must_allocate(size_t count, size_t item_size) {
    return jitscope_must_have(calloc(count ? count : 1, item_size));
}

void *jitscope_must_copy(const void *items, size_t count, size_t item_size) {
    return count ? memcpy(jitscope_must_check(reallocarray(NULL, count, item_size)), items, count * item_size)
                 : NULL;
}

char *jitscope_must_vformat(const char *format, va_list arguments) {
    char *text;
    jitscope_must_succeed(vasprintf(&text, format, arguments));
    return text;
}

char *jitscope_must_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = jitscope_must_vformat(format, arguments);
    va_end(arguments);
    return text;
}
