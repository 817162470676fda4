/* Writes an exact recording from the description that recordings.py puts on standard input.
 *
 * Texts and code are in hexadecimal there, so that they can hold any bytes. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/store/source_outline.h"
#include "profiler/store/writer.h"

static struct jitscope_arena arena;
static struct jitscope_writer *writer;
static JITSCOPE_ARRAY(struct jitscope_source_file) source_files;

static void *allocate(size_t count, size_t item_size) {
    return jitscope_must_have(jitscope_arena_allocate(&arena, count + 1, item_size));
}

static uint64_t number(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key) {
    const char *hex = json_string_value(json_object_get(object, key));
    if (!hex)
        return NULL;
    size_t size = strlen(hex) / 2;
    char *bytes = allocate(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)strtoul((const char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
    return bytes;
}

static struct jitscope_stamp stamp_of(const json_t *step) {
    struct jitscope_stamp stamp = {
        .pid = (pid_t)number(step, "pid"), .route = JITSCOPE_ROUTE_LIBRARY, .time = number(step, "time")};
    if (number(step, "from_memory"))
        stamp.route = JITSCOPE_ROUTE_MEMORY;
    else if (number(step, "from_binary"))
        stamp.route = JITSCOPE_ROUTE_BINARY;
    return stamp;
}

static void write_code(const json_t *step) {
    const json_t *rows = json_object_get(step, "lines"), *calls = json_object_get(step, "inline_calls"),
                 *item;
    struct jitscope_line *lines = allocate(json_array_size(rows), sizeof *lines);
    struct jitscope_inline_call *inline_calls = allocate(json_array_size(calls), sizeof *inline_calls);
    size_t i;
    json_array_foreach(rows, i, item) {
        lines[i] = (struct jitscope_line){number(item, "offset"), number(item, "line"),
                                          .inline_call = number(item, "call"), .file = text(item, "file")};
    }
    json_array_foreach(calls, i, item) {
        inline_calls[i] = (struct jitscope_inline_call){text(item, "name"), .line = number(item, "line"),
                                                        .call_line = number(item, "call_line"),
                                                        .parent = number(item, "parent")};
    }
    struct jitscope_code code = {
        .struct_size = sizeof code,
        .name = text(step, "name"),
        .module = text(step, "module"),
        .tier = text(step, "tier"),
        .file = text(step, "file"),
        .line = number(step, "line"),
        .ranges = &(struct jitscope_range){number(step, "address"), number(step, "size"), text(step, "code")},
        .range_count = 1,
        .lines = lines,
        .line_count = json_array_size(rows),
        .inline_calls = inline_calls,
        .inline_call_count = json_array_size(calls),
    };
    struct jitscope_stamp stamp = stamp_of(step);
    jitscope_writer_code(writer, &stamp, &code,
                         &(struct jitscope_code_extras){.object = number(step, "object"),
                                                        .column = number(step, "column"),
                                                        .flags = number(step, "flags")});
}

static void write_sample(const json_t *step) {
    const json_t *addresses = json_object_get(step, "addresses");
    const json_t *ids = json_object_get(step, "ids");
    struct jitscope_raw_frame *frames = allocate(json_array_size(addresses), sizeof *frames);
    for (size_t i = 0; i < json_array_size(addresses); i++)
        frames[i] = (struct jitscope_raw_frame){ids ? (uint64_t)json_integer_value(json_array_get(ids, i))
                                                    : number(step, "id"),
                                                (uint64_t)json_integer_value(json_array_get(addresses, i))};
    jitscope_writer_sample(writer,
                           &(struct jitscope_raw_sample){.time = number(step, "time"),
                                                         .pid = (pid_t)number(step, "pid"),
                                                         .tid = (pid_t)number(step, "tid"),
                                                         .measure = {.state = number(step, "state"),
                                                                     .duration = number(step, "duration"),
                                                                     .events = number(step, "events")},
                                                         .cut_short = number(step, "cut_short"),
                                                         .frames = frames,
                                                         .frame_count = json_array_size(addresses)});
}

/* With a text, it gets an outline, in which `starts` are the functions that have columns. */
static void add_source(const json_t *step) {
    struct jitscope_source_file file = {.file = text(step, "file"),
                                        .path = text(step, "path"),
                                        .size = number(step, "size"),
                                        .crc32 = number(step, "crc32")};
    const char *contents = text(step, "text");
    if (contents) {
        struct jitscope_source_outline outline = {0};
        const json_t *start;
        size_t i;
        json_array_foreach(json_object_get(step, "starts"), i, start) {
            JITSCOPE_MUST_APPEND(&outline.snippets,
                                 (struct jitscope_snippet){.name = text(start, "name"),
                                                           .line = number(start, "line"),
                                                           .column = number(start, "column")});
        }
        jitscope_source_outline_draw(&outline, contents, file.size);
        struct jitscope_buffer bytes = {0};
        jitscope_source_outline_write(&outline, &bytes);
        file.outline = jitscope_must_have(jitscope_arena_copy(&arena, bytes.data, bytes.size));
        file.outline_size = bytes.size;
        jitscope_buffer_free(&bytes);
        jitscope_source_outline_free(&outline);
    }
    JITSCOPE_MUST_APPEND(&source_files, file);
}

static void write_step(const json_t *step) {
    const char *kind = text(step, "kind");
    struct jitscope_stamp stamp = stamp_of(step);
    uint64_t address = number(step, "address"), size = number(step, "size");
    if (strcmp(kind, "code") == 0)
        write_code(step);
    else if (strcmp(kind, "sample") == 0)
        write_sample(step);
    else if (strcmp(kind, "thread") == 0)
        jitscope_writer_thread(writer, stamp.pid, (pid_t)number(step, "tid"), text(step, "name"));
    else if (strcmp(kind, "move") == 0)
        jitscope_writer_move(writer, &stamp, number(step, "id"), &address, 1);
    else if (strcmp(kind, "unload") == 0)
        jitscope_writer_unload(writer, &stamp, number(step, "id"));
    else if (strcmp(kind, "object") == 0)
        jitscope_writer_object(writer, &stamp, text(step, "name"), size,
                               &(struct jitscope_recorded_section){".text", address, size, 0, true}, 1);
    else if (strcmp(kind, "source") == 0)
        add_source(step);
    else
        jitscope_writer_note(writer, text(step, "note"));
}

int main(void) {
    json_t *description = jitscope_must_have(json_loadf(stdin, 0, NULL)), *step;
    writer = jitscope_writer_create(
        STDOUT_FILENO, &(struct jitscope_recording_start){.command = text(description, "command"),
                                                          .sampler = "cpu-clock",
                                                          .machine = number(description, "machine"),
                                                          .frequency = number(description, "frequency"),
                                                          .period = (double)number(description, "period"),
                                                          .has_waits = number(description, "has_waits")});
    struct jitscope_usage usage = {number(description, "user"), number(description, "system")};
    if (usage.user || usage.system)
        jitscope_writer_usage(writer, usage);
    size_t i;
    json_array_foreach(json_object_get(description, "steps"), i, step) {
        write_step(step);
    }
    int result = jitscope_writer_finish(writer, number(description, "duration"));
    if (result == 0)
        result = jitscope_writer_append_source_files(STDOUT_FILENO, source_files.items, source_files.count);
    free(source_files.items);
    json_decref(description);
    jitscope_arena_free(&arena);
    return result < 0;
}
