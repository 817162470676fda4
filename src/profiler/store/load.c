/* Opens a recording in three passes: the events, which say what code there was; the samples, which say what
 * code matters; and the details of that code alone. */
#include <errno.h>

#include "base/clock.h"
#include "profiler/store/compilations.h"
#include "profiler/store/details.h"
#include "profiler/store/events.h"
#include "profiler/store/frames.h"
#include "profiler/store/segments.h"
#include "profiler/store/stream.h"
#include "profiler/store/texts.h"

#define NOWHERE SIZE_MAX

struct loader {
    struct jitscope_recording *recording;
    struct jitscope_sample_stream *stream;
    struct jitscope_catalog *catalog;
    struct jitscope_segments segments;
    struct jitscope_doubts doubts;

    struct jitscope_segment_facts first, last; /* of the segments that have a start */
    size_t end;                                /* of the last one's last whole chunk */
    /* The offsets of the first of each. */
    size_t damage;
    size_t gap;
    size_t foreign_segment;
};

static void note_offset(size_t *first, size_t offset) {
    *first = JITSCOPE_MIN(*first, offset);
}

/* ---- Events ---- */

static bool follows(const struct jitscope_segment_facts *segment, const struct jitscope_segment_facts *last) {
    return last->has_end && segment->number == last->number + 1;
}

static bool read_events(struct loader *loader, const struct jitscope_chunk *chunk,
                        struct jitscope_segment_facts *facts) {
    struct jitscope_reader records, body;
    if (!jitscope_sample_stream_unpack(loader->stream, chunk, &records))
        return false;
    for (unsigned type; (type = jitscope_record_next(&records, &body)); records.failed |= body.failed) {
        jitscope_events_read(loader->catalog, facts, type, &body);
        /* As when a recording is joined to itself. */
        facts->is_foreign |=
            facts->has_start && loader->last.has_start && facts->number <= loader->last.number;
    }
    return !records.failed && !facts->is_foreign;
}

/* Without some of its events, a segment's later samples would get wrong names, so it is cut off there. */
static void read_events_of(struct loader *loader, struct jitscope_file_segment *segment) {
    struct jitscope_segment_facts facts = {0};
    struct jitscope_reader file = segment->chunks;
    struct jitscope_chunk chunk;
    for (size_t offset = file.position; jitscope_chunks_next(&file, &chunk); offset = file.position) {
        bool is_wanted = chunk.stream == JITSCOPE_STREAM_EVENTS ||
                         (chunk.stream == JITSCOPE_STREAM_RESTATED && !follows(&facts, &loader->last));
        if (!is_wanted || read_events(loader, &chunk, &facts))
            continue;
        note_offset(facts.is_foreign ? &loader->foreign_segment : &loader->damage,
                    facts.is_foreign ? segment->start : offset);
        segment->chunks.size = offset;
        break;
    }
    if (!facts.has_start || facts.is_foreign) {
        segment->chunks.size = segment->chunks.position;
        return;
    }
    if (!loader->first.has_start)
        loader->first = facts;
    else if (!follows(&facts, &loader->last))
        note_offset(&loader->gap, loader->end);
    loader->last = facts;
    loader->end = segment->chunks.size;
}

/* ---- Samples and details ---- */

static bool read_samples(struct loader *loader, const struct jitscope_chunk *chunk) {
    return jitscope_sample_stream_add(loader->stream, chunk);
}

static struct jitscope_details *details_of(const struct jitscope_catalog *catalog, uint32_t code) {
    if (code == JITSCOPE_NONE || catalog->map.codes.items[code].range_count == 0)
        return NULL;
    uint32_t compilation = catalog->entries.items[code].subject;
    return compilation == JITSCOPE_NONE
               ? NULL
               : (struct jitscope_details *)catalog->recording->compilations.items[compilation].details;
}

static bool has_wanted_details(const struct jitscope_catalog *catalog, const struct jitscope_chunk *chunk) {
    if (chunk->highest_id - chunk->lowest_id >= catalog->map.codes.count)
        return true;
    for (uint64_t i = 0; i <= chunk->highest_id - chunk->lowest_id; i++)
        if (details_of(catalog, jitscope_code_map_code(&catalog->map, chunk->lowest_id + i)))
            return true;
    return false;
}

static bool read_details(struct loader *loader, const struct jitscope_chunk *chunk) {
    const struct jitscope_catalog *catalog = loader->catalog;
    if (!has_wanted_details(catalog, chunk))
        return true;
    /* A JIT may report a vast region of zeros as code. That must cost a recording no more than its details.
     */
    size_t size = jitscope_chunks_unpacked_size(chunk);
    if (size > loader->segments.room)
        return false;
    loader->segments.room -= size;

    struct jitscope_reader records, body;
    if (!jitscope_sample_stream_unpack(loader->stream, chunk, &records))
        return false;
    for (unsigned type; (type = jitscope_record_next(&records, &body)); records.failed |= body.failed) {
        /* Each segment has the details of its live code. */
        struct jitscope_details *details =
            details_of(catalog, jitscope_code_map_code(&catalog->map, jitscope_reader_uleb(&body)));
        if (details && type == JITSCOPE_RECORD_LINES && !details->code.lines)
            jitscope_details_read_lines(&body, loader->recording, details);
        else if (details && type == JITSCOPE_RECORD_BYTES && !details->code.ranges[0].bytes)
            jitscope_details_read_bytes(&body, loader->recording, details);
    }
    return !records.failed;
}

