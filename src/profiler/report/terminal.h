/* Text for people: fitted to the terminal's width, and coloured only where colour is wanted. */
#ifndef JITSCOPE_PROFILER_REPORT_TERMINAL_H
#define JITSCOPE_PROFILER_REPORT_TERMINAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define JITSCOPE_ANY_WIDTH SIZE_MAX
#define JITSCOPE_ELLIPSIS "…"

enum jitscope_style {
    JITSCOPE_STYLE_PLAIN,
    JITSCOPE_STYLE_HEADING,
    JITSCOPE_STYLE_FAINT,
    JITSCOPE_STYLE_HOT,
    JITSCOPE_STYLE_WARM,
    JITSCOPE_STYLE_GOOD,
    JITSCOPE_STYLE_SOURCE,
};

struct jitscope_terminal {
    FILE *stream;
    size_t width; /* or JITSCOPE_ANY_WIDTH */
    bool colour;
};

/* $COLUMNS sets the width even of a pipe. $NO_COLOR and TERM=dumb turn colour off. */
struct jitscope_terminal jitscope_terminal_of(FILE *stream);

/* These three take text that has been made printable. */
size_t jitscope_terminal_measure(const char *text);
/* The bytes of the longest start of the text that is at most `width` cells wide. */
size_t jitscope_terminal_fit(const char *text, size_t width);
void jitscope_terminal_write(const struct jitscope_terminal *terminal, enum jitscope_style style,
                             const char *text, size_t size);

/* Prints any text, broken into lines between words. */
__attribute__((format(printf, 3, 4))) void jitscope_terminal_say(const struct jitscope_terminal *terminal,
                                                                 enum jitscope_style style,
                                                                 const char *format, ...);

/* Prints any text as one line, without what does not fit. */
__attribute__((format(printf, 3, 4))) void jitscope_terminal_line(const struct jitscope_terminal *terminal,
                                                                  enum jitscope_style style,
                                                                  const char *format, ...);

/* The style that draws the eye to a large share, given in percent. */
enum jitscope_style jitscope_style_of_share(double percent);

#endif
