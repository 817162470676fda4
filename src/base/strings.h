/* Interning: each distinct run of bytes is stored once and numbered from 1. Zero the set to start. */
#ifndef JITSCOPE_BASE_STRINGS_H
#define JITSCOPE_BASE_STRINGS_H

#include <stdint.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/hash_index.h"
#include "base/table.h"

struct jitscope_string {
    const char *text; /* NUL-terminated; stays where it is until the set is freed */
    size_t size;
};

struct jitscope_strings {
    JITSCOPE_ARRAY(struct jitscope_string) list; /* number N is item N - 1 */
    struct jitscope_hash_index numbers;
    struct jitscope_arena arena;
};

void jitscope_strings_free(struct jitscope_strings *strings);

/* Returns the number of these bytes, adding them if they are new; 0 when memory runs out. */
uint32_t jitscope_strings_add(struct jitscope_strings *strings, const void *bytes, size_t size);

/* Returns their number, or 0 if they are not in the set. */
uint32_t jitscope_strings_find(const struct jitscope_strings *strings, const void *bytes, size_t size);

/* These return the set's own copy, so that equal texts are equal pointers; NULL when memory runs out. */
const char *jitscope_strings_intern_bytes(struct jitscope_strings *strings, const void *bytes, size_t size);
const char *jitscope_strings_intern(struct jitscope_strings *strings, const char *text);

static inline const char *jitscope_strings_text(const struct jitscope_strings *strings, uint32_t number) {
    return strings->list.items[number - 1].text;
}

#endif
