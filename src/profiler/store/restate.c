#include "profiler/store/restate.h"

#include "base/must.h"
#include "profiler/code/eviction.h"
#include "profiler/store/chunks.h"
#include "profiler/store/code_records.h"

/* A record as it was written. */
struct kept {
    enum jitscope_record_type type;
    size_t size;
    uint8_t body[];
};

struct restater {
    int64_t time;
    struct jitscope_code_map map; /* whose payloads are kept records */
    struct jitscope_code_record_reader reader;
    struct jitscope_table threads; /* kept records, by pid and tid */
    struct jitscope_table exits;   /* likewise, of the threads that outlast `time` */
    struct jitscope_table advice;  /* likewise, with a tid of 0 */
    ZSTD_DCtx *decompressor;
    struct jitscope_buffer unpacked;

    ZSTD_CCtx *compressor;
    struct jitscope_buffer *output;
    struct jitscope_chunk chunk;
    struct jitscope_buffer records; /* of that chunk */
    struct jitscope_buffer body;
};

/* ---- Output ---- */

static void end_chunk(struct restater *restater) {
    if (restater->records.failed || restater->body.failed)
        jitscope_must_give_up();
    if (restater->records.size)
        jitscope_chunks_write(restater->output, restater->compressor, &restater->chunk, &restater->records);
    jitscope_buffer_clear(&restater->records);
}

static void put(struct restater *restater, enum jitscope_record_type type, const void *body, size_t size) {
    jitscope_record_append(&restater->records, type, body, size);
    if (restater->records.size >= JITSCOPE_USUAL_CHUNK_SIZE)
        end_chunk(restater);
}

static void put_body(struct restater *restater, enum jitscope_record_type type) {
    put(restater, type, restater->body.data, restater->body.size);
    restater->body.size = 0;
}

static void put_start(void *context, uint32_t pid, uint32_t parent, int64_t time) {
    jitscope_record_put_process(&((struct restater *)context)->body, time, pid, parent);
    put_body(context, JITSCOPE_RECORD_PROCESS);
}

static void put_exit(void *context, uint32_t pid, int64_t time) {
    jitscope_record_put_exit(&((struct restater *)context)->body, time, pid, 0);
    put_body(context, JITSCOPE_RECORD_EXIT);
}

static void put_kept(void *context, void *payload) {
    const struct kept *kept = payload;
    put(context, kept->type, kept->body, kept->size);
}

static void put_move(void *context, const struct jitscope_stamp *stamp, uint64_t id,
                     const uint64_t *addresses, size_t count) {
    jitscope_record_put_move(&((struct restater *)context)->body, stamp, id, addresses, count);
    put_body(context, JITSCOPE_RECORD_MOVE);
}

static void put_unload(void *context, const struct jitscope_stamp *stamp, uint64_t id) {
    jitscope_record_put_unload(&((struct restater *)context)->body, stamp, id);
    put_body(context, JITSCOPE_RECORD_UNLOAD);
}

/* Frees the table. */
static void put_those_of_live_processes(struct restater *restater, struct jitscope_table *table) {
    for (size_t slot = 0; slot < table->capacity; slot++) {
        struct kept *kept = (void *)(uintptr_t)table->entries[slot].value;
        if (kept && jitscope_code_map_space(&restater->map, table->entries[slot].key >> 32, restater->time))
            put_kept(restater, kept);
        free(kept);
    }
    jitscope_table_free(table);
}

/* ---- Input ---- */

static struct kept *keep(enum jitscope_record_type type, const struct jitscope_reader *body) {
    struct kept *kept = jitscope_must_have(malloc(sizeof *kept + body->size));
    *kept = (struct kept){type, body->size};
    memcpy(kept->body, body->data, body->size);
    return kept;
}

static void keep_latest(struct jitscope_table *table, uint64_t key, struct kept *kept) {
    free(jitscope_table_get_pointer(table, key));
    jitscope_must_succeed(jitscope_table_put(table, key, (uintptr_t)kept));
}

static void take_load(struct restater *restater, struct jitscope_code_record *record,
                      const struct jitscope_reader *body) {
    if (!jitscope_route_has_places(record->stamp.route) && !(record->flags & JITSCOPE_CODE_IS_KERNEL))
        return;
    struct kept *kept = keep(record->type, body);
    record->code.name = (const char *)kept->body + (record->code.name - (const char *)body->data);
    if (!jitscope_code_record_apply(record, kept, &restater->map))
        free(kept);
}

