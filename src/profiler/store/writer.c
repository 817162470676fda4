#include "profiler/store/writer.h"

#include <pthread.h>

#include "base/must.h"
#include "format/profiler/code.h"
#include "profiler/store/code_records.h"
#include "profiler/store/details.h"
#include "profiler/store/restate.h"
#include "profiler/store/spool.h"

enum { MAX_DETAILS_SIZE = JITSCOPE_MAX_CHUNK_SIZE - 2 * JITSCOPE_USUAL_CHUNK_SIZE };
enum { MAX_NOTES = 20 };

/* A segment also grows to this many times what it restates, so that segments cost a file little. */
enum { USUAL_SEGMENT_SIZE = 8 << 20, SIZE_TO_OPENING = 16 };

struct jitscope_writer {
    pthread_mutex_t lock;
    struct jitscope_spool spool;
    struct jitscope_buffer body; /* of the record being written */
    struct jitscope_sample_encoder samples, branches;
    uint64_t last_id;
    struct jitscope_strings notes;

    uint64_t start_time;
    struct jitscope_buffer start; /* what all start records have in common */
    unsigned start_flags;
    uint32_t segment;
};

static struct jitscope_buffer *begin(struct jitscope_writer *writer) {
    pthread_mutex_lock(&writer->lock);
    return &writer->body;
}

static void reset_encoders(struct jitscope_writer *writer) {
    jitscope_sample_encoder_reset(&writer->samples);
    jitscope_sample_encoder_reset(&writer->branches);
}

static void append_record(struct jitscope_writer *writer, enum jitscope_stream stream,
                          enum jitscope_record_type type, uint64_t id) {
    if (jitscope_spool_add(&writer->spool, stream, type, &writer->body, id))
        reset_encoders(writer);
    jitscope_buffer_clear(&writer->body);
}

static void end_event(struct jitscope_writer *writer, enum jitscope_record_type type) {
    append_record(writer, JITSCOPE_STREAM_EVENTS, type, 0);
    pthread_mutex_unlock(&writer->lock);
}

/* Code from before the recording gets a negative time, to keep its order. */
static int64_t relative(const struct jitscope_writer *writer, uint64_t time) {
    return (int64_t)(time - writer->start_time);
}

static struct jitscope_stamp relative_stamp(const struct jitscope_writer *writer,
                                            struct jitscope_stamp stamp) {
    stamp.time = (uint64_t)relative(writer, stamp.time);
    return stamp;
}

/* ---- The file and its segments ---- */

static void flush(struct jitscope_writer *writer) {
    jitscope_spool_flush(&writer->spool);
    reset_encoders(writer);
}

/* The end record comes in a chunk of its own, after all samples. */
static void end_segment(struct jitscope_writer *writer, uint64_t time, bool is_continued) {
    flush(writer);
    jitscope_buffer_sleb(&writer->body, relative(writer, time));
    jitscope_buffer_uleb(&writer->body, is_continued);
    append_record(writer, JITSCOPE_STREAM_EVENTS, JITSCOPE_RECORD_END, 0);
}

/* `restated` are the chunks that follow the start record's. */
static void start_segment(struct jitscope_writer *writer, uint64_t time,
                          const struct jitscope_buffer *restated) {
    struct jitscope_buffer *body = begin(writer), records = {0}, opening = {0};
    jitscope_buffer_bytes(body, writer->start.data, writer->start.size);
    jitscope_buffer_uleb(body, ++writer->segment);
    jitscope_buffer_sleb(body, relative(writer, time));
    jitscope_buffer_uleb(body, writer->start_flags);
    jitscope_record_append(&records, JITSCOPE_RECORD_START, body->data, body->size);
    if (writer->start.failed || body->failed || records.failed || restated->failed)
        jitscope_must_give_up();
    jitscope_buffer_clear(body);
    jitscope_chunks_write(&opening, writer->spool.compressor,
                          &(struct jitscope_chunk){.stream = JITSCOPE_STREAM_EVENTS}, &records);
    jitscope_buffer_bytes(&opening, restated->data, restated->size);
    jitscope_spool_release(&writer->spool, &opening);
    pthread_mutex_unlock(&writer->lock);
    jitscope_buffer_free(&records);
    jitscope_buffer_free(&opening);
}

