/* The records of the events stream that change the code map: forks, execs, exits, and the loads, moves and
 * unloads of code. Their times count from the recording's start, and are signed. */
#ifndef JITSCOPE_PROFILER_STORE_CODE_RECORDS_H
#define JITSCOPE_PROFILER_STORE_CODE_RECORDS_H

#include "profiler/code/map.h"
#include "profiler/store/layout.h"

/* Each writes a record's body. An object's goes on with its sections. */
void jitscope_record_put_process(struct jitscope_buffer *body, int64_t time, uint32_t pid, uint32_t parent);
void jitscope_record_put_exit(struct jitscope_buffer *body, int64_t time, uint32_t pid, uint32_t tid);
void jitscope_record_put_move(struct jitscope_buffer *body, const struct jitscope_stamp *stamp, uint64_t id,
                              const uint64_t *addresses, size_t count);
void jitscope_record_put_unload(struct jitscope_buffer *body, const struct jitscope_stamp *stamp,
                                uint64_t id);
void jitscope_record_put_object(struct jitscope_buffer *body, const struct jitscope_stamp *stamp, uint64_t id,
                                const char *name);

/* Any of these records. Each type uses only some of the fields, and texts may be NULL when writing. */
struct jitscope_code_record {
    enum jitscope_record_type type;
    struct jitscope_stamp stamp;
    uint64_t id;
    uint32_t other; /* a process's parent; or the thread that exits, which is 0 for the whole process */

    unsigned flags;
    uint64_t object;
    struct jitscope_code code; /* its name, module, tier, file, line and ranges */
    const char *linkage_name;
    const char *build_id;
    uint32_t column;
    uint32_t isolate;
    uint32_t size; /* of all ranges; only when reading */

    const uint64_t *addresses;
    size_t address_count;
};

void jitscope_record_put_code(struct jitscope_buffer *body, const struct jitscope_code_record *record);

/* Set `version`, and zero the rest. */
struct jitscope_code_record_reader {
    unsigned version;
    uint64_t last_id; /* version 1 counted its ids instead of storing them */
    JITSCOPE_ARRAY(struct jitscope_range) ranges;
    JITSCOPE_ARRAY(uint64_t) addresses;
};

void jitscope_code_record_reader_free(struct jitscope_code_record_reader *reader);

/* Returns false for a record of another kind, and for a bad one, which also fails `body`. Texts point into
 * the body, and arrays are lent until the next call. */
bool jitscope_code_record_read(struct jitscope_code_record_reader *reader, unsigned type,
                               struct jitscope_reader *body, struct jitscope_code_record *record_out);

/* Returns whether it told the map something new. A load's name must last as long as its payload. */
bool jitscope_code_record_apply(const struct jitscope_code_record *record, void *payload,
                                struct jitscope_code_map *map);

/* Far beyond any real time, and small enough that sums and differences of times cannot overflow. */
#define JITSCOPE_TIME_LIMIT (INT64_MAX / 4)

static inline int64_t jitscope_record_time(struct jitscope_reader *body) {
    int64_t time = jitscope_reader_sleb(body);
    return JITSCOPE_MAX(JITSCOPE_MIN(time, JITSCOPE_TIME_LIMIT), -JITSCOPE_TIME_LIMIT);
}

#endif
