/* Turns a jitdump into code events as it grows. */
#ifndef JITSCOPE_PROFILER_SOURCES_DUMP_READER_H
#define JITSCOPE_PROFILER_SOURCES_DUMP_READER_H

#include "profiler/sources/dump_lines.h"
#include "profiler/sources/tail.h"

/* Pids and times are as the dump has them. */
struct jitscope_dump_listener {
    /* `info` may be NULL. Returns an id, which is not 0. */
    uint64_t (*load)(void *context, uint32_t pid, uint64_t time, const struct jitscope_code *code,
                     const struct jitscope_compiler_info *info);
    void (*move)(void *context, uint32_t pid, uint64_t time, uint64_t id, uint64_t address);
};

struct jitscope_dump_reader {
    const struct jitscope_dump_listener *listener;
    void *context;
    char *path;
    struct jitscope_tail tail;
    bool has_header;
    bool refused;        /* its header is bad */
    bool is_out_of_sync; /* after damage, until the next load is found */
    struct jitscope_jitdump_header header;
    struct jitscope_dump_lines lines;
    struct jitscope_buffer eh_frame; /* for the next load */
    struct jitscope_table ids;       /* by the dump's own index */
    char *damage;                    /* the first that was found, as a sentence; or NULL */
};

/* Takes over `fd`. */
void jitscope_dump_reader_init(struct jitscope_dump_reader *reader, int fd, const char *path,
                               const struct jitscope_dump_listener *listener, void *context);
void jitscope_dump_reader_free(struct jitscope_dump_reader *reader);

/* Takes a few megabytes at most, and leaves what was written after `now`. */
void jitscope_dump_reader_poll(struct jitscope_dump_reader *reader, uint64_t now,
                               struct jitscope_buffer *scratch);

/* Takes all that the file holds. If it `is_final`, a record that is not whole counts as damage. */
void jitscope_dump_reader_catch_up(struct jitscope_dump_reader *reader, bool is_final,
                                   struct jitscope_buffer *scratch);

#endif
