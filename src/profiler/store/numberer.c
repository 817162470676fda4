/* Looking a position up misses the processor's cache, so many are looked up at once. Until its chunk has been
 * read, a frame holds a ticket: the place of its position in that queue. */
#include "profiler/store/numberer.h"

#include "profiler/store/chunks.h"
#include "profiler/store/texts.h"

enum { POSITIONS_AT_ONCE = 2048, USUAL_BYTES_FOR_A_TICKET = 8 };

struct chunk_thread {
    uint32_t index; /* in the recording */
    uint32_t pid;
    /* Of its previous sample. */
    struct jitscope_space *space;
    JITSCOPE_ARRAY(uint32_t) tickets;
};

/* One that the chunk has spelled out. */
struct chunk_frame {
    struct jitscope_space *space; /* for which the ticket holds, if it is an address */
    uint32_t ticket;
    bool is_address;
};

struct chunk {
    struct jitscope_numberer *numberer;
    JITSCOPE_ARRAY(struct chunk_thread) threads;
    struct jitscope_table thread_numbers; /* by pid and tid */
    JITSCOPE_ARRAY(struct chunk_frame) frames;
    JITSCOPE_ARRAY(uint32_t) callers; /* for each, the index of the frame before it there, or JITSCOPE_NONE */
    uint64_t previous_address;

    /* Of the sample that is being read. */
    struct jitscope_space *space;
    int64_t time;
    bool has_several_spaces; /* until it has, a frame's ticket is its index */

    JITSCOPE_ARRAY(uint32_t) numbers; /* by ticket */
    /* The tickets after those. */
    size_t waiting_count;
    struct jitscope_position waiting[POSITIONS_AT_ONCE + JITSCOPE_MAX_STACK_DEPTH];
    int64_t times[POSITIONS_AT_ONCE + JITSCOPE_MAX_STACK_DEPTH];
};

void jitscope_numberer_free(struct jitscope_numberer *numberer) {
    jitscope_table_free(&numberer->threads);
}

/* ---- Tickets ---- */

static uint32_t take_ticket(struct chunk *chunk, struct jitscope_position position) {
    chunk->waiting[chunk->waiting_count] = position;
    chunk->times[chunk->waiting_count] = chunk->time;
    return (uint32_t)(chunk->numbers.count + chunk->waiting_count++);
}

/* For the same frame in another process, or after an exec. */
static uint32_t ticket_in_space(struct chunk *chunk, uint32_t ticket) {
    struct jitscope_position position =
        ticket < chunk->numbers.count ? chunk->numberer->positions->list.items[chunk->numbers.items[ticket]]
                                      : chunk->waiting[ticket - chunk->numbers.count];
    position.space = chunk->space;
    return position.is_address ? take_ticket(chunk, position) : ticket;
}

static void serve_tickets(struct chunk *chunk) {
    size_t count = chunk->numbers.count + chunk->waiting_count;
    if (chunk->waiting_count == 0)
        return;
    if (count > UINT32_MAX / 2)
        jitscope_must_give_up();
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&chunk->numbers, count));
    jitscope_positions_number(chunk->numberer->positions, chunk->waiting, chunk->times, chunk->waiting_count,
                              chunk->numbers.items + chunk->numbers.count);
    chunk->numbers.count = count;
    chunk->waiting_count = 0;
}

/* ---- Threads ---- */

static const char *thread_name(struct jitscope_catalog *catalog, uint32_t pid, uint32_t tid) {
    const char *name = jitscope_table_get_pointer(&catalog->thread_names, jitscope_table_pair(pid, tid));
    return name ? name : jitscope_recording_text(catalog->recording, "");
}

static uint32_t index_of_thread(struct jitscope_numberer *numberer, uint32_t pid, uint32_t tid) {
    struct jitscope_catalog *catalog = numberer->catalog;
    uint64_t number = jitscope_table_get(&numberer->threads, jitscope_table_pair(pid, tid));
    if (!number) {
        JITSCOPE_MUST_APPEND(&catalog->recording->threads,
                             (struct jitscope_thread){thread_name(catalog, pid, tid),
                                                      thread_name(catalog, pid, pid), pid, tid});
        number = catalog->recording->threads.count;
        if (number > JITSCOPE_MAX_THREADS)
            jitscope_must_give_up();
        jitscope_must_succeed(jitscope_table_put(&numberer->threads, jitscope_table_pair(pid, tid), number));
    }
    return (uint32_t)(number - 1);
}

