#include "pgo/profile/names.h"

#include <errno.h>
#include <libdeflate.h>
#include <md5.h>

/* Real names shrink by 5 to 30 times. */
enum { MAX_COMPRESSION = 256, UNCHECKED_SIZE = 1 << 20 };

struct chunk {
    uint64_t plain_size;
    bool compressed;
    struct jitscope_reader bytes;
};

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

static int measure(struct jitscope_reader blob, size_t offset, struct jitscope_error *error,
                   size_t *size_out) {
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
    *size_out = size;
    return 0;
}

static int split(const char *text, size_t size, struct jitscope_name_list *list) {
    for (const char *end = text + size; text < end;) {
        const char *separator = memchr(text, JITSCOPE_PROFRAW_NAME_SEPARATOR, end - text);
        size_t name_size = (separator ? separator : end) - text;
        if (name_size) {
            struct jitscope_hashed_name *name = JITSCOPE_ARRAY_PUSH(&list->names);
            if (!name)
                return -ENOMEM;
            *name = (struct jitscope_hashed_name){.text = text, .size = name_size};
        }
        text = separator ? separator + 1 : end;
    }
    return 0;
}

int jitscope_name_list_decode(struct jitscope_reader blob, size_t offset, struct jitscope_error *error,
                              struct jitscope_name_list *list) {
    size_t size = 0;
    int result = measure(blob, offset, error, &size);
    if (result < 0 || size == 0)
        return result;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    char *next = list->text = malloc(size);
    result = inflater && next ? 0 : -ENOMEM;
    for (struct chunk chunk; result == 0 && next_chunk(&blob, &chunk); next += chunk.plain_size) {
        if (!chunk.compressed)
            memcpy(next, chunk.bytes.data, chunk.plain_size);
        else if (libdeflate_zlib_decompress(inflater, chunk.bytes.data, chunk.bytes.size, next,
                                            chunk.plain_size, NULL) != LIBDEFLATE_SUCCESS)
            result = jitscope_profrecord_fail(error, offset + blob.position - chunk.bytes.size,
                                              "the compressed names are damaged");
        if (result == 0)
            result = split(next, chunk.plain_size, list);
    }
    libdeflate_free_decompressor(inflater);
    return result;
}

void jitscope_name_list_free(struct jitscope_name_list *list) {
    free(list->names.items);
    free(list->text);
    *list = (struct jitscope_name_list){0};
}
