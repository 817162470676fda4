#include "profiler/store/stream.h"

#include <sys/mman.h>

#include "base/must.h"

/* About a million samples. */
enum { KEPT_BYTES = 48 << 20 };

struct jitscope_sample_stream *jitscope_sample_stream_create(struct jitscope_recording *recording,
                                                             unsigned flags, struct jitscope_input file) {
    struct jitscope_sample_stream *stream = jitscope_must_allocate(1, sizeof *stream);
    *stream = (struct jitscope_sample_stream){.room = flags & JITSCOPE_LOAD_NO_CACHE ? 0 : KEPT_BYTES,
                                              .file = file,
                                              .catalog = {.recording = recording, .flags = flags},
                                              .stacks.namer.catalog = &stream->catalog,
                                              .decompressor = jitscope_must_have(ZSTD_createDCtx())};
    return stream;
}

static void let_go_of_file(struct jitscope_sample_stream *stream) {
    jitscope_input_close(&stream->file);
    jitscope_catalog_free(&stream->catalog);
    jitscope_stack_namer_free(&stream->stacks);
    ZSTD_freeDCtx(stream->decompressor);
    stream->decompressor = NULL;
    jitscope_buffer_free(&stream->records);
    jitscope_sample_block_free(&stream->numbered);
}

void jitscope_sample_stream_destroy(struct jitscope_sample_stream *stream) {
    if (stream->decompressor)
        let_go_of_file(stream);
    for (size_t i = 0; i < stream->parts.count; i++)
        jitscope_sample_block_free(&stream->parts.items[i].block);
    free(stream->parts.items);
    free(stream);
}

void jitscope_sample_stream_seal(struct jitscope_sample_stream *stream) {
    if (!stream->needs_file)
        let_go_of_file(stream);
}

/* The pages of a mapped file count as our memory for as long as they stay mapped. The kernel maps those
 * around the one that is read, so this reaches back too. */
static void give_back_pages(const struct jitscope_sample_stream *stream,
                            const struct jitscope_reader *bytes) {
    enum { REACH = 2 << 20, EVERY = 1 << 20 };
    size_t start = (size_t)(bytes->data - stream->file.data), end = start + bytes->size;
    if (!stream->file.mapped || start / EVERY == end / EVERY)
        return;
    start -= JITSCOPE_MIN(start, REACH + start % EVERY);
    madvise((void *)(stream->file.data + start), end - start, MADV_DONTNEED);
}

bool jitscope_sample_stream_unpack(struct jitscope_sample_stream *stream, const struct jitscope_chunk *chunk,
                                   struct jitscope_reader *records_out) {
    bool is_whole = jitscope_chunks_unpack(chunk, stream->decompressor, &stream->records);
    give_back_pages(stream, &chunk->packed);
    *records_out = jitscope_reader_over(stream->records.data, is_whole ? stream->records.size : 0);
    return is_whole;
}

static size_t size_of(const struct jitscope_sample_block *block) {
    return block->heads.size + block->frames.count * sizeof *block->frames.items;
}

/* Leaves no room to spare, and keeps the memory that `kept` has if that is just enough. */
static void keep(struct jitscope_sample_block *kept, const struct jitscope_sample_block *block) {
    size_t frames_size = block->frames.count * sizeof *block->frames.items;
    if (block->heads.failed)
        jitscope_must_give_up();
    kept->heads.data = jitscope_must_have(realloc(kept->heads.data, block->heads.size));
    kept->heads.size = kept->heads.capacity = block->heads.size;
    memcpy(kept->heads.data, block->heads.data, block->heads.size);
    kept->frames.items = jitscope_must_have(realloc(kept->frames.items, frames_size));
    kept->frames.count = kept->frames.capacity = block->frames.count;
    memcpy(kept->frames.items, block->frames.items, frames_size);
}

bool jitscope_sample_stream_add(struct jitscope_sample_stream *stream, const struct jitscope_chunk *chunk) {
    struct jitscope_reader records;
    if (!jitscope_sample_stream_unpack(stream, chunk, &records))
        return false;
    bool is_whole = jitscope_stack_namer_number(&stream->stacks, records, &stream->numbered);
    if (stream->numbered.frames.count == 0)
        return is_whole;
    struct jitscope_stream_part part = {*chunk, .checksum = jitscope_chunks_checksum(chunk)};
    if (size_of(&stream->numbered) <= stream->room) {
        keep(&part.block, &stream->numbered);
        stream->room -= size_of(&part.block);
    } else {
        stream->needs_file = true;
    }
    JITSCOPE_MUST_APPEND(&stream->parts, part);
    return is_whole;
}

