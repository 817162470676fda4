#include "profiler/vm/v8/scripts.h"

#include <errno.h>

#include "base/must.h"
#include "profiler/vm/spelling.h"
#include "profiler/vm/v8/map_comment.h"
#include "profiler/vm/v8/text.h"

enum { SOURCE = 8, NAME = 16, LINE_OFFSET = 24, COLUMN_OFFSET = 32, EVALUATOR = 72 };
enum { CHUNK_UNITS = 32 * 1024, MAX_UNITS = 256 << 20, MAX_LINES = 1 << 20, MAX_FOOTPRINT = 24 << 20 };

/* The collector moves scripts, and each worker numbers its own from 1. So a script is known by what it holds.
 */
struct identity {
    uint64_t id, length, line_offset, column_offset, name_hash;
    uint16_t opening[256];
};

static bool ends_line(uint16_t unit) {
    return unit == '\n' || unit == '\r' || unit == 0x2028 || unit == 0x2029;
}

/* A quick way through a line of megabytes, such as a source map. `room` is for `count` bytes. */
static bool lacks_line_end(struct jitscope_v8_heap *heap, uint64_t source, uint32_t start, uint32_t count,
                           char *room) {
    return jitscope_v8_text_read_narrow(heap, source, start, count, room) && !memchr(room, '\n', count) &&
           !memchr(room, '\r', count);
}

/* V8 has such a table only for a script that has been in a stack trace. */
static bool find_lines(struct jitscope_v8_heap *heap, uint64_t source, struct jitscope_v8_script *script) {
    uint16_t *units = jitscope_must_allocate(JITSCOPE_MIN(script->length, CHUNK_UNITS) + 1, sizeof *units);
    uint32_t after_return = UINT32_MAX;
    bool is_whole = true;
    JITSCOPE_MUST_APPEND(&script->line_starts, 0);
    for (uint32_t start = 0; start < script->length && is_whole; start += CHUNK_UNITS) {
        uint32_t count = JITSCOPE_MIN(script->length - start, CHUNK_UNITS);
        bool is_in_long_line =
            start - script->line_starts.items[script->line_starts.count - 1] >= CHUNK_UNITS;
        if (is_in_long_line && lacks_line_end(heap, source, start, count, (char *)units))
            continue;
        is_whole = jitscope_v8_text_read(heap, source, start, count, units);
        for (uint32_t i = 0; i < count && is_whole; i++) {
            if (!ends_line(units[i]))
                continue;
            if (units[i] == '\n' && start + i == after_return)
                script->line_starts.count--;
            JITSCOPE_MUST_APPEND(&script->line_starts, start + i + 1);
            after_return = units[i] == '\r' ? start + i + 1 : UINT32_MAX;
        }
        if (script->line_starts.count > MAX_LINES)
            script->length = start + count;
    }
    free(units);
    return is_whole;
}

static void destroy(struct jitscope_v8_script *script) {
    if (!script)
        return;
    jitscope_vm_script_release(script->with_map);
    free(script->file);
    free(script->line_starts.items);
    free(script);
}

static char *read_file_name(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *script) {
    char *file = jitscope_v8_text_copy_optional(heap, jitscope_v8_object_word(script, NAME));
    char *path = file ? jitscope_spelling_url_path(file, strlen(file)) : NULL;
    if (!path)
        return file;
    free(file);
    return path;
}

/* The name of the script that called `eval` for this one, or NULL. */
static char *read_evaluator_name(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *script) {
    struct jitscope_v8_object shared, evaluator;
    return jitscope_v8_heap_read_as(heap, jitscope_v8_object_word(script, EVALUATOR), heap->is.shared,
                                    &shared) &&
                   jitscope_v8_heap_read_as(heap, jitscope_v8_object_word(&shared, heap->at.shared_script),
                                            heap->is.script, &evaluator)
               ? read_file_name(heap, &evaluator)
               : NULL;
}

