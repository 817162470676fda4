/* perf's jitdump. It knows no function of several ranges, so each range is a load of its own. */
#include <errno.h>
#include <unistd.h>

#include "agent/sinks/dump_file.h"
#include "agent/sinks/sink.h"
#include "base/clock.h"
#include "base/pool.h"
#include "base/range_tree.h"
#include "format/profiler/frame_copy.h"

/* A range that perf has been told of. */
struct loaded_range {
    struct jitscope_range_node node;
    uint64_t function; /* the id of its events */
    uint64_t index;    /* perf's number for it */
};

struct jitdump_sink {
    char directory[PATH_MAX];
    struct jitscope_dump_file dump;
    bool is_open; /* the child of a fork opens its own only when it has something to write */
    uint32_t pid;
    uint64_t last_index;
    struct jitscope_range_tree ranges;
    struct jitscope_pool range_memory;
    struct jitscope_frame_index frames;
    struct jitscope_buffer records, unwind;
};

static struct jitscope_jitdump_stamp stamp_at(const struct jitdump_sink *sink, uint64_t time) {
    /* Asking the kernel each time would cost as much as the rest of a report. */
    static _Thread_local struct jitscope_jitdump_stamp stamp;
    if (stamp.pid != sink->pid)
        stamp = (struct jitscope_jitdump_stamp){.pid = sink->pid, .tid = (uint32_t)gettid()};
    stamp.time = time;
    return stamp;
}

static int open_dump(struct jitdump_sink *sink, struct jitscope_error *error) {
    sink->pid = (uint32_t)getpid();
    struct jitscope_jitdump_stamp stamp = stamp_at(sink, jitscope_clock_now());
    int result = jitscope_dump_file_create(&sink->dump, sink->directory, &stamp, error);
    sink->is_open = result == 0;
    return result;
}

static void forget(struct jitdump_sink *sink, struct jitscope_range_node *node) {
    jitscope_range_tree_remove(&sink->ranges, node);
    jitscope_pool_give_back(&sink->range_memory, node, sizeof(struct loaded_range));
}

static void forget_all(struct jitdump_sink *sink) {
    while (sink->ranges.root)
        forget(sink, sink->ranges.root);
}

/* Returns the range's index, or 0 if other code has taken its place. */
static uint64_t forget_own(struct jitdump_sink *sink, uint64_t function, const struct jitscope_range *range) {
    struct loaded_range *loaded = (void *)jitscope_range_tree_find(&sink->ranges, range->address, 1);
    if (!loaded || loaded->function != function)
        return 0;
    uint64_t index = loaded->index;
    forget(sink, &loaded->node);
    return index;
}

static int remember(struct jitdump_sink *sink, uint64_t function, const struct jitscope_range *range,
                    uint64_t index) {
    struct jitscope_range_node *old;
    while ((old = jitscope_range_tree_find(&sink->ranges, range->address, range->size)))
        forget(sink, old);
    struct loaded_range *loaded = jitscope_pool_take(&sink->range_memory, sizeof *loaded);
    if (!loaded)
        return -ENOMEM;
    *loaded =
        (struct loaded_range){{.address = range->address, .size = (uint32_t)range->size}, function, index};
    jitscope_range_tree_add(&sink->ranges, &loaded->node);
    return 0;
}

static void write_unwind(struct jitdump_sink *sink, const struct jitscope_jitdump_stamp *stamp,
                         const struct jitscope_range *range) {
    uint64_t address = jitscope_jitdump_eh_frame_address(range->address, range->size);
    jitscope_frame_copy(&sink->unwind, &sink->frames, range, 1, address);
    size_t header_size = sink->unwind.size ? jitscope_frame_append_header(&sink->unwind) : 0;
    sink->records.failed |= sink->unwind.failed;
    /* perf pretends that the data lies after the code, and would give this function the samples of any other
       that is there. Right names matter more than stacks. */
    uint64_t end = range->address + range->size;
    if (header_size && !jitscope_range_tree_find(&sink->ranges, end, address - end + sink->unwind.size))
        jitscope_jitdump_write_unwind(&sink->records, stamp, sink->unwind.data, sink->unwind.size,
                                      header_size);
}

