#include "pgo/profile/name_blobs.h"

#include <errno.h>
#include <libdeflate.h>

/* Real names shrink by 5 to 30 times. */
enum { MAX_COMPRESSION = 256, UNCHECKED_SIZE = 1 << 20 };

enum { FINGERPRINTED_BYTES = 64, MOST_KEPT_PER_NAME_BYTE = 2 };

struct chunk {
    uint64_t plain_size;
    bool compressed;
    struct jitscope_reader bytes;
};

/* It never changes once it is in the table. */
struct known_chunk {
    struct chunk chunk;
    size_t name_count;
    struct jitscope_listed_name names[]; /* followed by the chunk's bytes */
};

struct unpacker {
    struct libdeflate_decompressor *inflater; /* made on first use */
    struct jitscope_buffer text;
};

void jitscope_name_blobs_free(struct jitscope_name_blobs *blobs) {
    jitscope_table_free(&blobs->chunks);
    jitscope_arena_free(&blobs->arena);
}

/* Linkers leave zeros between the chunks of different objects. */
static bool next_chunk(struct jitscope_reader *blob, struct chunk *chunk) {
    do {
        if (!jitscope_reader_left(blob))
            return false;
        chunk->plain_size = jitscope_reader_uleb(blob);
    } while (!chunk->plain_size);
    uint64_t packed_size = jitscope_reader_uleb(blob);
    chunk->compressed = packed_size > 0;
    chunk->bytes = jitscope_reader_slice(blob, chunk->compressed ? packed_size : chunk->plain_size);
    return !blob->failed;
}

static int check_sizes(struct jitscope_reader blob, size_t offset, struct jitscope_error *error) {
    uint64_t size = 0;
    for (struct chunk chunk; next_chunk(&blob, &chunk);)
        size = jitscope_saturating_add(size, chunk.plain_size);
    if (blob.failed)
        return jitscope_profrecord_fail(error, offset + blob.position, "a run of names overruns its section");
    if (size > UNCHECKED_SIZE + blob.size * MAX_COMPRESSION)
        return jitscope_profrecord_fail(error, offset,
                                        "%zu bytes of names claim to unpack to %" PRIu64
                                        ", past the limit of %d times their size",
                                        blob.size, size, MAX_COMPRESSION);
    return 0;
}

/* A compressed chunk ends with a checksum of all its text. */
static uint64_t fingerprint_of(const struct chunk *chunk) {
    size_t size = JITSCOPE_MIN(chunk->bytes.size, FINGERPRINTED_BYTES);
    const uint64_t parts[] = {chunk->plain_size, chunk->bytes.size,
                              jitscope_hash_bytes(chunk->bytes.data, size),
                              jitscope_hash_bytes(chunk->bytes.data + chunk->bytes.size - size, size)};
    return jitscope_hash_bytes(parts, sizeof parts);
}

static const struct known_chunk *recall(struct jitscope_name_blobs *blobs, const struct chunk *chunk) {
    uint64_t fingerprint = fingerprint_of(chunk);
    pthread_mutex_lock(&blobs->lock);
    const struct known_chunk *known = jitscope_table_get_pointer(&blobs->chunks, fingerprint);
    pthread_mutex_unlock(&blobs->lock);
    bool same = known && known->chunk.plain_size == chunk->plain_size &&
                known->chunk.compressed == chunk->compressed &&
                known->chunk.bytes.size == chunk->bytes.size &&
                memcmp(known->chunk.bytes.data, chunk->bytes.data, chunk->bytes.size) == 0;
    return same ? known : NULL;
}

/* Needs the lock. */
static int remember(struct jitscope_name_blobs *blobs, const struct chunk *chunk,
                    const struct jitscope_listed_name *names, size_t count) {
    size_t size = sizeof(struct known_chunk) + count * sizeof *names + chunk->bytes.size;
    if (blobs->size + size > MOST_KEPT_PER_NAME_BYTE * blobs->names->size)
        return 0;
    struct known_chunk *known = jitscope_arena_allocate(&blobs->arena, size, 1);
    if (!known)
        return -ENOMEM;
    blobs->size += size;
    known->chunk = *chunk;
    known->chunk.bytes.data = memcpy(known->names + count, chunk->bytes.data, chunk->bytes.size);
    known->name_count = count;
    memcpy(known->names, names, count * sizeof *names);
    return jitscope_table_put(&blobs->chunks, fingerprint_of(chunk), (uintptr_t)known);
}

