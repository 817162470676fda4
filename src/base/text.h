/* Names and paths come from the profiled program, and may hold any bytes. */
#ifndef JITSCOPE_BASE_TEXT_H
#define JITSCOPE_BASE_TEXT_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

/* How much of its start is printable ASCII, as nearly all of a text is. Each such byte takes one cell. */
static inline size_t jitscope_text_plain_span(const char *text) {
    size_t span = 0;
    while (text[span] >= ' ' && text[span] <= '~')
        span++;
    return span;
}

/* Whether the text is valid UTF-8 with no control characters. */
bool jitscope_text_is_printable(const char *text);

/* Appends the text with every other byte spelled \xNN, and leaves a NUL after it. */
void jitscope_text_append_printable(struct jitscope_buffer *buffer, const char *text);

/* The same, to a stream. */
void jitscope_text_print(FILE *stream, const char *text);

/* Writes a code point as UTF-8, in 5 bytes at most with the NUL. Returns whether it is printable. Nothing is
 * written for one beyond U+10FFFF. */
bool jitscope_text_encode(uint32_t point, char *text_out);

/* These three work in place. The JVM spells a character beyond U+FFFF as two surrogates; this joins them. */
void jitscope_text_join_surrogates(char *text);

/* Undoes a URL's %NN. */
void jitscope_text_unescape_url(char *text);

/* Drops the start of a character at the end, where a limit in bytes cut the text. */
void jitscope_text_drop_cut_character(char *text);

/* With its NUL; 0 for NULL. */
static inline size_t jitscope_text_size(const char *text) {
    return text ? strlen(text) + 1 : 0;
}

static inline bool jitscope_text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool jitscope_text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* What follows the last slash. */
static inline const char *jitscope_text_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The length of what precedes it, for printf's "%.*s". */
static inline int jitscope_text_folder_length(const char *path) {
    return (int)(jitscope_text_base_name(path) - path);
}

#endif