/* These chunks stand alone, so a damaged one costs only itself. */
static void read_stream(struct loader *loader, enum jitscope_stream stream,
                        bool (*read)(struct loader *loader, const struct jitscope_chunk *chunk)) {
    for (size_t i = 0; i < loader->segments.list.count; i++) {
        struct jitscope_reader file = loader->segments.list.items[i].chunks;
        struct jitscope_chunk chunk;
        for (size_t offset = file.position; jitscope_chunks_next(&file, &chunk); offset = file.position)
            if (chunk.stream == stream && !read(loader, &chunk))
                note_offset(&loader->damage, offset);
    }
}

/* ---- The whole ---- */

static void tell_what_is_missing(const struct loader *loader) {
    struct jitscope_recording *recording = loader->recording;
    if (loader->damage != NOWHERE)
        jitscope_notes_add(recording,
                           "The recording is damaged at offset %zu. This is what could still be read.",
                           loader->damage);
    else if (loader->gap != NOWHERE)
        jitscope_notes_add(
            recording,
            "Part of the recording is missing or damaged at offset %zu. This is what came before "
            "and after.",
            loader->gap);
    else if (!loader->last.has_end)
        jitscope_notes_add(
            recording,
            "The recording ends early, at offset %zu: the recorder was killed, ran out of disk space or is "
            "still running, or the file is damaged there. This is what came before.",
            loader->end);
    if (loader->first.number > 1 || loader->last.is_continued)
        jitscope_notes_add(
            recording, "This file holds only part of a recording, from about %.2f s to %.2f s.",
            (double)loader->first.from / JITSCOPE_SECOND, (double)recording->duration / JITSCOPE_SECOND);
    if (loader->foreign_segment != NOWHERE)
        jitscope_notes_add(
            recording,
            "What starts at offset %zu is another recording, or is out of order, and was not read.",
            loader->foreign_segment);
}

static int read_segments(struct loader *loader, struct jitscope_error *error) {
    loader->catalog->reader.version = loader->segments.version;
    for (size_t i = 0; i < loader->segments.list.count; i++)
        read_events_of(loader, &loader->segments.list.items[i]);
    if (!loader->first.has_start)
        return jitscope_error_set(
            error, -EINVAL,
            "expected the recording's first chunk at offset %zu, but it is cut short or "
            "damaged; record again",
            loader->segments.list.items[0].chunks.position);
    jitscope_compilations_add_generated(loader->catalog);
    read_stream(loader, JITSCOPE_STREAM_SAMPLES, read_samples);
    jitscope_sample_stream_name(loader->stream, &loader->doubts);
    read_stream(loader, JITSCOPE_STREAM_DETAILS, read_details);
    jitscope_frames_add(loader->catalog);
    jitscope_events_finish(loader->catalog);
    jitscope_compilations_mark_shared_lines(loader->catalog->recording);
    tell_what_is_missing(loader);
    jitscope_notes_review(loader->catalog, &loader->doubts);
    /* Only a file that has the start has all the CPU time of its duration. */
    if (loader->first.number <= 1 && loader->gap == NOWHERE && loader->damage == NOWHERE)
        jitscope_notes_suggest_wall(loader->recording);
    jitscope_sample_stream_seal(loader->stream);
    return 0;
}

/* Takes over `file`, which holds the bytes or is zeroed. */
static int open_bytes(const void *bytes, size_t size, struct jitscope_input file, unsigned flags,
                      struct jitscope_error *error, struct jitscope_recording **recording_out) {
    struct jitscope_recording *recording = jitscope_must_allocate(1, sizeof *recording);
    recording->samples = jitscope_sample_stream_create(recording, flags, file);
    struct loader loader = {.recording = recording,
                            .stream = recording->samples,
                            .catalog = &recording->samples->catalog,
                            .damage = NOWHERE,
                            .gap = NOWHERE,
                            .foreign_segment = NOWHERE};
    int result = jitscope_segments_find(bytes, size, error, &loader.segments);
    if (result == 0)
        result = read_segments(&loader, error);
    free(loader.segments.list.items);
    jitscope_doubts_free(&loader.doubts);
    if (result < 0)
        jitscope_recording_free(recording);
    else
        *recording_out = recording;
    return result;
}

int jitscope_recording_parse(const void *bytes, size_t size, unsigned flags, struct jitscope_error *error,
                             struct jitscope_recording **recording_out) {
    return open_bytes(bytes, size, (struct jitscope_input){0}, flags, error, recording_out);
}

int jitscope_recording_load(const char *path, unsigned flags, struct jitscope_error *error,
                            struct jitscope_recording **recording_out) {
    struct jitscope_input file;
    int result = jitscope_input_open(path, error, &file);
    if (result == -ENOENT)
        return jitscope_error_set(error, result,
                                  "there is no %s; make a recording with `jitscope run -- COMMAND`", path);
    if (result < 0)
        return result;
    result = open_bytes(file.data, file.size, file, flags, error, recording_out);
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
    jitscope_sample_stream_destroy(recording->samples);
    free(recording->notes.items);
    free(recording->threads.items);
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