struct jitscope_writer *jitscope_writer_create(int fd, const struct jitscope_recording_start *start) {
    struct jitscope_writer *writer = jitscope_must_allocate(1, sizeof *writer);
    pthread_mutex_init(&writer->lock, NULL);
    jitscope_spool_init(&writer->spool, fd, true);
    writer->start_time = start->time;
    writer->start_flags = (start->has_waits ? JITSCOPE_START_HAS_WAITS : 0) |
                          (start->has_branches ? JITSCOPE_START_HAS_BRANCHES : 0);
    jitscope_record_put_text(&writer->start, start->command);
    jitscope_record_put_text(&writer->start, start->sampler);
    jitscope_buffer_uleb(&writer->start, start->machine);
    jitscope_buffer_uleb(&writer->start, start->frequency);
    jitscope_buffer_uleb(&writer->start, start->wall_time);
    jitscope_record_put_text(&writer->start, start->public_command);
    jitscope_buffer_bytes(&writer->start, &start->period, sizeof start->period);
    start_segment(writer, start->time, &(struct jitscope_buffer){0});
    return writer;
}

int jitscope_writer_finish(struct jitscope_writer *writer, uint64_t time) {
    end_segment(writer, time, false);
    int failure = jitscope_writer_flush(writer);
    jitscope_spool_deinit(&writer->spool);
    jitscope_buffer_free(&writer->body);
    jitscope_buffer_free(&writer->start);
    jitscope_strings_free(&writer->notes);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
    return failure;
}

int jitscope_writer_flush(struct jitscope_writer *writer) {
    begin(writer);
    flush(writer);
    int failure = writer->spool.failure;
    pthread_mutex_unlock(&writer->lock);
    return failure;
}

bool jitscope_writer_is_segment_full(struct jitscope_writer *writer) {
    begin(writer);
    bool is_full = writer->spool.later_size >=
                   JITSCOPE_MAX(USUAL_SEGMENT_SIZE, SIZE_TO_OPENING * writer->spool.opening_size);
    pthread_mutex_unlock(&writer->lock);
    return is_full;
}

void jitscope_writer_begin_segment(struct jitscope_writer *writer, uint64_t time) {
    begin(writer);
    end_segment(writer, time, true);
    struct jitscope_buffer earlier = jitscope_spool_hold(&writer->spool), restated = {0};
    pthread_mutex_unlock(&writer->lock);
    jitscope_restate(&earlier, relative(writer, time), &restated);
    jitscope_buffer_free(&earlier);
    start_segment(writer, time, &restated);
    jitscope_buffer_free(&restated);
}

uint32_t jitscope_writer_segment(const struct jitscope_writer *writer) {
    return writer->segment;
}

/* ---- Processes ---- */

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

void jitscope_writer_usage(struct jitscope_writer *writer, struct jitscope_usage usage) {
    struct jitscope_buffer *body = begin(writer);
    jitscope_buffer_uleb(body, usage.user);
    jitscope_buffer_uleb(body, usage.system);
    end_event(writer, JITSCOPE_RECORD_USAGE);
}

void jitscope_writer_process(struct jitscope_writer *writer, uint64_t time, pid_t pid, pid_t parent) {
    jitscope_record_put_process(begin(writer), relative(writer, time), (uint32_t)pid, (uint32_t)parent);
    end_event(writer, JITSCOPE_RECORD_PROCESS);
}

void jitscope_writer_thread(struct jitscope_writer *writer, pid_t pid, pid_t tid, const char *name) {
    struct jitscope_buffer *body = begin(writer);
    jitscope_buffer_uleb(body, (uint32_t)pid);
    jitscope_buffer_uleb(body, (uint32_t)tid);
    jitscope_record_put_text(body, name);
    end_event(writer, JITSCOPE_RECORD_THREAD);
}

void jitscope_writer_exit(struct jitscope_writer *writer, uint64_t time, pid_t pid, pid_t tid) {
    jitscope_record_put_exit(begin(writer), relative(writer, time), (uint32_t)pid, (uint32_t)tid);
    end_event(writer, JITSCOPE_RECORD_EXIT);
}

/* ---- Code ---- */