static int load_code(void *context, const struct jitscope_event *event) {
    struct jitdump_sink *sink = context;
    const struct jitscope_code *code = event->code;
    int result = sink->is_open ? 0 : open_dump(sink, NULL);
    if (result == 0 && code->eh_frame_size)
        result = jitscope_frame_index_fill(&sink->frames, code->eh_frame, code->eh_frame_size,
                                           code->eh_frame_address, NULL);
    struct jitscope_jitdump_stamp stamp = stamp_at(sink, event->time);
    struct jitscope_span_walk walk = {.code = code};
    while (result == 0 && jitscope_spans_next_range(&walk)) {
        jitscope_buffer_clear(&sink->records);
        jitscope_jitdump_write_lines(&sink->records, &stamp, &walk);
        if (code->eh_frame_size)
            write_unwind(sink, &stamp, walk.range);
        jitscope_jitdump_write_load(&sink->records, &stamp, code->name, walk.range, ++sink->last_index);
        result = remember(sink, event->id, walk.range, sink->last_index);
        if (result == 0)
            result = jitscope_dump_file_append(&sink->dump, &sink->records);
    }
    return result;
}

static int unload_code(void *context, const struct jitscope_event *event) {
    for (size_t i = 0; i < event->old_range_count; i++)
        forget_own(context, event->id, &event->old_ranges[i]);
    return 0;
}

static int move_code(void *context, const struct jitscope_event *event) {
    struct jitdump_sink *sink = context;
    const struct jitscope_code *code = event->code;
    uint64_t index = forget_own(sink, event->id, event->old_ranges);
    /* A move record would lose the unwind data, and can speak of only one range. */
    if (!index || code->eh_frame_size || code->range_count > 1) {
        unload_code(sink, event);
        return load_code(sink, event);
    }
    struct jitscope_jitdump_stamp stamp = stamp_at(sink, event->time);
    jitscope_buffer_clear(&sink->records);
    jitscope_jitdump_write_move(&sink->records, &stamp, event->old_ranges->address, code->ranges, index);
    int result = remember(sink, event->id, code->ranges, index);
    return result < 0 ? result : jitscope_dump_file_append(&sink->dump, &sink->records);
}

static int after_fork(void *context) {
    struct jitdump_sink *sink = context;
    jitscope_dump_file_abandon(&sink->dump);
    sink->is_open = false;
    forget_all(sink);
    return JITSCOPE_LISTENER_REPLAY;
}

static void close_sink(void *context) {
    struct jitdump_sink *sink = context;
    jitscope_dump_file_finish(&sink->dump);
    forget_all(sink);
    jitscope_pool_free(&sink->range_memory);
    jitscope_frame_index_free(&sink->frames);
    jitscope_buffer_free(&sink->records);
    jitscope_buffer_free(&sink->unwind);
}

static int open_sink(const struct jitscope_options *options, struct jitscope_error *error,
                     struct jitscope_listener *listener) {
    struct jitdump_sink *sink = listener->context;
    const char *directory =
        options->jitdump_directory ? options->jitdump_directory : secure_getenv("JITDUMPDIR");
    if (!directory || !*directory)
        directory = "/tmp";
    /* The program may change its working folder before it forks. */
    if (!realpath(directory, sink->directory))
        return jitscope_error_set(error, -errno, "cannot use the folder %s: %m", directory);
    return open_dump(sink, error);
}

const struct jitscope_sink_type jitscope_jitdump_sink = {
    .context_size = sizeof(struct jitdump_sink),
    .open = open_sink,
    .listener = {.name = "the jitdump sink",
                 .wants = JITSCOPE_WANT_LINES | JITSCOPE_WANT_UNWIND,
                 .code_load = load_code,
                 .code_move = move_code,
                 .code_unload = unload_code,
                 .after_fork = after_fork,
                 .close = close_sink},
};
