/* Reads a recording in three passes: the events, which say what code there was; the samples, which say what
 * code matters; and the details of that code alone. */
#include <errno.h>

#include "base/file.h"
#include "profiler/store/chunks.h"
#include "profiler/store/details.h"
#include "profiler/store/loader.h"
#include "profiler/store/texts.h"

/* Real recordings expand some ten times. */
enum { MAX_EXPANSION = 1024 };

struct passes {
    struct jitscope_loader loader;
    struct jitscope_reader chunks; /* at the first chunk */
    size_t damage;                 /* the offset of the first chunk that could not be read, or SIZE_MAX */
    size_t end;                    /* of the last whole chunk */
    uint64_t room_for_details;
    ZSTD_DCtx *decompressor;
    struct jitscope_buffer records;
    struct jitscope_stack_reader *stacks;
};

static struct jitscope_details *details_of(const struct jitscope_loader *loader, uint64_t id) {
    if (id == 0 || id > loader->descriptions.count)
        return NULL;
    const struct jitscope_description *code = &loader->descriptions.items[id - 1];
    if (code->range_count == 0 || code->subject == JITSCOPE_NONE)
        return NULL;
    return (struct jitscope_details *)loader->recording->compilations.items[code->subject].details;
}

static bool is_wanted(const struct jitscope_loader *loader, const struct jitscope_chunk *chunk) {
    if (chunk->stream != JITSCOPE_STREAM_DETAILS)
        return true;
    for (uint64_t id = chunk->lowest_id; id <= chunk->highest_id && id <= loader->descriptions.count; id++)
        if (details_of(loader, id))
            return true;
    return false;
}

static void read_details(struct jitscope_loader *loader, unsigned type, struct jitscope_reader *body) {
    struct jitscope_details *details = details_of(loader, jitscope_reader_uleb(body));
    if (details && type == JITSCOPE_RECORD_LINES)
        jitscope_details_read_lines(body, loader->recording, details);
    else if (details && type == JITSCOPE_RECORD_BYTES)
        jitscope_details_read_bytes(body, loader->recording, details);
}

/* A JIT may report a vast region of zeros as code. That must cost a recording no more than its details. */
static bool take_room(struct passes *passes, const struct jitscope_chunk *chunk) {
    size_t size = chunk->stream == JITSCOPE_STREAM_DETAILS ? jitscope_chunks_unpacked_size(chunk) : 0;
    if (size > passes->room_for_details)
        return false;
    passes->room_for_details -= size;
    return true;
}

static bool read_chunk(struct passes *passes, const struct jitscope_chunk *chunk) {
    if (!take_room(passes, chunk) || !jitscope_chunks_unpack(chunk, passes->decompressor, &passes->records))
        return false;
    if (chunk->stream == JITSCOPE_STREAM_SAMPLES)
        jitscope_stack_reader_begin_chunk(passes->stacks);
    struct jitscope_reader records = jitscope_reader_over(passes->records.data, passes->records.size), body;
    for (unsigned type; (type = jitscope_record_next(&records, &body));) {
        if (chunk->stream == JITSCOPE_STREAM_EVENTS)
            jitscope_loader_read_event(&passes->loader, type, &body);
        else if (chunk->stream == JITSCOPE_STREAM_DETAILS)
            read_details(&passes->loader, type, &body);
        else if (type == JITSCOPE_RECORD_SAMPLE)
            jitscope_stack_reader_take(passes->stacks, &body);
        records.failed |= body.failed;
    }
    return !records.failed;
}

static void read_stream(struct passes *passes, enum jitscope_stream stream) {
    struct jitscope_reader file = passes->chunks;
    struct jitscope_chunk chunk;
    for (size_t offset = file.position; jitscope_chunks_next(&file, &chunk); offset = file.position) {
        if (chunk.stream != stream || !is_wanted(&passes->loader, &chunk) || read_chunk(passes, &chunk))
            continue;
        passes->damage = JITSCOPE_MIN(passes->damage, offset);
        /* Without these events later samples would get wrong names. Other chunks stand alone. */
        if (stream == JITSCOPE_STREAM_EVENTS) {
            passes->chunks.size = offset;
            return;
        }
    }
    passes->end = file.position;
}

static void read_streams(struct passes *passes) {
    struct jitscope_loader *loader = &passes->loader;
    jitscope_loader_add_compilations(loader);
    passes->stacks = jitscope_stack_reader_create(loader);
    read_stream(passes, JITSCOPE_STREAM_SAMPLES);
    jitscope_stack_reader_finish(passes->stacks);
    jitscope_loader_name_samples(loader);
    read_stream(passes, JITSCOPE_STREAM_DETAILS);
    jitscope_loader_add_frames(loader);
    jitscope_loader_finish_events(loader);

    if (passes->damage != SIZE_MAX)
        jitscope_loader_note(loader,
                             "The recording is damaged at offset %zu. This is what could still be read.",
                             passes->damage);
    else if (!loader->ended)
        jitscope_loader_note(
            loader,
            "The recording ends early, at offset %zu: the recorder was killed, ran out of disk space or is "
            "still running, or the file is damaged there. This is what came before.",
            passes->end);
    jitscope_loader_review(loader);
}

