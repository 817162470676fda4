#include "profiler/store/writer.h"

#include <pthread.h>

#include "base/file.h"
#include "base/must.h"
#include "format/profiler/code.h"
#include "profiler/store/chunks.h"
#include "profiler/store/details.h"
#include "profiler/store/samples.h"

enum { CHUNK_SIZE = 256 * 1024, MAX_DETAILS_SIZE = JITSCOPE_MAX_CHUNK_SIZE - 2 * CHUNK_SIZE };

enum { MAX_NOTES = 20 };

struct jitscope_writer {
    pthread_mutex_t lock;
    int fd;
    int failure;
    uint64_t start_time;
    uint64_t last_id;
    struct jitscope_strings notes;
    ZSTD_CCtx *compressor;
    struct jitscope_buffer body; /* of the record being written */
    struct jitscope_buffer streams[JITSCOPE_STREAM_COUNT];
    uint64_t lowest_detailed_id;
    uint64_t highest_detailed_id;
    struct jitscope_buffer output;
    struct jitscope_sample_encoder samples;
};

/* Streams go out in their own order, so that no part of a file that is cut short refers to a missing one. */
static void flush_streams(struct jitscope_writer *writer, enum jitscope_stream last) {
    for (unsigned stream = 0; stream <= last; stream++) {
        struct jitscope_chunk chunk = {.stream = stream};
        if (stream == JITSCOPE_STREAM_DETAILS) {
            chunk.lowest_id = writer->lowest_detailed_id;
            chunk.highest_id = writer->highest_detailed_id;
        }
        if (writer->streams[stream].size && !writer->failure)
            jitscope_chunks_write(&writer->output, writer->compressor, &chunk, &writer->streams[stream]);
        jitscope_buffer_clear(&writer->streams[stream]);
    }
    if (last == JITSCOPE_STREAM_SAMPLES)
        jitscope_sample_encoder_reset(&writer->samples);
    if (writer->output.failed)
        jitscope_must_give_up();
    if (!writer->failure)
        writer->failure = jitscope_file_write_all(writer->fd, writer->output.data, writer->output.size);
    jitscope_buffer_clear(&writer->output);
}

static void append_record(struct jitscope_writer *writer, enum jitscope_stream stream,
                          enum jitscope_record_type type) {
    struct jitscope_buffer *records = &writer->streams[stream];
    jitscope_buffer_u8(records, (uint8_t)type);
    jitscope_buffer_uleb(records, writer->body.size);
    jitscope_buffer_bytes(records, writer->body.data, writer->body.size);
    if (records->failed || writer->body.failed)
        jitscope_must_give_up();
    jitscope_buffer_clear(&writer->body);
    if (records->size >= CHUNK_SIZE)
        flush_streams(writer, stream);
}

static struct jitscope_buffer *begin(struct jitscope_writer *writer) {
    pthread_mutex_lock(&writer->lock);
    return &writer->body;
}

static void end_event(struct jitscope_writer *writer, enum jitscope_record_type type) {
    append_record(writer, JITSCOPE_STREAM_EVENTS, type);
    pthread_mutex_unlock(&writer->lock);
}

/* Code from before the recording is written with a negative time, to keep its order. */
static void put_time(struct jitscope_writer *writer, uint64_t time) {
    jitscope_buffer_sleb(&writer->body, (int64_t)(time - writer->start_time));
}

static void put_stamp(struct jitscope_writer *writer, const struct jitscope_stamp *stamp) {
    jitscope_buffer_uleb(&writer->body, (uint32_t)stamp->pid);
    jitscope_buffer_uleb(&writer->body, stamp->route);
    put_time(writer, stamp->time);
    jitscope_buffer_uleb(&writer->body, stamp->uncertainty);
}

static struct jitscope_writer *open_writer(int fd) {
    struct jitscope_writer *writer = jitscope_must_allocate(1, sizeof *writer);
    pthread_mutex_init(&writer->lock, NULL);
    writer->fd = fd;
    writer->compressor = jitscope_must_have(ZSTD_createCCtx());
    return writer;
}

static int close_writer(struct jitscope_writer *writer) {
    int failure = jitscope_writer_flush(writer);
    for (size_t i = 0; i < JITSCOPE_STREAM_COUNT; i++)
        jitscope_buffer_free(&writer->streams[i]);
    jitscope_buffer_free(&writer->body);
    jitscope_buffer_free(&writer->output);
    jitscope_strings_free(&writer->notes);
    ZSTD_freeCCtx(writer->compressor);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
    return failure;
}

struct jitscope_writer *jitscope_writer_create(int fd, const struct jitscope_recording_start *start) {
    struct jitscope_writer *writer = open_writer(fd);
    writer->start_time = start->time;
    jitscope_chunks_write_header(&writer->output);

