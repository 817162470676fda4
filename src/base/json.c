#include "base/json.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"

/* Fifteen digits keep a day's nanoseconds, and print 0.1 as 0.1. */
#define DUMP_FLAGS (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

json_t *jitscope_json_text(const char *text) {
    if (jitscope_text_is_printable(text))
        return json_string_nocheck(text);
    struct jitscope_buffer printable = {0};
    jitscope_text_append_printable(&printable, text);
    json_t *string = json_string_nocheck(jitscope_must_have(printable.data));
    jitscope_buffer_free(&printable);
    return string;
}

json_t *jitscope_json_seconds(uint64_t nanoseconds) {
    return json_real((double)nanoseconds / JITSCOPE_SECOND);
}

json_t *jitscope_json_address(uint64_t address) {
    return json_sprintf("0x%" PRIx64, address);
}

void jitscope_json_set(json_t *object, const char *key, json_t *value) {
    jitscope_must_succeed(json_object_set_new_nocheck(object, key, value));
}

void jitscope_json_set_count(json_t *object, const char *key, uint64_t count) {
    jitscope_json_set(object, key, json_integer((json_int_t)JITSCOPE_MIN(count, INT64_MAX)));
}

void jitscope_json_append(json_t *array, json_t *value) {
    jitscope_must_succeed(json_array_append_new(array, value));
}

static void write_value(FILE *stream, json_t *value) {
    /* A failed write stays on the stream, for whoever closes it. */
    json_dumpf(jitscope_must_have(value), stream, DUMP_FLAGS);
    json_decref(value);
}

struct jitscope_json_list jitscope_json_list_begin_object(FILE *stream) {
    fputc('{', stream);
    return (struct jitscope_json_list){stream, .before_item = "", .end = "}\n"};
}

struct jitscope_json_list jitscope_json_list_begin(FILE *stream, json_t *head, const char *key) {
    struct jitscope_json_list object = jitscope_json_list_begin_object(stream);
    json_dumpf(jitscope_must_have(head), stream, DUMP_FLAGS | JSON_EMBED);
    object.has_items = json_object_size(head) > 0;
    json_decref(head);
    struct jitscope_json_list rows = jitscope_json_list_nest(&object, key, JITSCOPE_JSON_ROWS);
    rows.end = "\n]}\n";
    return rows;
}

void jitscope_json_list_next(struct jitscope_json_list *list) {
    if (list->has_items)
        fputc(',', list->stream);
    if (*list->before_item)
        fputs(list->before_item, list->stream);
    list->has_items = true;
}

static void start_value(struct jitscope_json_list *list, const char *key) {
    jitscope_json_list_next(list);
    if (!key)
        return;
    fputc('"', list->stream);
    fputs(key, list->stream);
    fputs("\":", list->stream);
}

struct jitscope_json_list jitscope_json_list_nest(struct jitscope_json_list *list, const char *key,
                                                  enum jitscope_json_shape shape) {
    static const struct {
        const char *start, *before_item, *end;
    } shapes[] = {[JITSCOPE_JSON_OBJECT] = {"{", "", "}"},
                  [JITSCOPE_JSON_ARRAY] = {"[", "", "]"},
                  [JITSCOPE_JSON_ROWS] = {"[", "\n", "\n]"}};
    start_value(list, key);
    fputs(shapes[shape].start, list->stream);
    return (struct jitscope_json_list){list->stream, shapes[shape].before_item, .end = shapes[shape].end};
}

void jitscope_json_list_put(struct jitscope_json_list *list, const char *key, json_t *value) {
    start_value(list, key);
    write_value(list->stream, value);
}

void jitscope_json_list_put_count(struct jitscope_json_list *list, const char *key, uint64_t count) {
    start_value(list, key);
    fprintf(list->stream, "%" PRIu64, count);
}

void jitscope_json_list_end(struct jitscope_json_list *list) {
    fputs(list->end, list->stream);
}