/* Fails if the script cannot be read just now. Some of node's own name maps that nobody has. */
static bool find_map(const struct jitscope_vm_subject *subject, struct jitscope_v8_heap *heap,
                     const struct jitscope_v8_object *object, struct jitscope_v8_script *script) {
    struct jitscope_v8_source source = {heap, jitscope_v8_object_word(object, SOURCE), script->length,
                                        script->line_starts.items, script->line_starts.count};
    struct jitscope_v8_map_comment comment;
    int result = jitscope_text_starts_with(script->file, "node:")
                     ? -ENOENT
                     : jitscope_v8_map_comment_find(&source, &comment);
    if (result < 0)
        return result == -ENOENT;
    char *evaluator = *script->file ? NULL : read_evaluator_name(heap, object);
    script->with_map = jitscope_vm_script_create(script->file, evaluator ? evaluator : script->file);
    free(evaluator);
    script->with_map->line_offset = script->line_offset;
    script->with_map->column_offset = script->column_offset;
    return jitscope_v8_map_comment_copy(&source, comment, subject, script->with_map);
}

const struct jitscope_v8_script *jitscope_v8_scripts_find(struct jitscope_v8_scripts *scripts,
                                                          struct jitscope_v8_heap *heap,
                                                          const struct jitscope_v8_object *object) {
    uint64_t source = jitscope_v8_object_word(object, SOURCE);
    int64_t length = jitscope_v8_text_length(heap, source);
    char *file = length == JITSCOPE_V8_UNREADABLE ? NULL : read_file_name(heap, object);
    if (!file)
        return NULL;
    struct identity identity = {.id = jitscope_v8_object_word(object, JITSCOPE_V8_SCRIPT_ID),
                                .length = (uint64_t)length,
                                .line_offset = jitscope_v8_object_word(object, LINE_OFFSET),
                                .column_offset = jitscope_v8_object_word(object, COLUMN_OFFSET),
                                .name_hash = jitscope_hash_text(file)};
    bool has_source = identity.length <= MAX_UNITS &&
                      jitscope_v8_text_read(
                          heap, source, 0, JITSCOPE_MIN(identity.length, JITSCOPE_COUNT_OF(identity.opening)),
                          identity.opening);
    uint64_t key = jitscope_hash_bytes(&identity, sizeof identity);
    struct jitscope_v8_script *script = jitscope_table_get_pointer(&scripts->by_identity, key);
    if (script) {
        free(file);
        return script;
    }
    script = jitscope_must_allocate(1, sizeof *script);
    *script = (struct jitscope_v8_script){.file = file,
                                          .line_offset = jitscope_v8_integer(identity.line_offset),
                                          .column_offset = jitscope_v8_integer(identity.column_offset),
                                          .length = (uint32_t)identity.length};
    if (has_source && (scripts->footprint > MAX_FOOTPRINT || !find_lines(heap, source, script) ||
                       !find_map(scripts->subject, heap, object, script))) {
        destroy(script);
        return NULL;
    }
    jitscope_must_succeed(jitscope_table_put(&scripts->by_identity, key, (uintptr_t)script));
    scripts->footprint += 2 * sizeof *script + strlen(file) + script->line_starts.capacity * sizeof(uint32_t);
    return script;
}

void jitscope_v8_scripts_free(struct jitscope_v8_scripts *scripts) {
    for (size_t i = 0; i < scripts->by_identity.capacity; i++)
        destroy((struct jitscope_v8_script *)(uintptr_t)scripts->by_identity.entries[i].value);
    jitscope_table_free(&scripts->by_identity);
    *scripts = (struct jitscope_v8_scripts){.subject = scripts->subject};
}

struct jitscope_v8_place jitscope_v8_script_place(const struct jitscope_v8_script *script, int64_t position) {
    if (!script || script->line_starts.count == 0 || position < 0 || position > script->length)
        return (struct jitscope_v8_place){0};
    size_t low = 0;
    for (size_t count = script->line_starts.count; count > 1; count -= count / 2)
        low += script->line_starts.items[low + count / 2] <= position ? count / 2 : 0;
    /* The offsets are negative where the embedder has wrapped the source in a function of its own. */
    int64_t line = (int64_t)low + script->line_offset,
            column = position - script->line_starts.items[low] + (low == 0 ? script->column_offset : 0);
    return (struct jitscope_v8_place){(uint32_t)JITSCOPE_MAX(line, 0) + 1,
                                      (uint32_t)JITSCOPE_MAX(column, 0) + 1};
}
