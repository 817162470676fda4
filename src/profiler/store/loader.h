/* The state of reading one recording, shared by its steps. load.c runs them in the order below. */
#ifndef JITSCOPE_PROFILER_STORE_LOADER_H
#define JITSCOPE_PROFILER_STORE_LOADER_H

#include "base/must.h"
#include "profiler/code/code_map.h"
#include "profiler/store/layout.h"
#include "profiler/store/recording.h"

/* A code or object record. Its id is its index plus one. Texts are numbers in the recording's `texts`. */
struct jitscope_description {
    uint32_t name;
    uint32_t module;
    uint32_t tier;
    uint32_t file;
    uint32_t line;
    uint32_t pid;
    uint32_t first_range;   /* among the map's placements or, for a binary's function, `binary_ranges` */
    uint32_t current_range; /* the same after its latest move */
    uint32_t range_count;   /* 0 for an object */
    uint32_t size;
    uint32_t object;  /* the index of the description that it ends with, or JITSCOPE_NONE */
    uint32_t subject; /* its compilation or its recorded object, or JITSCOPE_NONE */
    uint8_t route;
    uint8_t flags;
    bool superseded; /* another route gave a richer description of the same code */
};

/* A stack before it is named. Its innermost frame is an offset in a binary's function, or an address in a
 * space. An address has a description if it is in a file that could not be read. */
struct jitscope_unnamed_stack {
    uint64_t position;
    int64_t first_time;   /* of the sample that it came with */
    uint32_t description; /* or JITSCOPE_NONE */
    uint32_t space;
    uint32_t caller; /* or JITSCOPE_NONE */
};

struct jitscope_loader {
    struct jitscope_recording *recording;
    unsigned flags;
    bool started;
    bool ended;

    JITSCOPE_ARRAY(struct jitscope_description) descriptions;
    JITSCOPE_ARRAY(struct jitscope_range) binary_ranges;
    struct jitscope_code_map map;
    struct jitscope_table unload_times; /* by description; the time plus one */
    struct jitscope_table thread_names; /* by pid and tid */
    struct jitscope_table advice;       /* by pid */

    JITSCOPE_ARRAY(struct jitscope_unnamed_stack)
    unnamed_stacks; /* samples point here until they are named */

    struct jitscope_table functions_by_name;
    struct jitscope_table functions_by_place;
    struct jitscope_table unread_weights; /* by the path of a file that could not be read */
    uint64_t weight_named_long_after;     /* by a report that came long after the sample */
};

/* The index that `table` keeps for a key. A new key gets `next`, and the caller then appends its item. */
static inline uint32_t jitscope_loader_index(struct jitscope_table *table, uint64_t key, size_t next) {
    uint64_t number = jitscope_table_get(table, key);
    if (!number)
        jitscope_must_succeed(jitscope_table_put(table, key, number = next + 1));
    return (uint32_t)(number - 1);
}

static inline bool jitscope_loader_is_unread_file(const struct jitscope_loader *loader,
                                                  uint32_t description) {
    return description != JITSCOPE_NONE &&
           (loader->descriptions.items[description].flags & JITSCOPE_CODE_IS_UNREAD_FILE) &&
           loader->descriptions.items[description].route == JITSCOPE_ROUTE_BINARY;
}

/* events.c: takes one record of the events stream. A bad record fails `body` and changes nothing. */
void jitscope_loader_read_event(struct jitscope_loader *loader, unsigned type, struct jitscope_reader *body);

/* restatements.c: where a collector reported a function again to add to it, keeps the last report. */
void jitscope_loader_merge_restatements(struct jitscope_loader *loader);

/* twins.c: where two routes described the same code, keeps the richer description. */
void jitscope_loader_merge_twins(struct jitscope_loader *loader);

/* compilations.c */
void jitscope_loader_add_compilations(struct jitscope_loader *loader);
uint32_t jitscope_loader_compilation(struct jitscope_loader *loader, uint32_t description);
uint32_t jitscope_loader_function(struct jitscope_loader *loader, struct jitscope_function function);
/* Namesakes defined in different places are different functions; but a description that lacks the file or the
   line does not make one. */
bool jitscope_loader_places_differ(const struct jitscope_function *a, const struct jitscope_function *b);
void jitscope_loader_want_details(struct jitscope_loader *loader, uint32_t description);
void jitscope_loader_finish_events(struct jitscope_loader *loader);

/* stacks.c: takes the records of the samples stream. */
struct jitscope_stack_reader;
struct jitscope_stack_reader *jitscope_stack_reader_create(struct jitscope_loader *loader);
void jitscope_stack_reader_begin_chunk(struct jitscope_stack_reader *reader);
void jitscope_stack_reader_take(struct jitscope_stack_reader *reader, struct jitscope_reader *body);
void jitscope_stack_reader_finish(struct jitscope_stack_reader *reader);

/* sites.c: gives every sample its stack of sites. */
void jitscope_loader_name_samples(struct jitscope_loader *loader);

/* frames.c, once the details are read. */
void jitscope_loader_add_frames(struct jitscope_loader *loader);

/* notes.c */
__attribute__((format(printf, 2, 3))) void jitscope_loader_note(struct jitscope_loader *loader,
                                                                const char *format, ...);
void jitscope_loader_review(struct jitscope_loader *loader);

#endif
