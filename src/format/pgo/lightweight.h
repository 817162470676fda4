/* Lightweight mode: a map of names and layout, and dumps that hold only counters.
 * docs/formats/lightweight.md describes both. */
#ifndef JITSCOPE_FORMAT_PGO_LIGHTWEIGHT_H
#define JITSCOPE_FORMAT_PGO_LIGHTWEIGHT_H

#include "base/buffer.h"
#include "base/error.h"
#include "format/pgo/profraw_write.h"

#define JITSCOPE_LIGHTWEIGHT_MAP_MAGIC UINT64_C(0x70616d776c736a81)  /* "\x81jslwmap" */
#define JITSCOPE_LIGHTWEIGHT_DUMP_MAGIC UINT64_C(0x706d64776c736a81) /* "\x81jslwdmp" */
#define FNV_OFFSET_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

/* Whether these bytes start a map, or a dump. 8 are enough. */
bool jitscope_lightweight_is_map(const void *bytes, size_t size);
bool jitscope_lightweight_is_dump(const void *bytes, size_t size);

/* Appends the raw profile that a dump stands for. Fails with -ESRCH if the map is not the dump's, so that a
 * caller may try another; otherwise with -EBADMSG or -ENOMEM. */
int jitscope_lightweight_join(const void *map, size_t map_size, const void *dump, size_t dump_size,
                              struct jitscope_error *error, struct jitscope_buffer *raw);

/* A digest covers the flags and then each record's entry in the map. It ties a dump to its map. */
uint64_t jitscope_lightweight_digest_start(uint64_t flags);
uint64_t jitscope_lightweight_digest_add(uint64_t digest, const struct jitscope_rt_record *record);

int jitscope_lightweight_write_map(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                                   struct jitscope_byte_stream *stream);
int jitscope_lightweight_write_dump(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                                    uint64_t digest, struct jitscope_byte_stream *stream);

#endif