static uint32_t number_of_thread(struct chunk *chunk, uint32_t pid, uint32_t tid) {
    uint64_t number = jitscope_table_get(&chunk->thread_numbers, jitscope_table_pair(pid, tid));
    if (!number) {
        JITSCOPE_MUST_APPEND(
            &chunk->threads,
            (struct chunk_thread){.index = index_of_thread(chunk->numberer, pid, tid), .pid = pid});
        number = chunk->threads.count;
        jitscope_must_succeed(
            jitscope_table_put(&chunk->thread_numbers, jitscope_table_pair(pid, tid), number));
    }
    return (uint32_t)number;
}

static struct jitscope_space *space_of(const struct chunk *chunk, const struct chunk_thread *thread,
                                       int64_t time) {
    return thread->space && time >= thread->space->from && time < thread->space->until
               ? thread->space
               : jitscope_code_map_space(&chunk->numberer->catalog->map, thread->pid, time);
}

/* ---- Stacks ---- */

/* Fails the reader if the catalog has no such function, or no such offset in it. */
static inline struct jitscope_position read_offset(const struct jitscope_catalog *catalog, uint64_t id,
                                                   struct jitscope_space *space,
                                                   struct jitscope_reader *body) {
    uint64_t offset = jitscope_reader_uleb(body);
    uint32_t code = jitscope_code_map_code(&catalog->map, id);
    body->failed |= code == JITSCOPE_NONE || offset >= catalog->entries.items[code].size;
    if (body->failed || !(jitscope_catalog_provenance(catalog, code)->flags & JITSCOPE_CODE_IS_UNREAD_FILE))
        return (struct jitscope_position){offset, NULL, code, false};
    return (struct jitscope_position){jitscope_catalog_range(catalog, code, 0).address + offset, space, code,
                                      true};
}

static struct jitscope_position at_address(uint64_t address, struct jitscope_space *space) {
    return (struct jitscope_position){address, space, JITSCOPE_NONE, true};
}

/* These two fill in `count` tickets, or fail. The first is for versions 1 and 2. */
static bool read_plain_frames(struct chunk *chunk, struct jitscope_reader body, uint32_t *tickets,
                              uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint64_t id = jitscope_reader_uleb(&body);
        tickets[i] = take_ticket(chunk, id ? read_offset(chunk->numberer->catalog, id, chunk->space, &body)
                                           : at_address(jitscope_reader_uleb(&body), chunk->space));
    }
    return !body.failed;
}

static uint32_t ticket_of_repeat(struct chunk *chunk, size_t index) {
    struct chunk_frame *frame = &chunk->frames.items[index];
    if (frame->is_address && frame->space != chunk->space)
        *frame = (struct chunk_frame){chunk->space, ticket_in_space(chunk, frame->ticket), true};
    return frame->ticket;
}

static bool read_tagged_frames(struct chunk *chunk, struct jitscope_reader body, uint32_t *tickets,
                               uint32_t count) {
    uint32_t previous = JITSCOPE_NONE;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t tag = jitscope_reader_uleb(&body);
        if (!(tag & JITSCOPE_TAG_IS_REPEAT)) {
            struct jitscope_position position =
                tag ? read_offset(chunk->numberer->catalog, tag >> 1, chunk->space, &body)
                    : at_address(chunk->previous_address += (uint64_t)jitscope_reader_sleb(&body),
                                 chunk->space);
            tickets[i] = take_ticket(chunk, position);
            JITSCOPE_MUST_APPEND(&chunk->callers, previous);
            previous = (uint32_t)chunk->frames.count;
            JITSCOPE_MUST_APPEND(&chunk->frames,
                                 (struct chunk_frame){chunk->space, tickets[i], position.is_address});
            continue;
        }
        uint64_t index = tag >> 2,
                 caller_count = tag & JITSCOPE_TAG_HAS_CALLERS ? jitscope_reader_uleb(&body) : 0;
        if (caller_count >= count - i || caller_count > JITSCOPE_MOST_CALLERS_IN_TAG)
            return false;
        previous = (uint32_t)index;
        for (size_t level = caller_count + 1; level-- > 0; index = chunk->callers.items[index]) {
            if (index >= chunk->frames.count)
                return false;
            tickets[i + level] = chunk->has_several_spaces ? ticket_of_repeat(chunk, index) : (uint32_t)index;
        }
        i += (uint32_t)caller_count;
    }
    return !body.failed;
}

