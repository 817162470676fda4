#include "base/strings.h"

#include <string.h>

void jitscope_strings_free(struct jitscope_strings *strings) {
    free(strings->list.items);
    jitscope_hash_index_free(&strings->numbers);
    jitscope_arena_free(&strings->arena);
    *strings = (struct jitscope_strings){0};
}

static struct jitscope_hash_slot *slot_for(const struct jitscope_strings *strings, const void *bytes,
                                           size_t size, uint32_t hash) {
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(&strings->numbers, hash);
    for (; slot->number; slot = jitscope_hash_index_next(&strings->numbers, slot)) {
        const struct jitscope_string *known = &strings->list.items[slot->number - 1];
        if (known->size == size && (size == 0 || memcmp(known->text, bytes, size) == 0))
            break;
    }
    return slot;
}

uint32_t jitscope_strings_find(const struct jitscope_strings *strings, const void *bytes, size_t size) {
    uint32_t hash = (uint32_t)jitscope_hash_bytes(bytes, size);
    return strings->list.count ? slot_for(strings, bytes, size, hash)->number : 0;
}

uint32_t jitscope_strings_add(struct jitscope_strings *strings, const void *bytes, size_t size) {
    if (jitscope_hash_index_make_room(&strings->numbers) < 0)
        return 0;
    uint32_t hash = (uint32_t)jitscope_hash_bytes(bytes, size);
    struct jitscope_hash_slot *slot = slot_for(strings, bytes, size, hash);
    if (slot->number)
        return slot->number;
    size_t number = strings->list.count + 1;
    const char *copy = jitscope_arena_copy(&strings->arena, bytes, size);
    if (!copy || number > UINT32_MAX || JITSCOPE_ARRAY_RESERVE(&strings->list, number) < 0)
        return 0;
    strings->list.items[strings->list.count++] = (struct jitscope_string){copy, size};
    jitscope_hash_index_fill(&strings->numbers, slot, hash, (uint32_t)number);
    return (uint32_t)number;
}

const char *jitscope_strings_intern_bytes(struct jitscope_strings *strings, const void *bytes, size_t size) {
    uint32_t number = jitscope_strings_add(strings, bytes, size);
    return number ? jitscope_strings_text(strings, number) : NULL;
}

const char *jitscope_strings_intern(struct jitscope_strings *strings, const char *text) {
    return jitscope_strings_intern_bytes(strings, text, strlen(text));
}
