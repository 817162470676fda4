#include "format/pgo/live_profile.h"

#include <errno.h>

#include "base/array.h"
#include "base/table.h"
#include "format/pgo/profraw_image.h"

struct module {
    struct jitscope_raw_image image;
    struct jitscope_site_values site_values;
};

struct live_file {
    struct jitscope_reader reader;
    struct jitscope_buffer unmarked; /* a copy in which the first profile has its own magic number back */
    JITSCOPE_ARRAY(struct module) modules;
    struct jitscope_table module_at_offset; /* counted from 1 */
    JITSCOPE_ARRAY(const struct jitscope_cell_chunk *) jit_chunks;
};

bool jitscope_live_recognise(const void *bytes, size_t size) {
    struct jitscope_reader reader = jitscope_reader_over(bytes, size);
    uint64_t magic = jitscope_reader_u64(&reader);
    return magic == JITSCOPE_LIVE_MAGIC || magic == JITSCOPE_CHUNK_MAGIC;
}

static int read_module(struct live_file *file, struct jitscope_reader source, size_t offset,
                       struct jitscope_error *error) {
    struct module *module = JITSCOPE_ARRAY_PUSH(&file->modules);
    if (!module)
        return -ENOMEM;
    *module = (struct module){0};
    source.position = offset;
    if (!jitscope_raw_image_read(&source, &module->image))
        return jitscope_error_set(error, -EBADMSG,
                                  "offset %zu: truncated or damaged: expected a raw profile as the runtime "
                                  "writes it",
                                  source.position);
    file->reader.position = source.position;
    jitscope_raw_image_visit_sites(&module->image, jitscope_site_values_add_raw, &module->site_values);
    return jitscope_table_put(&file->module_at_offset, offset, file->modules.count);
}

/* Chunks are still read in place: a copy of one that a process is adding to could be torn. */
static int read_marked_module(struct live_file *file, struct jitscope_error *error) {
    jitscope_buffer_u64(&file->unmarked, JITSCOPE_PROFRAW_MAGIC_64);
    jitscope_buffer_bytes(&file->unmarked, file->reader.data + sizeof(uint64_t),
                          file->reader.size - sizeof(uint64_t));
    return file->unmarked.failed
               ? -ENOMEM
               : read_module(file, jitscope_reader_over(file->unmarked.data, file->unmarked.size), 0, error);
}

static int read_chunk(struct live_file *file, size_t offset, struct jitscope_error *error) {
    file->reader.position = offset;
    const struct jitscope_cell_chunk *chunk =
        (const void *)jitscope_reader_bytes(&file->reader, sizeof *chunk);
    if (chunk && chunk->version != JITSCOPE_CHUNK_VERSION)
        return jitscope_error_set(error, -EBADMSG,
                                  "offset %zu: this is version %u of the live format, and only %d is known; "
                                  "try a newer jitscope",
                                  offset, chunk->version, JITSCOPE_CHUNK_VERSION);
    if (!chunk || jitscope_profraw_padding(chunk->size) ||
        !jitscope_reader_bytes(&file->reader, chunk->size - sizeof *chunk))
        return jitscope_error_set(error, -EBADMSG, "offset %zu: the file ends inside a chunk", offset);
    if (chunk->owner == JITSCOPE_CHUNK_OF_NOBODY)
        return 0;
    if (chunk->owner == JITSCOPE_CHUNK_OF_JIT && jitscope_records_flags_are_known(chunk->flags)) {
        const struct jitscope_cell_chunk **added = JITSCOPE_ARRAY_PUSH(&file->jit_chunks);
        if (!added)
            return -ENOMEM;
        *added = chunk;
        return 0;
    }
    uint64_t number = jitscope_table_get(&file->module_at_offset, chunk->profile_offset);
    if (chunk->owner != JITSCOPE_CHUNK_OF_MODULE || !number)
        return jitscope_error_set(error, -EBADMSG, "offset %zu: the chunk belongs to no profile", offset);
    struct module *module = &file->modules.items[number - 1];
    return jitscope_live_read_module_values(chunk, &module->image, chunk->records_address, error,
                                            &module->site_values);
}

static int read_blocks(struct live_file *file, struct jitscope_error *error) {
    int result = 0;
    while (result == 0 && jitscope_reader_left(&file->reader)) {
        size_t offset = file->reader.position;
        uint64_t magic = jitscope_reader_u64(&file->reader);
        if (magic == JITSCOPE_CHUNK_MAGIC)
            result = read_chunk(file, offset, error);
        else if (magic == JITSCOPE_PROFRAW_MAGIC_64)
            result = read_module(file, file->reader, offset, error);
        else if (magic == JITSCOPE_LIVE_MAGIC && offset == 0)
            result = read_marked_module(file, error);
        else if (magic || file->reader.failed)
            result =
                jitscope_error_set(error, -EBADMSG, "offset %zu: expected a raw profile or a chunk", offset);
    }
    return result;
}

int jitscope_live_convert(const void *bytes, size_t size, struct jitscope_error *error,
                          struct jitscope_buffer *raw) {
    struct live_file file = {.reader = jitscope_reader_over(bytes, size)};
    struct jitscope_byte_stream stream = jitscope_byte_stream_into(raw);
    int result = read_blocks(&file, error);
    for (size_t i = 0; i < file.modules.count; i++) {
        struct module *module = &file.modules.items[i];
        if (result == 0)
            result = jitscope_site_values_settle(&module->site_values);
        if (result == 0)
            result = jitscope_raw_image_write(&module->image, module->site_values.items,
                                              module->site_values.count, &stream);
        free(module->site_values.items);
    }
    if (result == 0 && file.jit_chunks.count)
        result = jitscope_live_write_jit(file.jit_chunks.items, file.jit_chunks.count,
                                         JITSCOPE_RECORDS_DEFAULT_RELEASE, error, &stream);
    free(file.modules.items);
    free(file.jit_chunks.items);
    jitscope_table_free(&file.module_at_offset);
    jitscope_buffer_free(&file.unmarked);
    return result == -ENOMEM ? jitscope_error_set(error, result, "out of memory") : result;
}