static bool read_stack(struct chunk *chunk, struct jitscope_sample_head head, struct jitscope_reader body,
                       struct jitscope_sample_block *block) {
    uint32_t number = head.thread ? head.thread : number_of_thread(chunk, head.pid, head.tid);
    struct chunk_thread *thread = number <= chunk->threads.count ? &chunk->threads.items[number - 1] : NULL;
    if (!thread || head.shared_count > thread->tickets.count)
        return false;
    struct jitscope_space *space = space_of(chunk, thread, (int64_t)head.time);
    chunk->has_several_spaces |= block->heads.count > 0 && space != chunk->space;
    chunk->space = space;
    chunk->time = (int64_t)head.time;
    uint32_t depth = head.shared_count + head.new_count;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&thread->tickets, depth));
    uint32_t *tickets = thread->tickets.items;

    /* A thread can share addresses with its previous sample across an exec. */
    uint32_t shared = space == thread->space ? JITSCOPE_MIN(head.shared_count, depth - 1) : 0;
    for (uint32_t i = 0; space != thread->space && i < head.shared_count; i++)
        tickets[i] = ticket_in_space(chunk, tickets[i]);
    if (chunk->numberer->catalog->reader.version < JITSCOPE_VERSION_WITH_NUMBERED_FRAMES
            ? !read_plain_frames(chunk, body, tickets + head.shared_count, head.new_count)
            : !read_tagged_frames(chunk, body, tickets + head.shared_count, head.new_count))
        return false;
    thread->space = space;
    thread->tickets.count = depth;
    head.thread = thread->index;
    head.shared_count = shared;
    head.new_count = depth - shared;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&block->frames, block->frames.count + head.new_count));
    memcpy(block->frames.items + block->frames.count, tickets + shared, head.new_count * sizeof *tickets);
    block->frames.count += head.new_count;
    jitscope_sample_block_add_head(block, &head);
    return true;
}

static bool read_samples(struct chunk *chunk, struct jitscope_reader records,
                         struct jitscope_sample_block *block) {
    struct jitscope_sample_head head = {0};
    struct jitscope_reader body;
    unsigned wanted = chunk->numberer->catalog->recording->gives_branches ? JITSCOPE_RECORD_BRANCHES
                                                                          : JITSCOPE_RECORD_SAMPLE;
    for (unsigned type; (type = jitscope_record_next(&records, &body));) {
        if (type != wanted)
            continue;
        size_t waiting_count = chunk->waiting_count;
        jitscope_sample_read_head(&body, chunk->numberer->catalog->reader.version, &head);
        if (body.failed || !read_stack(chunk, head, body, block)) {
            chunk->waiting_count = waiting_count;
            return false;
        }
        if (chunk->waiting_count >= POSITIONS_AT_ONCE)
            serve_tickets(chunk);
    }
    return !records.failed;
}

bool jitscope_numberer_read(struct jitscope_numberer *numberer, struct jitscope_reader records,
                            struct jitscope_sample_block *block) {
    /* The queue is large, and need not be zeroed. */
    struct chunk *chunk =
        memset(jitscope_must_have(malloc(sizeof *chunk)), 0, offsetof(struct chunk, waiting));
    chunk->numberer = numberer;
    /* Room for the usual, so that these seldom grow. */
    size_t expected = JITSCOPE_MIN(records.size, JITSCOPE_USUAL_CHUNK_SIZE) / USUAL_BYTES_FOR_A_TICKET;
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&chunk->frames, expected));
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&chunk->callers, expected));
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&chunk->numbers, expected));
    jitscope_sample_block_clear(block);
    bool is_whole = read_samples(chunk, records, block);
    serve_tickets(chunk);
    for (size_t i = 0; i < block->frames.count; i++)
        block->frames.items[i] = chunk->numbers.items[block->frames.items[i]];

    for (size_t i = 0; i < chunk->threads.count; i++)
        free(chunk->threads.items[i].tickets.items);
    free(chunk->threads.items);
    jitscope_table_free(&chunk->thread_numbers);
    free(chunk->frames.items);
    free(chunk->callers.items);
    free(chunk->numbers.items);
    free(chunk);
    return is_whole;
}
