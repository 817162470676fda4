#include "base/strings.h"

#include <string.h>

void jitscope_strings_free(struct jitscope_strings *strings) {
    free(strings->list.items);
    jitscope_table_free(&strings->numbers);
    jitscope_arena_free(&strings->arena);
    *strings = (struct jitscope_strings){0};
}

/* Two strings with one hash take neighbouring keys. Leaves `key` at the free one if the bytes are new. */
static uint32_t probe(const struct jitscope_strings *strings, const void *bytes, size_t size, uint64_t *key) {
    *key = jitscope_hash_bytes(bytes, size);
    for (uint64_t number; (number = jitscope_table_get(&strings->numbers, *key)); ++*key) {
        const struct jitscope_string *known = &strings->list.items[number - 1];
        if (known->size == size && (size == 0 || memcmp(known->text, bytes, size) == 0))
            return (uint32_t)number;
    }
    return 0;
}

uint32_t jitscope_strings_find(const struct jitscope_strings *strings, const void *bytes, size_t size) {
    uint64_t key;
    return probe(strings, bytes, size, &key);
}

uint32_t jitscope_strings_add(struct jitscope_strings *strings, const void *bytes, size_t size) {
    uint64_t key;
    size_t number = probe(strings, bytes, size, &key);
    if (number)
        return (uint32_t)number;
    number = strings->list.count + 1;
    const char *copy = jitscope_arena_copy(&strings->arena, bytes, size);
    if (!copy || number > UINT32_MAX || JITSCOPE_ARRAY_RESERVE(&strings->list, number) < 0 ||
        jitscope_table_put(&strings->numbers, key, number) < 0)
        return 0;
    strings->list.items[strings->list.count++] = (struct jitscope_string){copy, size};
    return (uint32_t)number;
}

const char *jitscope_strings_intern(struct jitscope_strings *strings, const char *text) {
    uint32_t number = jitscope_strings_add(strings, text, strlen(text));
    return number ? jitscope_strings_text(strings, number) : NULL;
}