    struct jitscope_buffer *body = begin(writer);
    jitscope_record_put_text(body, start->command);
    jitscope_record_put_text(body, start->sampler);
    jitscope_buffer_uleb(body, start->machine);
    jitscope_buffer_uleb(body, start->frequency);
    jitscope_buffer_uleb(body, start->wall_time);
    jitscope_record_put_text(body, start->public_command);
    jitscope_buffer_uleb(body, JITSCOPE_MAX(start->mean_weight, 1));
    jitscope_buffer_uleb(
        body, (uint64_t)JITSCOPE_MIN(start->mean_period * JITSCOPE_PERIOD_PARTS, (double)INT64_MAX));
    end_event(writer, JITSCOPE_RECORD_START);
    jitscope_writer_flush(writer);
    return writer;
}

int jitscope_writer_finish(struct jitscope_writer *writer, uint64_t time) {
    jitscope_writer_flush(writer);
    begin(writer);
    put_time(writer, time);
    end_event(writer, JITSCOPE_RECORD_END);
    return close_writer(writer);
}

int jitscope_writer_flush(struct jitscope_writer *writer) {
    begin(writer);
    flush_streams(writer, JITSCOPE_STREAM_SAMPLES);
    int failure = writer->failure;
    pthread_mutex_unlock(&writer->lock);
    return failure;
}

void jitscope_writer_note(struct jitscope_writer *writer, const char *sentence) {
    struct jitscope_buffer *body = begin(writer);
    size_t count = writer->notes.list.count;
    if (count > MAX_NOTES || jitscope_strings_add(&writer->notes, sentence, strlen(sentence)) <= count) {
        pthread_mutex_unlock(&writer->lock);
        return;
    }
    jitscope_record_put_text(body, count < MAX_NOTES ? sentence : "Further notes were left out.");
    end_event(writer, JITSCOPE_RECORD_NOTE);
}

void jitscope_writer_advice(struct jitscope_writer *writer, pid_t pid, const char *sentence) {
    struct jitscope_buffer *body = begin(writer);
    jitscope_buffer_uleb(body, (uint32_t)pid);
    jitscope_record_put_text(body, sentence);
    end_event(writer, JITSCOPE_RECORD_ADVICE);
}

void jitscope_writer_lost(struct jitscope_writer *writer, uint64_t sample_count) {
    jitscope_buffer_uleb(begin(writer), sample_count);
    end_event(writer, JITSCOPE_RECORD_LOST);
}

void jitscope_writer_process(struct jitscope_writer *writer, uint64_t time, pid_t pid, pid_t parent) {
    struct jitscope_buffer *body = begin(writer);
    put_time(writer, time);
    jitscope_buffer_uleb(body, (uint32_t)pid);
    jitscope_buffer_uleb(body, (uint32_t)parent);
    end_event(writer, JITSCOPE_RECORD_PROCESS);
}

void jitscope_writer_thread(struct jitscope_writer *writer, pid_t pid, pid_t tid, const char *name) {
    struct jitscope_buffer *body = begin(writer);
    jitscope_buffer_uleb(body, (uint32_t)pid);
    jitscope_buffer_uleb(body, (uint32_t)tid);
    jitscope_record_put_text(body, name);
    end_event(writer, JITSCOPE_RECORD_THREAD);
}

/* Takes the record in `body`. One too large for a chunk is dropped, which leaves the function its name. */
static void append_details(struct jitscope_writer *writer, uint64_t id, enum jitscope_record_type type) {
    if (writer->body.size > MAX_DETAILS_SIZE) {
        jitscope_buffer_free(&writer->body);
        return;
    }
    bool first = writer->streams[JITSCOPE_STREAM_DETAILS].size == 0;
    writer->lowest_detailed_id = first ? id : JITSCOPE_MIN(writer->lowest_detailed_id, id);
    writer->highest_detailed_id = first ? id : JITSCOPE_MAX(writer->highest_detailed_id, id);
    append_record(writer, JITSCOPE_STREAM_DETAILS, type);
}

static bool has_bytes(const struct jitscope_code *code) {
    for (size_t i = 0; i < code->range_count; i++)
        if (!code->ranges[i].bytes)
            return false;
    return true;
}

static void append_bytes(struct jitscope_writer *writer, uint64_t id, const struct jitscope_code *code,
                         const struct jitscope_label *labels, size_t label_count) {
    if (!has_bytes(code) || jitscope_code_total_size(code) > MAX_DETAILS_SIZE)
        return;
    jitscope_buffer_uleb(&writer->body, id);
    jitscope_details_write_bytes(&writer->body, code, labels, label_count);
    append_details(writer, id, JITSCOPE_RECORD_BYTES);
}

static unsigned flags_of(const struct jitscope_code *code) {
    return (has_bytes(code) ? JITSCOPE_CODE_HAS_BYTES : 0) |
           (code->line_count ? JITSCOPE_CODE_HAS_LINES : 0) |
           (code->inline_call_count ? JITSCOPE_CODE_HAS_INLINE_CALLS : 0) |
           (code->flags & JITSCOPE_CODE_REPORTED_LATE ? JITSCOPE_CODE_IS_LATE : 0);
}

