/* Reads the samples stream into a tree of stacks whose frames are not yet named. */
#include "recording/loader.h"
#include "recording/samples.h"
#include "recording/texts.h"

struct previous_sample {
    uint64_t chunk;
    uint32_t space;
    uint32_t stack;
    uint32_t depth;
};

struct jitscope_stack_reader {
    struct jitscope_loader *loader;
    uint64_t chunk;
    uint64_t previous_time;
    JITSCOPE_ARRAY(struct previous_sample) previous; /* by thread */
    JITSCOPE_ARRAY(uint64_t) addresses;
    /* Each holds an index plus one. */
    struct jitscope_table threads;
    struct jitscope_table address_numbers;
    struct jitscope_table binary_frames;
    struct jitscope_table address_frames;
    struct jitscope_table stacks;
};

struct jitscope_stack_reader *jitscope_stack_reader_create(struct jitscope_loader *loader) {
    struct jitscope_stack_reader *reader = jitscope_must_allocate(1, sizeof *reader);
    reader->loader = loader;
    return reader;
}

static int compare_samples(const void *left, const void *right) {
    return JITSCOPE_COMPARE(((const struct jitscope_sample *)left)->time,
                            ((const struct jitscope_sample *)right)->time);
}

void jitscope_stack_reader_finish(struct jitscope_stack_reader *reader) {
    struct jitscope_recording *recording = reader->loader->recording;
    for (size_t i = 1; i < recording->samples.count; i++) {
        if (recording->samples.items[i].time < recording->samples.items[i - 1].time) {
            JITSCOPE_ARRAY_SORT(&recording->samples, compare_samples);
            break;
        }
    }
    jitscope_code_map_index(&reader->loader->map, reader->addresses.items, reader->addresses.count);
    free(reader->previous.items);
    jitscope_table_free(&reader->threads);
    jitscope_table_free(&reader->address_numbers);
    jitscope_table_free(&reader->binary_frames);
    jitscope_table_free(&reader->address_frames);
    jitscope_table_free(&reader->stacks);
    free(reader);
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
        JITSCOPE_MUST_APPEND(&reader->previous, (struct previous_sample){0});
        JITSCOPE_MUST_APPEND(
            &loader->recording->threads,
            (struct jitscope_thread){thread_name(loader, pid, tid), thread_name(loader, pid, pid), pid, tid});
    }
    return thread;
}

static uint32_t frame_of(struct jitscope_stack_reader *reader, struct jitscope_unnamed_frame frame) {
    struct jitscope_loader *loader = reader->loader;
    struct jitscope_table *table = &reader->binary_frames;
    uint64_t key = jitscope_table_pair(frame.description, (uint32_t)frame.position);
    if (frame.description == JITSCOPE_NONE) {
        uint32_t address =
            jitscope_loader_index(&reader->address_numbers, frame.position, reader->addresses.count);
        if (address == reader->addresses.count)
            JITSCOPE_MUST_APPEND(&reader->addresses, frame.position);
        table = &reader->address_frames;
        key = jitscope_table_pair(frame.space, address);
    }
    uint32_t index = jitscope_loader_index(table, key, loader->unnamed_frames.count);
    if (index == loader->unnamed_frames.count)
        JITSCOPE_MUST_APPEND(&loader->unnamed_frames, frame);
    return index;
}

static uint32_t push_frame(struct jitscope_stack_reader *reader, uint32_t caller,
                           struct jitscope_unnamed_frame frame) {
    struct jitscope_loader *loader = reader->loader;
    struct jitscope_stack stack = {caller, frame_of(reader, frame)};
    uint32_t index = jitscope_loader_index(&reader->stacks, jitscope_table_pair(stack.caller, stack.site),
                                           loader->unnamed_stacks.count);
    if (index == loader->unnamed_stacks.count)
        JITSCOPE_MUST_APPEND(&loader->unnamed_stacks, stack);
    return index;
}

/* The same addresses in another space: what a thread shares with its previous sample across an exec. */
static uint32_t move_to_space(struct jitscope_stack_reader *reader, uint32_t stack, uint32_t space) {
    if (stack == JITSCOPE_NONE)
        return stack;
    struct jitscope_stack top = reader->loader->unnamed_stacks.items[stack];
    struct jitscope_unnamed_frame frame = reader->loader->unnamed_frames.items[top.site];
    frame.space = space;
    return push_frame(reader, move_to_space(reader, top.caller, space), frame);
}

static struct jitscope_unnamed_frame read_frame(const struct jitscope_loader *loader,
                                                struct jitscope_reader *body, uint32_t space) {
    struct jitscope_raw_frame raw = jitscope_sample_read_frame(body);
    if (raw.code == 0)
        return (struct jitscope_unnamed_frame){raw.position, JITSCOPE_NONE, space};
    body->failed |= raw.code > loader->descriptions.count ||
                    raw.position >= loader->descriptions.items[raw.code - 1].size;
    return (struct jitscope_unnamed_frame){raw.position, (uint32_t)(raw.code - 1), space};
}

void jitscope_stack_reader_take(struct jitscope_stack_reader *reader, struct jitscope_reader *body) {
    struct jitscope_loader *loader = reader->loader;
    struct jitscope_sample_head head = jitscope_sample_read_head(body, reader->previous_time);
    if (body->failed)
        return;
    uint32_t thread = thread_of(reader, head.pid, head.tid);
    uint32_t space = jitscope_code_map_space(&loader->map, head.pid, (int64_t)head.time);
    struct previous_sample previous = reader->previous.items[thread];
    if (previous.chunk != reader->chunk)
        previous = (struct previous_sample){.space = space, .stack = JITSCOPE_NONE};
    body->failed |= head.shared_count > previous.depth;

    uint32_t stack = previous.stack;
    for (uint32_t depth = previous.depth; depth > head.shared_count; depth--)
        stack = loader->unnamed_stacks.items[stack].caller;
    if (space != previous.space)
        stack = move_to_space(reader, stack, space);
    for (uint32_t i = 0; i < head.new_count && !body->failed; i++) {
        struct jitscope_unnamed_frame frame = read_frame(loader, body, space);
        if (!body->failed)
            stack = push_frame(reader, stack, frame);
    }
    if (body->failed)
        return;

    reader->previous_time = head.time;
    reader->previous.items[thread] =
        (struct previous_sample){reader->chunk, space, stack, head.shared_count + head.new_count};
    struct jitscope_recording *recording = loader->recording;
    JITSCOPE_MUST_APPEND(&recording->samples,
                         (struct jitscope_sample){head.time, thread, stack, head.weight, head.cut_short});
    recording->total_weight += head.weight;
    recording->duration = JITSCOPE_MAX(recording->duration, head.time);
}