/* The first thread gives its process its name, so it is kept for as long as that. */
static void take_thread_exit(struct restater *restater, const struct jitscope_code_record *record,
                             const struct jitscope_reader *body) {
    uint64_t key = jitscope_table_pair((uint32_t)record->stamp.pid, record->other);
    if (record->other == (uint32_t)record->stamp.pid)
        return;
    if ((int64_t)record->stamp.time < restater->time)
        free((void *)(uintptr_t)jitscope_table_remove(&restater->threads, key));
    else
        keep_latest(&restater->exits, key, keep(record->type, body));
}

static void take_event(struct restater *restater, unsigned type, struct jitscope_reader *body) {
    struct jitscope_code_record record;
    if (jitscope_code_record_read(&restater->reader, type, body, &record)) {
        if (type == JITSCOPE_RECORD_CODE || type == JITSCOPE_RECORD_OBJECT)
            take_load(restater, &record, body);
        else if (type == JITSCOPE_RECORD_EXIT && record.other)
            take_thread_exit(restater, &record, body);
        else
            jitscope_code_record_apply(&record, NULL, &restater->map);
    } else if (type == JITSCOPE_RECORD_THREAD) {
        uint32_t pid = jitscope_record_u32(body), tid = jitscope_record_u32(body);
        /* A process is live only if the map knows of it, and this one's start may not have been seen. */
        if (!jitscope_table_get(&restater->map.histories, pid))
            jitscope_code_map_start(&restater->map, pid, 0, 0);
        keep_latest(&restater->threads, jitscope_table_pair(pid, tid), keep(type, body));
        free((void *)(uintptr_t)jitscope_table_remove(&restater->exits, jitscope_table_pair(pid, tid)));
    } else if (type == JITSCOPE_RECORD_ADVICE) {
        keep_latest(&restater->advice, jitscope_table_pair(jitscope_record_u32(body), 0), keep(type, body));
    } else if (type == JITSCOPE_RECORD_NOTE) {
        put(restater, type, body->data, body->size);
    }
}

static void take_details(struct restater *restater, unsigned type, struct jitscope_reader *body) {
    uint64_t id = jitscope_reader_uleb(body);
    if (jitscope_code_map_code(&restater->map, id) == JITSCOPE_NONE)
        return;
    struct jitscope_chunk *chunk = &restater->chunk;
    chunk->lowest_id = restater->records.size ? JITSCOPE_MIN(chunk->lowest_id, id) : id;
    chunk->highest_id = restater->records.size ? JITSCOPE_MAX(chunk->highest_id, id) : id;
    put(restater, type, body->data, body->size);
}

static void read_chunks(struct restater *restater, const struct jitscope_buffer *chunks, bool of_details) {
    struct jitscope_reader file = jitscope_reader_over(chunks->data, chunks->size);
    for (struct jitscope_chunk chunk; jitscope_chunks_next(&file, &chunk);) {
        if ((chunk.stream == JITSCOPE_STREAM_DETAILS) != of_details ||
            !jitscope_chunks_unpack(&chunk, restater->decompressor, &restater->unpacked))
            continue;
        struct jitscope_reader records =
            jitscope_reader_over(restater->unpacked.data, restater->unpacked.size);
        struct jitscope_reader body;
        for (unsigned type; (type = jitscope_record_next(&records, &body));)
            (of_details ? take_details : take_event)(restater, type, &body);
    }
}

void jitscope_restate(const struct jitscope_buffer *chunks, int64_t time, struct jitscope_buffer *output) {
    static const struct jitscope_code_listener listener = {put_start, put_exit, put_kept, put_move,
                                                           put_unload};
    struct restater restater = {.time = time,
                                .reader.version = JITSCOPE_RECORDING_VERSION,
                                .decompressor = jitscope_must_have(ZSTD_createDCtx()),
                                .compressor = jitscope_must_have(ZSTD_createCCtx()),
                                .output = output,
                                .chunk.stream = JITSCOPE_STREAM_RESTATED};
    read_chunks(&restater, chunks, false);
    jitscope_code_map_forget(&restater.map, time, free);
    jitscope_code_map_restate(&restater.map, &listener, &restater);
    put_those_of_live_processes(&restater, &restater.threads);
    put_those_of_live_processes(&restater, &restater.exits);
    put_those_of_live_processes(&restater, &restater.advice);
    end_chunk(&restater);

    restater.chunk.stream = JITSCOPE_STREAM_DETAILS;
    read_chunks(&restater, chunks, true);
    end_chunk(&restater);

    jitscope_code_map_free(&restater.map, free);
    jitscope_code_record_reader_free(&restater.reader);
    jitscope_buffer_free(&restater.unpacked);
    jitscope_buffer_free(&restater.records);
    jitscope_buffer_free(&restater.body);
    ZSTD_freeDCtx(restater.decompressor);
    ZSTD_freeCCtx(restater.compressor);
}
