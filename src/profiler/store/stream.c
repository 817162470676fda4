#include "profiler/store/stream.h"

#include <sys/mman.h>

#include "base/must.h"

/* About a million samples. */
enum { KEPT_BYTES = 48 << 20 };

struct jitscope_sample_stream *jitscope_sample_stream_create(struct jitscope_recording *recording,
                                                             unsigned flags, struct jitscope_input file) {
    struct jitscope_sample_stream *stream = jitscope_must_allocate(1, sizeof *stream);
    *stream = (struct jitscope_sample_stream){
        .room = flags & JITSCOPE_LOAD_NO_CACHE ? 0 : KEPT_BYTES,
        .file = file,
        .catalog = {.recording = recording, .flags = flags},
        .numberer = {.catalog = &stream->catalog, .positions = &stream->stacks.positions},
        .stacks.namer.catalog = &stream->catalog,
        .decompressor = jitscope_must_have(ZSTD_createDCtx())};
    return stream;
}

static void let_go_of_file(struct jitscope_sample_stream *stream) {
    jitscope_input_close(&stream->file);
    jitscope_catalog_free(&stream->catalog);
    jitscope_numberer_free(&stream->numberer);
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

bool jitscope_sample_stream_add(struct jitscope_sample_stream *stream, const struct jitscope_chunk *chunk) {
    struct jitscope_reader records;
    if (!jitscope_sample_stream_unpack(stream, chunk, &records))
        return false;
    bool is_whole = jitscope_numberer_read(&stream->numberer, records, &stream->numbered);
    if (stream->numbered.frames.count == 0)
        return is_whole;
    struct jitscope_stream_part part = {*chunk, .checksum = jitscope_chunks_checksum(chunk),
                                        .position_count = stream->stacks.positions.list.count,
                                        .earliest = stream->numbered.earliest,
                                        .latest = stream->numbered.latest};
    if (jitscope_sample_block_size(&stream->numbered) <= stream->room) {
        jitscope_sample_block_copy(&part.block, &stream->numbered);
        stream->room -= jitscope_sample_block_size(&part.block);
    } else {
        stream->needs_file = true;
    }
    JITSCOPE_MUST_APPEND(&stream->parts, part);
    return is_whole;
}

/* Room for making a block that is not kept. */
struct workspace {
    struct jitscope_sample_block numbered, spare;
};

static void free_workspace(struct workspace *workspace) {
    jitscope_sample_block_free(&workspace->numbered);
    jitscope_sample_block_free(&workspace->spare);
}

/* A part that has changed in the file has no samples. */
static const struct jitscope_sample_block *make_block(struct jitscope_sample_stream *stream,
                                                      const struct jitscope_stream_part *part,
                                                      struct jitscope_doubts *doubts,
                                                      struct workspace *workspace) {
    struct jitscope_reader records;
    jitscope_sample_stream_unpack(stream, &part->chunk, &records);
    if (jitscope_chunks_checksum(&part->chunk) != part->checksum)
        records.size = 0;
    jitscope_numberer_read(&stream->numberer, records, &workspace->numbered);
    return jitscope_stack_namer_name(&stream->stacks, &workspace->numbered, part->is_steady, doubts,
                                     &workspace->spare);
}

/* Naming adds the shared frames whose code has changed, so the block may no longer fit. */
static void replace_block(struct jitscope_sample_stream *stream, struct jitscope_sample_block *kept,
                          const struct jitscope_sample_block *named) {
    stream->room += jitscope_sample_block_size(kept);
    if (jitscope_sample_block_size(named) <= stream->room) {
        jitscope_sample_block_copy(kept, named);
        stream->room -= jitscope_sample_block_size(named);
    } else {
        jitscope_sample_block_free(kept);
        stream->needs_file = true;
    }
}

void jitscope_sample_stream_name(struct jitscope_sample_stream *stream, struct jitscope_doubts *doubts) {
    jitscope_sample_block_free(&stream->numbered);
    jitscope_positions_name_all(&stream->stacks.positions, &stream->stacks.namer);
    struct workspace workspace = {0};
    for (size_t i = 0; i < stream->parts.count; i++) {
        struct jitscope_stream_part *part = &stream->parts.items[i];
        part->is_steady = jitscope_positions_are_steady(&stream->stacks.positions, part->position_count,
                                                        (int64_t)part->earliest, (int64_t)part->latest);
        if (part->block.heads.count == 0)
            make_block(stream, part, doubts, &workspace);
        else if (jitscope_stack_namer_name(&stream->stacks, &part->block, part->is_steady, doubts,
                                           &workspace.spare) != &part->block)
            replace_block(stream, &part->block, &workspace.spare);
    }
    free_workspace(&workspace);
    if (!stream->needs_file)
        jitscope_stack_namer_free(&stream->stacks);
}

/* ---- Passes ---- */

struct stack {
    JITSCOPE_ARRAY(uint32_t) sites;
};

struct jitscope_sample_pass {
    size_t next_part;
    struct workspace workspace;
    const union jitscope_packed_head *heads, *heads_end;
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
    const struct jitscope_sample_block *block =
        part->block.heads.count ? &part->block : make_block(stream, part, NULL, &pass->workspace);
    forget_stacks(pass);
    pass->head = (struct jitscope_sample_head){0};
    pass->heads = block->heads.items;
    pass->heads_end = block->heads.count ? pass->heads + block->heads.count : pass->heads;
    pass->sites = block->frames.items;
}

static void read_sample(struct jitscope_sample_pass *pass) {
    const struct jitscope_sample_head *head = &pass->head;
    pass->heads = jitscope_packed_head_read(pass->heads, &pass->head);
    struct stack *stack = &pass->stacks[head->thread];
    uint32_t depth = head->shared_count + head->new_count;
    if (stack->sites.capacity == 0)
        JITSCOPE_MUST_APPEND(&pass->active, head->thread);
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&stack->sites, depth));
    memcpy(stack->sites.items + head->shared_count, pass->sites, head->new_count * sizeof *pass->sites);
    pass->sites += head->new_count;
    pass->sample = (struct jitscope_sample){.time = head->time,
                                            .measure = jitscope_sample_head_measure(head),
                                            .thread = head->thread,
                                            .sites = stack->sites.items,
                                            .depth = depth,
                                            .cut_short = head->flags & JITSCOPE_SAMPLE_CUT_SHORT};
}

static void end_pass(struct jitscope_sample_cursor *cursor) {
    struct jitscope_sample_pass *pass = cursor->pass;
    forget_stacks(pass);
    free(pass->stacks);
    free(pass->active.items);
    free_workspace(&pass->workspace);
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
        while (pass->heads == pass->heads_end) {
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