static uint64_t write_code(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                           const struct jitscope_code *code, unsigned flags, uint64_t object) {
    struct jitscope_buffer *body = begin(writer);
    uint64_t id = ++writer->last_id;
    if (code->line_count) {
        jitscope_buffer_uleb(body, id);
        jitscope_details_write_lines(body, code);
        append_details(writer, id, JITSCOPE_RECORD_LINES);
    }
    append_bytes(writer, id, code, NULL, 0);

    put_stamp(writer, stamp);
    jitscope_buffer_uleb(body, flags);
    jitscope_buffer_uleb(body, object);
    jitscope_record_put_text(body, code->name);
    jitscope_record_put_text(body, code->module);
    jitscope_record_put_text(body, code->tier);
    jitscope_record_put_text(body, code->file);
    jitscope_buffer_uleb(body, code->line);
    jitscope_buffer_uleb(body, code->range_count);
    for (size_t i = 0; i < code->range_count; i++) {
        jitscope_buffer_uleb(body, code->ranges[i].address);
        jitscope_buffer_uleb(body, code->ranges[i].size);
    }
    end_event(writer, JITSCOPE_RECORD_CODE);
    return id;
}

uint64_t jitscope_writer_code(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                              const struct jitscope_code *code, uint64_t object) {
    return write_code(writer, stamp, code, flags_of(code), object);
}

uint64_t jitscope_writer_unread_file(struct jitscope_writer *writer, const char *name, const char *path,
                                     const struct jitscope_range *mapping) {
    struct jitscope_code code = {.name = name, .module = path, .ranges = mapping, .range_count = 1};
    return write_code(writer, &(struct jitscope_stamp){.route = JITSCOPE_ROUTE_BINARY}, &code,
                      JITSCOPE_CODE_IS_UNREAD_FILE, 0);
}

void jitscope_writer_bytes(struct jitscope_writer *writer, uint64_t id, const struct jitscope_code *code,
                           const struct jitscope_label *labels, size_t label_count) {
    begin(writer);
    append_bytes(writer, id, code, labels, label_count);
    pthread_mutex_unlock(&writer->lock);
}

void jitscope_writer_move(struct jitscope_writer *writer, const struct jitscope_stamp *stamp, uint64_t id,
                          const uint64_t *addresses, size_t count) {
    struct jitscope_buffer *body = begin(writer);
    put_stamp(writer, stamp);
    jitscope_buffer_uleb(body, id);
    jitscope_buffer_uleb(body, count);
    for (size_t i = 0; i < count; i++)
        jitscope_buffer_uleb(body, addresses[i]);
    end_event(writer, JITSCOPE_RECORD_MOVE);
}

uint64_t jitscope_writer_object(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                                const char *name, uint64_t size,
                                const struct jitscope_recorded_section *sections, size_t section_count) {
    struct jitscope_buffer *body = begin(writer);
    uint64_t id = ++writer->last_id;
    put_stamp(writer, stamp);
    jitscope_record_put_text(body, name);
    jitscope_buffer_uleb(body, size);
    jitscope_buffer_uleb(body, section_count);
    for (size_t i = 0; i < section_count; i++) {
        jitscope_record_put_text(body, sections[i].name);
        jitscope_buffer_uleb(body, sections[i].address);
        jitscope_buffer_uleb(body, sections[i].size);
        jitscope_buffer_uleb(body, sections[i].file_offset);
        jitscope_buffer_uleb(body, sections[i].executable);
    }
    end_event(writer, JITSCOPE_RECORD_OBJECT);
    return id;
}

void jitscope_writer_unload(struct jitscope_writer *writer, const struct jitscope_stamp *stamp, uint64_t id) {
    struct jitscope_buffer *body = begin(writer);
    put_stamp(writer, stamp);
    jitscope_buffer_uleb(body, id);
    end_event(writer, JITSCOPE_RECORD_UNLOAD);
}

void jitscope_writer_sample(struct jitscope_writer *writer, const struct jitscope_raw_sample *sample) {
    struct jitscope_raw_sample relative = *sample;
    relative.time = sample->time > writer->start_time ? sample->time - writer->start_time : 0;
    jitscope_sample_encode(begin(writer), &writer->samples, &relative);
    append_record(writer, JITSCOPE_STREAM_SAMPLES, JITSCOPE_RECORD_SAMPLE);
    pthread_mutex_unlock(&writer->lock);
}

int jitscope_writer_append_source_files(int fd, const struct jitscope_source_file *files, size_t count) {
    struct jitscope_writer *writer = open_writer(fd);
    for (size_t i = 0; i < count; i++) {
        struct jitscope_buffer *body = begin(writer);
        jitscope_record_put_text(body, files[i].file);
        jitscope_record_put_text(body, files[i].path);
        jitscope_buffer_uleb(body, files[i].size);
        jitscope_buffer_uleb(body, files[i].crc32);
        end_event(writer, JITSCOPE_RECORD_SOURCE_FILE);
    }
    return close_writer(writer);
}
