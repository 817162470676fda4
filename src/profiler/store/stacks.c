/* Reads the samples stream into a tree of stacks whose frames are not yet named.
 *
 * A stack is known by a 64-bit hash of its whole path, so finding one that was seen before takes one look in
 * a table, however deep it is. Among a million stacks, the chance that two share a hash is below one in ten
 * million. */
#include "profiler/store/loader.h"
#include "profiler/store/samples.h"
#include "profiler/store/texts.h"

/* Odd, and with no pattern, so that no difference of positions makes up for one of codes. */
#define CODE_SPREAD UINT64_C(0xd6e8feb86659fd93)

struct step {
    struct jitscope_raw_frame frame;
    uint64_t hash; /* of the space, and of the path from the root to this frame */
};

/* A thread's previous sample. */
struct path {
    JITSCOPE_ARRAY(struct step) steps;
    uint64_t chunk;
    uint32_t space;
    size_t unplaced; /* the sample's number, from 1, until it has its stack */
};

struct jitscope_stack_reader {
    struct jitscope_loader *loader;
    uint64_t chunk;
    uint64_t previous_time;
    JITSCOPE_ARRAY(struct path) previous; /* by thread */
    /* Each holds an index plus one. */
    struct jitscope_table threads;
    struct jitscope_table stacks;
};

struct jitscope_stack_reader *jitscope_stack_reader_create(struct jitscope_loader *loader) {
    struct jitscope_stack_reader *reader = jitscope_must_allocate(1, sizeof *reader);
    reader->loader = loader;
    return reader;
}

void jitscope_stack_reader_begin_chunk(struct jitscope_stack_reader *reader) {
    reader->chunk++;
    reader->previous_time = 0;
}

static const char *thread_name(struct jitscope_loader *loader, uint32_t pid, uint32_t tid) {
    const char *name = jitscope_table_get_pointer(&loader->thread_names, jitscope_table_pair(pid, tid));
    return name ? name : jitscope_recording_text(loader->recording, "");
}

static uint32_t thread_of(struct jitscope_stack_reader *reader, uint32_t pid, uint32_t tid) {
    struct jitscope_loader *loader = reader->loader;
    uint32_t thread =
        jitscope_loader_index(&reader->threads, jitscope_table_pair(pid, tid), reader->previous.count);
    if (thread == reader->previous.count) {
        JITSCOPE_MUST_APPEND(&reader->previous, (struct path){0});
        JITSCOPE_MUST_APPEND(
            &loader->recording->threads,
            (struct jitscope_thread){thread_name(loader, pid, tid), thread_name(loader, pid, pid), pid, tid});
    }
    return thread;
}

static void read_new_frames(const struct jitscope_loader *loader, struct jitscope_reader *body,
                            uint32_t count, struct path *path) {
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&path->steps, path->steps.count + count));
    struct jitscope_reader frames = *body; /* a copy can stay in registers */
    for (struct step *step = path->steps.items + path->steps.count, *end = step + count; step < end; step++) {
        struct jitscope_raw_frame frame = step->frame = jitscope_sample_read_frame(&frames);
        frames.failed |= frame.code && (frame.code > loader->descriptions.count ||
                                        frame.position >= loader->descriptions.items[frame.code - 1].size);
    }
    path->steps.count += count;
    *body = frames;
}

static void hash_from(struct path *path, size_t first) {
    uint64_t hash = first ? path->steps.items[first - 1].hash : jitscope_hash_u64(~(uint64_t)path->space);
    for (struct step *step = &path->steps.items[first]; step < path->steps.items + path->steps.count;
         step++) {
        hash = jitscope_hash_u64(hash + step->frame.position + step->frame.code * CODE_SPREAD);
        step->hash = hash;
    }
}

/* Finds the longest start of the path that is known, and adds the rest. */
static uint32_t stack_of(struct jitscope_stack_reader *reader, const struct path *path, uint64_t time) {
    struct jitscope_loader *loader = reader->loader;
    size_t depth = path->steps.count;
    uint64_t number = 0;
    while (depth > 0 && !(number = jitscope_table_get(&reader->stacks, path->steps.items[depth - 1].hash)))
        depth--;
    for (; depth < path->steps.count; depth++) {
        const struct step *step = &path->steps.items[depth];
        struct jitscope_unnamed_stack stack = {step->frame.position, (int64_t)time,
                                               (uint32_t)step->frame.code - 1, path->space,
                                               (uint32_t)number - 1};
        if (jitscope_loader_is_unread_file(loader, stack.description))
            stack.position +=
                loader->binary_ranges.items[loader->descriptions.items[stack.description].first_range]
                    .address;
        JITSCOPE_MUST_APPEND(&loader->unnamed_stacks, stack);
        number = loader->unnamed_stacks.count;
        jitscope_must_succeed(jitscope_table_put(&reader->stacks, step->hash, number));
    }
    return (uint32_t)number - 1;
}

/* The table is too large for the cache. So a sample is placed as late as can be, when its path is about to
 * change, and by then its entry has been fetched. */
static void place_sample(struct jitscope_stack_reader *reader, struct path *path) {
    if (!path->unplaced)
        return;
    struct jitscope_sample *sample = &reader->loader->recording->samples.items[path->unplaced - 1];
    sample->stack = stack_of(reader, path, sample->time);
    path->unplaced = 0;
}

void jitscope_stack_reader_take(struct jitscope_stack_reader *reader, struct jitscope_reader *body) {
    struct jitscope_loader *loader = reader->loader;
    struct jitscope_sample_head head = jitscope_sample_read_head(body, reader->previous_time);
    if (body->failed)
        return;
    uint32_t thread = thread_of(reader, head.pid, head.tid);
    struct path *path = &reader->previous.items[thread];
    body->failed |= head.shared_count > (path->chunk == reader->chunk ? path->steps.count : 0);
    if (body->failed)
        return;
    place_sample(reader, path);
    path->steps.count = head.shared_count;
    read_new_frames(loader, body, head.new_count, path);
    if (body->failed)
        return;

    /* A thread can share addresses with its previous sample across an exec. */
    uint32_t previous_space = path->space;
    path->space = jitscope_code_map_space(&loader->map, head.pid, (int64_t)head.time);
    path->chunk = reader->chunk;
    hash_from(path, path->space == previous_space ? head.shared_count : 0);
    /* A new stack most often ends in a new instruction of a known caller. */
    for (size_t back = 1; back <= 2 && back <= path->steps.count && reader->stacks.count; back++)
        __builtin_prefetch(
            jitscope_table_home(&reader->stacks, path->steps.items[path->steps.count - back].hash));

    reader->previous_time = head.time;
    struct jitscope_recording *recording = loader->recording;
    JITSCOPE_MUST_APPEND(&recording->samples, (struct jitscope_sample){head.time, thread, JITSCOPE_NONE,
                                                                       head.weight, head.cut_short});
    path->unplaced = recording->samples.count;
    recording->total_weight += head.weight;
    recording->duration = JITSCOPE_MAX(recording->duration, head.time);
}

void jitscope_stack_reader_finish(struct jitscope_stack_reader *reader) {
    for (size_t i = 0; i < reader->previous.count; i++) {
        place_sample(reader, &reader->previous.items[i]);
        free(reader->previous.items[i].steps.items);
    }
    free(reader->previous.items);
    jitscope_table_free(&reader->threads);
    jitscope_table_free(&reader->stacks);
    free(reader);
}