/* For a part that keeps no block. One that has changed in the file has no samples. */
static void make_block(struct jitscope_sample_stream *stream, const struct jitscope_stream_part *part,
                       struct jitscope_doubts *doubts, struct jitscope_sample_block *named) {
    struct jitscope_reader records;
    jitscope_sample_stream_unpack(stream, &part->chunk, &records);
    if (jitscope_chunks_checksum(&part->chunk) != part->checksum)
        records.size = 0;
    jitscope_stack_namer_number(&stream->stacks, records, &stream->numbered);
    jitscope_stack_namer_name(&stream->stacks, &stream->numbered, doubts, named);
    if (stream->numbered.heads.failed || named->heads.failed)
        jitscope_must_give_up();
}

void jitscope_sample_stream_name(struct jitscope_sample_stream *stream, struct jitscope_doubts *doubts) {
    jitscope_positions_name_all(&stream->stacks.positions, &stream->stacks.namer);
    struct jitscope_sample_block named = {0};
    for (size_t i = 0; i < stream->parts.count; i++) {
        struct jitscope_stream_part *part = &stream->parts.items[i];
        if (part->block.heads.size == 0) {
            make_block(stream, part, doubts, &named);
            continue;
        }
        jitscope_stack_namer_name(&stream->stacks, &part->block, doubts, &named);
        /* Naming adds the shared frames whose code has changed. */
        size_t room = stream->room + size_of(&part->block);
        if (size_of(&named) <= room) {
            keep(&part->block, &named);
            stream->room = room - size_of(&named);
        } else {
            jitscope_sample_block_free(&part->block);
            stream->room = room;
            stream->needs_file = true;
        }
    }
    jitscope_sample_block_free(&named);
    if (!stream->needs_file)
        jitscope_stack_namer_free(&stream->stacks);
}

/* ---- Passes ---- */

struct stack {
    JITSCOPE_ARRAY(uint32_t) sites;
};

struct jitscope_sample_pass {
    size_t next_part;
    struct jitscope_sample_block made; /* for a part that keeps none */
    struct jitscope_reader heads;
    const uint32_t *sites;
    struct jitscope_sample_head head;
    struct stack *stacks;            /* each thread's previous one in the block */
    JITSCOPE_ARRAY(uint32_t) active; /* the threads that have one */
    struct jitscope_sample sample;
};

static void forget_stacks(struct jitscope_sample_pass *pass) {
    for (size_t i = 0; i < pass->active.count; i++) {
        free(pass->stacks[pass->active.items[i]].sites.items);
        pass->stacks[pass->active.items[i]] = (struct stack){0};
    }
    pass->active.count = 0;
}

static void open_block(struct jitscope_sample_stream *stream, struct jitscope_sample_pass *pass) {
    const struct jitscope_stream_part *part = &stream->parts.items[pass->next_part++];
    const struct jitscope_sample_block *block = part->block.heads.size ? &part->block : &pass->made;
    if (block == &pass->made)
        make_block(stream, part, NULL, &pass->made);
    forget_stacks(pass);
    pass->head = (struct jitscope_sample_head){0};
    pass->heads = jitscope_reader_over(block->heads.data, block->heads.size);
    pass->sites = block->frames.items;
}

static void read_sample(struct jitscope_sample_pass *pass) {
    const struct jitscope_sample_head *head = &pass->head;
    jitscope_sample_read_head(&pass->heads, JITSCOPE_RECORDING_VERSION, &pass->head);
    struct stack *stack = &pass->stacks[head->tid];
    uint32_t depth = head->shared_count + head->new_count;
    if (stack->sites.capacity == 0)
        JITSCOPE_MUST_APPEND(&pass->active, head->tid);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&stack->sites, depth));
    memcpy(stack->sites.items + head->shared_count, pass->sites, head->new_count * sizeof *pass->sites);
    pass->sites += head->new_count;
    pass->sample = (struct jitscope_sample){head->time,         head->measure, head->tid,
                                            stack->sites.items, depth,         .cut_short = head->cut_short};
}

static void end_pass(struct jitscope_sample_cursor *cursor) {
    struct jitscope_sample_pass *pass = cursor->pass;
    forget_stacks(pass);
    free(pass->stacks);
    free(pass->active.items);
    jitscope_sample_block_free(&pass->made);
    free(pass);
    cursor->pass = NULL;
}

const struct jitscope_sample *jitscope_recording_next_sample(const struct jitscope_recording *recording,
                                                             struct jitscope_sample_cursor *cursor) {
    if (!cursor->pass) {
        cursor->pass = jitscope_must_allocate(1, sizeof *cursor->pass);
        cursor->pass->stacks = jitscope_must_allocate(recording->threads.count, sizeof(struct stack));
    }
    struct jitscope_sample_pass *pass = cursor->pass;
    do {
        while (!jitscope_reader_left(&pass->heads)) {
            if (pass->next_part == recording->samples->parts.count) {
                end_pass(cursor);
                return NULL;
            }
            open_block(recording->samples, pass);
        }
        read_sample(pass);
    } while (!jitscope_catalog_wants_state(&recording->samples->catalog, pass->sample.measure.state));
    return &pass->sample;
}