/* Takes the record in `body`. One too large for a chunk is dropped, which leaves the function its name. */
static void append_details(struct jitscope_writer *writer, uint64_t id, enum jitscope_record_type type) {
    if (writer->body.size > MAX_DETAILS_SIZE)
        jitscope_buffer_free(&writer->body);
    else
        append_record(writer, JITSCOPE_STREAM_DETAILS, type, id);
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

static unsigned flags_of(const struct jitscope_code *code, const struct jitscope_compiler_info *info) {
    return (has_bytes(code) ? JITSCOPE_CODE_HAS_BYTES : 0) |
           (code->line_count ? JITSCOPE_CODE_HAS_LINES : 0) |
           (code->inline_call_count ? JITSCOPE_CODE_HAS_INLINE_CALLS : 0) |
           (code->flags & JITSCOPE_CODE_REPORTED_LATE ? JITSCOPE_CODE_IS_LATE : 0) |
           (info && info->is_osr ? JITSCOPE_CODE_IS_OSR : 0);
}

uint64_t jitscope_writer_code(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                              const struct jitscope_code *code, const struct jitscope_code_extras *extras) {
    static const struct jitscope_code_extras none = {0};
    extras = extras ? extras : &none;
    struct jitscope_buffer *body = begin(writer);
    struct jitscope_code_record record = {.stamp = relative_stamp(writer, *stamp),
                                          .id = extras->id ? extras->id : ++writer->last_id,
                                          .flags = flags_of(code, extras->info) | extras->flags,
                                          .object = extras->object,
                                          .code = *code,
                                          .linkage_name = extras->info ? extras->info->linkage_name : NULL,
                                          .build_id = extras->build_id,
                                          .column = extras->column,
                                          .isolate = extras->info ? extras->info->isolate : 0};
    if (code->line_count) {
        jitscope_buffer_uleb(body, record.id);
        jitscope_details_write_lines(body, code, extras->info);
        append_details(writer, record.id, JITSCOPE_RECORD_LINES);
    }
    append_bytes(writer, record.id, code, NULL, 0);
    jitscope_record_put_code(body, &record);
    end_event(writer, JITSCOPE_RECORD_CODE);
    return record.id;
}

uint64_t jitscope_writer_kernel_function(struct jitscope_writer *writer, const char *name,
                                         const char *module) {
    const struct jitscope_range somewhere = {.size = 1};
    struct jitscope_code code = {.name = name, .module = module, .ranges = &somewhere, .range_count = 1};
    return jitscope_writer_code(writer, &(struct jitscope_stamp){.route = JITSCOPE_ROUTE_BINARY}, &code,
                                &(struct jitscope_code_extras){.flags = JITSCOPE_CODE_IS_KERNEL});
}

void jitscope_writer_bytes(struct jitscope_writer *writer, uint64_t id, const struct jitscope_code *code,
                           const struct jitscope_label *labels, size_t label_count) {
    begin(writer);
    append_bytes(writer, id, code, labels, label_count);
    pthread_mutex_unlock(&writer->lock);
}

void jitscope_writer_move(struct jitscope_writer *writer, const struct jitscope_stamp *stamp, uint64_t id,
                          const uint64_t *addresses, size_t count) {
    struct jitscope_stamp stored = relative_stamp(writer, *stamp);
    jitscope_record_put_move(begin(writer), &stored, id, addresses, count);
    end_event(writer, JITSCOPE_RECORD_MOVE);
}

uint64_t jitscope_writer_object(struct jitscope_writer *writer, const struct jitscope_stamp *stamp,
                                const char *name, uint64_t size,
                                const struct jitscope_recorded_section *sections, size_t section_count) {
    struct jitscope_buffer *body = begin(writer);
    uint64_t id = ++writer->last_id;
    struct jitscope_stamp stored = relative_stamp(writer, *stamp);
    jitscope_record_put_object(body, &stored, id, name);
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
    struct jitscope_stamp stored = relative_stamp(writer, *stamp);
    jitscope_record_put_unload(begin(writer), &stored, id);
    end_event(writer, JITSCOPE_RECORD_UNLOAD);
}

/* ---- Samples ---- */

static void append_sample(struct jitscope_writer *writer, struct jitscope_sample_encoder *encoder,
                          enum jitscope_record_type type, struct jitscope_raw_sample sample) {
    sample.time = sample.time > writer->start_time ? sample.time - writer->start_time : 0;
    jitscope_sample_encode(begin(writer), encoder, &sample);
    append_record(writer, JITSCOPE_STREAM_SAMPLES, type, 0);
    pthread_mutex_unlock(&writer->lock);
}

void jitscope_writer_sample(struct jitscope_writer *writer, const struct jitscope_raw_sample *sample) {
    append_sample(writer, &writer->samples, JITSCOPE_RECORD_SAMPLE, *sample);
}

void jitscope_writer_branches(struct jitscope_writer *writer, const struct jitscope_raw_sample *branches) {
    append_sample(writer, &writer->branches, JITSCOPE_RECORD_BRANCHES, *branches);
}
