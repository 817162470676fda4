#include "format/profiler/java_name.h"

#include <ctype.h>

#include "base/text.h"

#define LAMBDA "$$Lambda"

/* JVMTI puts a dot before a hidden class's address, and HotSpot's own symbol has a plus. */
static size_t length_without_address(const char *class) {
    enum { FEWEST_DIGITS = 8 };
    const char *mark = strrchr(class, '+');
    size_t digits = mark && jitscope_text_starts_with(mark, "+0x") ? strspn(mark + 3, "0123456789abcdef") : 0;
    return digits >= FEWEST_DIGITS && !mark[3 + digits] ? (size_t)(mark - class) : strcspn(class, ".");
}

static size_t lasting_length(const char *class) {
    size_t length = length_without_address(class), stem = length, marker = strlen(LAMBDA "$");
    while (stem > 0 && isdigit((unsigned char)class[stem - 1]))
        stem--;
    bool is_numbered =
        stem < length && stem >= marker && memcmp(class + stem - marker, LAMBDA "$", marker) == 0;
    return is_numbered ? stem - 1 : length;
}

static char *join(struct jitscope_arena *arena, const char *head, size_t head_length, const char *separator,
                  const char *tail) {
    size_t size = head_length + strlen(separator) + strlen(tail) + 1;
    char *text = jitscope_arena_allocate(arena, size, 1);
    if (text) {
        snprintf(text, size, "%.*s%s%s", (int)head_length, head, separator, tail);
        jitscope_text_join_surrogates(text);
    }
    return text;
}

const char *jitscope_java_name_method(struct jitscope_arena *arena, const char *class, const char *method) {
    char *name = join(arena, class, lasting_length(class), ".", method);
    for (char *slash = name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    return name;
}

/* A class with no file would be shown in that of the method that it is inlined into. */
const char *jitscope_java_name_file(struct jitscope_arena *arena, const char *class, const char *source) {
    return source ? join(arena, class, (size_t)jitscope_text_folder_length(class), "", source)
                  : join(arena, class, lasting_length(class), "", ".class");
}
