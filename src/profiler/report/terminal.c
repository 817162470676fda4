#include "profiler/report/terminal.h"

#include <locale.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

#include "base/must.h"
#include "base/text.h"

enum { USUAL_WIDTH = 80, HOT_PERCENT = 10, WARM_PERCENT = 2 };

static size_t width_of(FILE *stream, bool interactive) {
    const char *columns = getenv("COLUMNS");
    long asked = columns ? strtol(columns, NULL, 10) : 0;
    if (asked > 0)
        return (size_t)asked;
    if (!interactive)
        return JITSCOPE_ANY_WIDTH;
    struct winsize window;
    return ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_WIDTH;
}

struct jitscope_terminal jitscope_terminal_of(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR"), *kind = getenv("TERM");
    bool interactive = isatty(fileno(stream));
    bool refused = (no_colour && *no_colour) || (kind && strcmp(kind, "dumb") == 0);
    return (struct jitscope_terminal){stream, width_of(stream, interactive), interactive && !refused};
}

/* Returns the bytes of the character at `text`, and adds its cells to `width`. */
static size_t step(const char *text, size_t *width) {
    if ((unsigned char)*text < 0x80) {
        ++*width;
        return 1;
    }
    /* Names are UTF-8 whatever the user's locale is. */
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(utf8);
    wchar_t character = 0;
    ssize_t size = (ssize_t)mbrtowc(&character, text, MB_CUR_MAX, &(mbstate_t){0});
    int cells = size > 0 ? wcwidth(character) : 1;
    uselocale(previous);
    *width += cells < 0 ? 1 : (size_t)cells;
    return size > 0 ? (size_t)size : 1;
}

size_t jitscope_terminal_measure(const char *text) {
    size_t width = 0;
    while (*text)
        text += step(text, &width);
    return width;
}

size_t jitscope_terminal_fit(const char *text, size_t width) {
    size_t size = 0, used = 0;
    while (text[size]) {
        size_t next = step(text + size, &used);
        if (used > width)
            break;
        size += next;
    }
    return size;
}

void jitscope_terminal_write(const struct jitscope_terminal *terminal, enum jitscope_style style,
                             const char *text, size_t size) {
    static const char *const codes[] = {
        [JITSCOPE_STYLE_HEADING] = "1", [JITSCOPE_STYLE_FAINT] = "2", [JITSCOPE_STYLE_HOT] = "31",
        [JITSCOPE_STYLE_WARM] = "33",   [JITSCOPE_STYLE_GOOD] = "32", [JITSCOPE_STYLE_SOURCE] = "36",
    };
    bool styled = terminal->colour && style != JITSCOPE_STYLE_PLAIN;
    if (styled)
        fprintf(terminal->stream, "\033[%sm", codes[style]);
    fwrite_unlocked(text, 1, size, terminal->stream);
    if (styled)
        fputs("\033[m", terminal->stream);
}

static size_t line_size(const char *text, size_t width) {
    size_t size = jitscope_terminal_fit(text, width), ignored = 0;
    if (!text[size])
        return size;
    const char *space = memrchr(text, ' ', size + 1);
    if (space && space > text)
        return (size_t)(space - text);
    return size ? size : step(text, &ignored);
}

/* Returns a string to be freed. */
__attribute__((format(printf, 1, 0))) static char *format_printable(const char *format, va_list arguments) {
    char *message = jitscope_must_vformat(format, arguments);
    struct jitscope_buffer printable = {0};
    jitscope_text_append_printable(&printable, message);
    free(message);
    return jitscope_must_have(printable.data);
}

void jitscope_terminal_say(const struct jitscope_terminal *terminal, enum jitscope_style style,
                           const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = format_printable(format, arguments);
    va_end(arguments);
    for (const char *text = message; *text; text += strspn(text, " ")) {
        size_t size = line_size(text, terminal->width);
        jitscope_terminal_write(terminal, style, text, size);
        fputc('\n', terminal->stream);
        text += size;
    }
    free(message);
}

void jitscope_terminal_line(const struct jitscope_terminal *terminal, enum jitscope_style style,
                            const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_printable(format, arguments);
    va_end(arguments);
    bool fits = jitscope_terminal_measure(text) <= terminal->width;
    jitscope_terminal_write(terminal, style, text, jitscope_terminal_fit(text, terminal->width - !fits));
    fputs(fits ? "\n" : JITSCOPE_ELLIPSIS "\n", terminal->stream);
    free(text);
}

enum jitscope_style jitscope_style_of_share(double percent) {
    if (percent >= HOT_PERCENT)
        return JITSCOPE_STYLE_HOT;
    return percent >= WARM_PERCENT ? JITSCOPE_STYLE_WARM : JITSCOPE_STYLE_PLAIN;
}
