/* Gives views a recording's samples, as often as they ask, in bounded memory.
 *
 * A chunk of samples becomes a block (numberer.h), which is then named (stacks.h). The first blocks are kept,
 * which for most recordings is all of them. The others are made again from the file on each pass, and only
 * then do the file and the catalog outlive the opening of the recording. */
#ifndef JITSCOPE_PROFILER_STORE_STREAM_H
#define JITSCOPE_PROFILER_STORE_STREAM_H

#include "base/file.h"
#include "profiler/store/chunks.h"
#include "profiler/store/numberer.h"
#include "profiler/store/stacks.h"

struct jitscope_stream_part {
    struct jitscope_chunk chunk;
    struct jitscope_sample_block block; /* empty if it is not kept */
    uint32_t checksum;                  /* to notice that the file has changed */

    size_t position_count;     /* that it and the parts before it have */
    uint64_t earliest, latest; /* of its samples */
    bool is_steady;            /* each of those positions has one site for all of that time */
};

struct jitscope_sample_stream {
    JITSCOPE_ARRAY(struct jitscope_stream_part) parts;
    size_t room; /* for more blocks to keep, in bytes */
    bool needs_file;

    struct jitscope_input file; /* zeroed if its bytes are borrowed */
    struct jitscope_catalog catalog;
    struct jitscope_numberer numberer;
    struct jitscope_stack_namer stacks;
    ZSTD_DCtx *decompressor;
    struct jitscope_buffer records;
    struct jitscope_sample_block numbered; /* while chunks are added */
};

/* Takes over `file`. */
struct jitscope_sample_stream *jitscope_sample_stream_create(struct jitscope_recording *recording,
                                                             unsigned flags, struct jitscope_input file);
void jitscope_sample_stream_destroy(struct jitscope_sample_stream *stream);

/* Unpacks any chunk of the file. The records are lent until the next call. Fails if it is damaged. */
bool jitscope_sample_stream_unpack(struct jitscope_sample_stream *stream, const struct jitscope_chunk *chunk,
                                   struct jitscope_reader *records_out);

/* Fails if the chunk of samples is damaged, and keeps those before the damage. */
bool jitscope_sample_stream_add(struct jitscope_sample_stream *stream, const struct jitscope_chunk *chunk);

/* Once all are added: makes the recording's sites, and its totals. */
void jitscope_sample_stream_name(struct jitscope_sample_stream *stream, struct jitscope_doubts *doubts);

/* Once the recording is open: frees all that no pass will need. */
void jitscope_sample_stream_seal(struct jitscope_sample_stream *stream);

#endif
