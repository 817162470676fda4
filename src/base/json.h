/* The one way to write JSON, for our own programs: it is a library apart from base/, and ends the process
 * when memory runs out.
 *
 * Values are Jansson's. Jansson holds a whole value in memory and has no integers above 2^63 - 1, so what is
 * long, or has counts of 64 bits, goes to the stream piece by piece, through a list. */
#ifndef JITSCOPE_BASE_JSON_H
#define JITSCOPE_BASE_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A string from any bytes, with the unprintable ones spelled \xNN. */
json_t *jitscope_json_text(const char *text);
json_t *jitscope_json_seconds(uint64_t nanoseconds);
/* A string, since many readers round numbers this large. */
json_t *jitscope_json_address(uint64_t address);

/* These take over `value`, and end the program if it could not be made. */
void jitscope_json_set(json_t *object, const char *key, json_t *value);
void jitscope_json_set_count(json_t *object, const char *key, uint64_t count);
void jitscope_json_append(json_t *array, json_t *value);

/* The items of an array, or the members of an object, while they are being written. */
struct jitscope_json_list {
    FILE *stream;
    const char *before_item, *end;
    bool has_items;
};

enum jitscope_json_shape {
    JITSCOPE_JSON_OBJECT,
    JITSCOPE_JSON_ARRAY,
    JITSCOPE_JSON_ROWS, /* an array with a line for each item */
};

/* Begins an object that is the whole text. */
struct jitscope_json_list jitscope_json_list_begin_object(FILE *stream);

/* Begins an object with the members of `head`, which it takes over, and returns its last member, which is
 * rows. Ending those ends the object. */
struct jitscope_json_list jitscope_json_list_begin(FILE *stream, json_t *head, const char *key);

/* These three write a member, whose key needs no escapes, or with a key of NULL an item. */
struct jitscope_json_list jitscope_json_list_nest(struct jitscope_json_list *list, const char *key,
                                                  enum jitscope_json_shape shape);
void jitscope_json_list_put(struct jitscope_json_list *list, const char *key, json_t *value);
void jitscope_json_list_put_count(struct jitscope_json_list *list, const char *key, uint64_t count);

static inline void jitscope_json_list_add(struct jitscope_json_list *list, json_t *item) {
    jitscope_json_list_put(list, NULL, item);
}

/* Starts an item that the caller writes. */
void jitscope_json_list_next(struct jitscope_json_list *list);
void jitscope_json_list_end(struct jitscope_json_list *list);

#endif