/* Gives the chunk's text, which lasts until the next call. Returns 0, -EBADMSG or -ENOMEM. */
static int unpack(struct unpacker *unpacker, const struct chunk *chunk, struct jitscope_reader *text_out) {
    if (!chunk->compressed) {
        *text_out = chunk->bytes;
        return 0;
    }
    if (!unpacker->inflater)
        unpacker->inflater = libdeflate_alloc_decompressor();
    if (!unpacker->inflater || !jitscope_buffer_reserve(&unpacker->text, chunk->plain_size))
        return -ENOMEM;
    if (libdeflate_zlib_decompress(unpacker->inflater, chunk->bytes.data, chunk->bytes.size,
                                   unpacker->text.data, chunk->plain_size, NULL) != LIBDEFLATE_SUCCESS)
        return -EBADMSG;
    *text_out = jitscope_reader_over(unpacker->text.data, chunk->plain_size);
    return 0;
}

/* Takes up to a batch of names from the text, and returns how many. */
static size_t split(struct jitscope_reader *text, struct jitscope_hashed_name *names_out) {
    size_t count = 0;
    for (size_t left; count < JITSCOPE_NAME_BATCH && (left = jitscope_reader_left(text));) {
        const char *start = (const char *)text->data + text->position;
        const char *separator = memchr(start, JITSCOPE_PROFRAW_NAME_SEPARATOR, left);
        size_t size = separator ? (size_t)(separator - start) : left;
        if (size)
            names_out[count++] = (struct jitscope_hashed_name){.text = start, .size = size};
        text->position += size + (separator != NULL);
    }
    return count;
}

static int store_names(struct jitscope_name_store *store, struct jitscope_reader text,
                       jitscope_name_list *list) {
    struct jitscope_hashed_name names[JITSCOPE_NAME_BATCH];
    struct jitscope_stored_name *stored[JITSCOPE_NAME_BATCH];
    for (size_t count; (count = split(&text, names));) {
        if (JITSCOPE_ARRAY_RESERVE(list, list->count + count) < 0 ||
            jitscope_name_store_add(store, names, count, stored) < 0)
            return -ENOMEM;
        for (size_t i = 0; i < count; i++)
            list->items[list->count++] = (struct jitscope_listed_name){names[i].hash, stored[i]};
    }
    return 0;
}

static int read_new_chunk(struct jitscope_name_blobs *blobs, struct unpacker *unpacker,
                          const struct chunk *chunk, jitscope_name_list *list) {
    struct jitscope_reader text;
    size_t first = list->count;
    int result = unpack(unpacker, chunk, &text);
    if (result == 0)
        result = store_names(blobs->names, text, list);
    if (result < 0 || list->count == first)
        return result;
    pthread_mutex_lock(&blobs->lock);
    result = remember(blobs, chunk, list->items + first, list->count - first);
    pthread_mutex_unlock(&blobs->lock);
    return result;
}

static int read_known_chunk(const struct known_chunk *known, jitscope_name_list *list) {
    if (JITSCOPE_ARRAY_RESERVE(list, list->count + known->name_count) < 0)
        return -ENOMEM;
    memcpy(list->items + list->count, known->names, known->name_count * sizeof *known->names);
    list->count += known->name_count;
    return 0;
}

int jitscope_name_blobs_read(struct jitscope_name_blobs *blobs, struct jitscope_reader blob, size_t offset,
                             struct jitscope_error *error, jitscope_name_list *list) {
    struct unpacker unpacker = {0};
    int result = check_sizes(blob, offset, error);
    for (struct chunk chunk; result == 0 && next_chunk(&blob, &chunk);) {
        const struct known_chunk *known = recall(blobs, &chunk);
        result = known ? read_known_chunk(known, list) : read_new_chunk(blobs, &unpacker, &chunk, list);
        if (result == -EBADMSG)
            jitscope_profrecord_fail(error, offset + blob.position - chunk.bytes.size,
                                     "the compressed names are damaged");
    }
    libdeflate_free_decompressor(unpacker.inflater);
    jitscope_buffer_free(&unpacker.text);
    return result;
}
