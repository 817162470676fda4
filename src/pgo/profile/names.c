#include "pgo/profile/names.h"

#include <errno.h>
#include <md5.h>
#include <string.h>

#include "base/prefetch.h"
#include "jitscope/profile.h"

/* Fewer names than this would leave too many lanes of the vectors idle. */
enum { FEWEST_HASHED_TOGETHER = 4 };

struct jitscope_hashed_name jitscope_name_hashed(const char *text, size_t size) {
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)text, size);
    MD5Final(digest, &context);
    struct jitscope_hashed_name name = {text, size, 0};
    memcpy(&name.hash, digest, sizeof name.hash);
    return name;
}

uint64_t jitscope_profile_name_hash(const char *name) {
    return jitscope_name_hashed(name, strlen(name)).hash;
}

void jitscope_name_store_free(struct jitscope_name_store *store) {
    free(store->all.items);
    jitscope_hash_index_free(&store->index);
    jitscope_arena_free(&store->arena);
}

/* An indexed file is in the order of its hashes' low bits, which would crowd a growing index. */
static uint32_t key_of(uint64_t hash) {
    return hash >> 32;
}

static struct jitscope_stored_name *name_in(const struct jitscope_name_store *store,
                                            const struct jitscope_hash_slot *slot) {
    return slot->number ? store->all.items[slot->number - 1] : NULL;
}

static bool has_text(const struct jitscope_stored_name *stored, const struct jitscope_hashed_name *name) {
    return stored->size == name->size && memcmp(stored->text, name->text, name->size) == 0;
}

static struct jitscope_stored_name *add_one(struct jitscope_name_store *store,
                                            const struct jitscope_hashed_name *name, size_t *added_size) {
    struct jitscope_hash_slot *slot = jitscope_hash_index_first(&store->index, key_of(name->hash));
    for (; slot->number; slot = jitscope_hash_index_next(&store->index, slot))
        if (has_text(name_in(store, slot), name))
            return name_in(store, slot);
    size_t size = offsetof(struct jitscope_stored_name, text) + name->size + 1;
    struct jitscope_stored_name *stored = jitscope_arena_allocate(&store->arena, size, 1);
    if (!stored)
        return NULL;
    stored->hash = name->hash;
    stored->size = name->size;
    memcpy(stored->text, name->text, name->size);
    store->all.items[store->all.count++] = stored;
    jitscope_hash_index_fill(&store->index, slot, key_of(name->hash), store->all.count);
    *added_size += size;
    return stored;
}

static int add_hashed(struct jitscope_name_store *store, const struct jitscope_hashed_name *names,
                      size_t count, struct jitscope_stored_name **stored_out) {
    size_t most = store->all.count + count, added_size = 0;
    if (most > UINT32_MAX || JITSCOPE_ARRAY_RESERVE(&store->all, most) < 0 ||
        jitscope_hash_index_reserve(&store->index, most) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(jitscope_hash_index_home(&store->index, key_of(names[i].hash)));
    for (size_t i = 0; i < count; i++) {
        stored_out[i] = add_one(store, &names[i], &added_size);
        if (!stored_out[i])
            return -ENOMEM;
    }
    store->size += added_size;
    return 0;
}

int jitscope_name_store_add(struct jitscope_name_store *store, struct jitscope_hashed_name *names,
                            size_t count, struct jitscope_stored_name **stored_out) {
    if (count >= FEWEST_HASHED_TOGETHER)
        jitscope_names_hash(names, count);
    else
        for (size_t i = 0; i < count; i++)
            names[i] = jitscope_name_hashed(names[i].text, names[i].size);
    pthread_mutex_lock(&store->lock);
    int result = add_hashed(store, names, count, stored_out);
    pthread_mutex_unlock(&store->lock);
    return result;
}

/* Gives what each hash leads to first, or NULL. That is nearly always its name, if the name is there. */
static void guess(struct jitscope_name_store *store, const struct jitscope_hashed_name *names, size_t count,
                  struct jitscope_stored_name **guesses_out) {
    pthread_mutex_lock(&store->lock);
    const struct jitscope_hash_index *index = &store->index;
    uint32_t numbers[JITSCOPE_NAME_BATCH]; /* each step is a loop of its own, in which its misses overlap */
    for (size_t i = 0; index->count && i < count; i++)
        __builtin_prefetch(jitscope_hash_index_home(index, key_of(names[i].hash)));
    for (size_t i = 0; i < count; i++)
        numbers[i] = index->count ? jitscope_hash_index_first(index, key_of(names[i].hash))->number : 0;
    for (size_t i = 0; i < count; i++)
        guesses_out[i] = numbers[i] ? store->all.items[numbers[i] - 1] : NULL;
    pthread_mutex_unlock(&store->lock);
}

int jitscope_name_store_add_hinted(struct jitscope_name_store *store,
                                   const struct jitscope_hashed_name *names, size_t count,
                                   struct jitscope_stored_name **stored_out) {
    struct jitscope_hashed_name missing[JITSCOPE_NAME_BATCH];
    struct jitscope_stored_name *added[JITSCOPE_NAME_BATCH];
    size_t missing_count = 0;
    guess(store, names, count, stored_out);
    for (size_t i = 0; i < count; i++) {
        size_t soon = i + JITSCOPE_PREFETCH_DISTANCE;
        if (soon < count && stored_out[soon])
            jitscope_prefetch_bytes(stored_out[soon], sizeof **stored_out + names[soon].size);
        if (stored_out[i] && has_text(stored_out[i], &names[i]))
            continue;
        stored_out[i] = NULL;
        missing[missing_count++] = names[i];
    }
    int result = missing_count ? jitscope_name_store_add(store, missing, missing_count, added) : 0;
    for (size_t i = 0, taken = 0; result == 0 && taken < missing_count; i++)
        if (!stored_out[i])
            stored_out[i] = added[taken++];
    return result;
}

const char *jitscope_name_store_text_of(const struct jitscope_name_store *store, uint64_t hash) {
    if (!store->index.count)
        return NULL;
    for (const struct jitscope_hash_slot *slot = jitscope_hash_index_first(&store->index, key_of(hash));
         slot->number; slot = jitscope_hash_index_next(&store->index, slot)) {
        const struct jitscope_stored_name *name = name_in(store, slot);
        if (name->hash == hash && (name->functions || name->is_target))
            return name->text;
    }
    return NULL;
}
