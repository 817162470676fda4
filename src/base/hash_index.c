#include "base/hash_index.h"

#include <errno.h>
#include <stdlib.h>

#include "base/pages.h"

void jitscope_hash_index_free(struct jitscope_hash_index *index) {
    free(index->slots);
    *index = (struct jitscope_hash_index){0};
}

int jitscope_hash_index_reserve(struct jitscope_hash_index *index, size_t count) {
    if (count <= jitscope_hash_index_room(index))
        return 0;
    struct jitscope_hash_index grown = {.capacity = 16, .count = index->count};
    while (jitscope_hash_index_room(&grown) < count)
        grown.capacity *= 2;
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return -ENOMEM;
    jitscope_pages_prefer_huge(grown.slots, grown.capacity * sizeof *grown.slots);
    for (size_t i = 0; i < index->capacity; i++) {
        if (!index->slots[i].number)
            continue;
        struct jitscope_hash_slot *slot = jitscope_hash_index_first(&grown, index->slots[i].hash);
        while (slot->number)
            slot = jitscope_hash_index_next(&grown, slot);
        *slot = index->slots[i];
    }
    free(index->slots);
    *index = grown;
    return 0;
}
