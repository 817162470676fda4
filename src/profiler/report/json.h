/* JSON on Jansson. Long lists are written item by item, so that they are never in memory as a whole. */
#ifndef JITSCOPE_PROFILER_REPORT_JSON_H
#define JITSCOPE_PROFILER_REPORT_JSON_H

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
void jitscope_json_write(FILE *stream, json_t *value);

/* An object whose last member is a list. */
struct jitscope_json_list {
    FILE *stream;
    bool has_items;
};

/* Takes over `head`, the object's other members, of which there is at least one. */
struct jitscope_json_list jitscope_json_list_begin(FILE *stream, json_t *head, const char *key);
/* Starts an item that the caller writes. */
void jitscope_json_list_next(struct jitscope_json_list *list);
void jitscope_json_list_add(struct jitscope_json_list *list, json_t *item);
void jitscope_json_list_end(struct jitscope_json_list *list);

#endif