static void free_passes(struct passes *passes) {
    struct jitscope_loader *loader = &passes->loader;
    free(loader->descriptions.items);
    free(loader->binary_ranges.items);
    jitscope_code_map_free(&loader->map);
    jitscope_table_free(&loader->unload_times);
    jitscope_table_free(&loader->thread_names);
    jitscope_table_free(&loader->advice);
    jitscope_table_free(&loader->unread_weights);
    free(loader->unnamed_stacks.items);
    jitscope_table_free(&loader->functions_by_name);
    jitscope_table_free(&loader->functions_by_place);
    ZSTD_freeDCtx(passes->decompressor);
    jitscope_buffer_free(&passes->records);
}

static uint64_t room_for(const struct jitscope_reader *file) {
    return JITSCOPE_MAX_CHUNK_SIZE + (uint64_t)MAX_EXPANSION * file->size;
}

static int check_expansion(struct jitscope_reader file, struct jitscope_error *error) {
    uint64_t size = 0;
    for (struct jitscope_chunk chunk; jitscope_chunks_next(&file, &chunk);) {
        if (chunk.stream == JITSCOPE_STREAM_EVENTS || chunk.stream == JITSCOPE_STREAM_SAMPLES)
            size += jitscope_chunks_unpacked_size(&chunk);
        if (size > room_for(&file))
            return jitscope_error_set(
                error, -EFBIG,
                "by offset %zu the events and samples pass the limit of 256 MiB plus %d "
                "times the file's size, which no real run does; record again",
                file.position, MAX_EXPANSION);
    }
    return 0;
}

int jitscope_recording_parse(const void *bytes, size_t size, unsigned flags, struct jitscope_error *error,
                             struct jitscope_recording **recording_out) {
    struct jitscope_reader file = jitscope_reader_over(bytes, size);
    int result = jitscope_chunks_read_header(&file, error);
    if (result == 0)
        result = check_expansion(file, error);
    if (result < 0)
        return result;

    struct jitscope_recording *recording = jitscope_must_allocate(1, sizeof *recording);
    struct passes passes = {.loader = {.recording = recording, .flags = flags},
                            .chunks = file,
                            .damage = SIZE_MAX,
                            .room_for_details = room_for(&file),
                            .decompressor = jitscope_must_have(ZSTD_createDCtx())};
    read_stream(&passes, JITSCOPE_STREAM_EVENTS);
    if (passes.loader.started) {
        read_streams(&passes);
        *recording_out = recording;
    } else {
        jitscope_recording_free(recording);
        result =
            jitscope_error_set(error, -EINVAL,
                               "expected the recording's first chunk at offset %zu, but it is cut short or "
                               "damaged; record again",
                               file.position);
    }
    free_passes(&passes);
    return result;
}

int jitscope_recording_load(const char *path, unsigned flags, struct jitscope_error *error,
                            struct jitscope_recording **recording_out) {
    struct jitscope_input input;
    int result = jitscope_input_open(path, error, &input);
    if (result == -ENOENT)
        return jitscope_error_set(error, result,
                                  "there is no %s; make a recording with `jitscope run -- COMMAND`", path);
    if (result < 0)
        return result;
    result = jitscope_recording_parse(input.data, input.size, flags, error, recording_out);
    jitscope_input_close(&input);
    return result < 0 ? jitscope_error_prefix(error, result, path) : 0;
}

int jitscope_recording_load_open(int fd, unsigned flags, struct jitscope_error *error,
                                 struct jitscope_recording **recording_out) {
    char *path = jitscope_must_format("/proc/self/fd/%d", fd);
    int result = jitscope_recording_load(path, flags, error, recording_out);
    free(path);
    return result;
}

void jitscope_recording_free(struct jitscope_recording *recording) {
    if (!recording)
        return;
    free(recording->notes.items);
    free(recording->samples.items);
    free(recording->threads.items);
    free(recording->stacks.items);
    free(recording->sites.items);
    free(recording->frames.items);
    free(recording->functions.items);
    free(recording->compilations.items);
    free(recording->objects.items);
    free(recording->events.items);
    free(recording->source_files.items);
    jitscope_strings_free(&recording->texts);
    jitscope_arena_free(&recording->arena);
    free(recording);
}
