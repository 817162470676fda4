/* The blobs in which raw and indexed files keep lists of names.
 *
 * A blob has a chunk for each object file that was linked, so binaries that share a library have chunks in
 * common. A chunk that is the same as an earlier one, byte for byte, is not unpacked or hashed again. */
#ifndef JITSCOPE_PGO_PROFILE_NAME_BLOBS_H
#define JITSCOPE_PGO_PROFILE_NAME_BLOBS_H

#include "base/table.h"
#include "format/pgo/profrecord.h"
#include "pgo/profile/names.h"

struct jitscope_listed_name {
    uint64_t hash;
    struct jitscope_stored_name *stored;
};

/* Zero it to start, and free its `items`. */
typedef JITSCOPE_ARRAY(struct jitscope_listed_name) jitscope_name_list;

/* Zero it and set `lock` and `names` to start. Its size is bounded by that of the names. */
struct jitscope_name_blobs {
    pthread_mutex_t lock;
    struct jitscope_name_store *names;
    struct jitscope_table chunks; /* by fingerprint */
    struct jitscope_arena arena;
    size_t size;
};

void jitscope_name_blobs_free(struct jitscope_name_blobs *blobs);

/* Stores the names of a blob that lies at `offset` of its file, and appends them to a list. Returns 0,
 * -EBADMSG or -ENOMEM. */
int jitscope_name_blobs_read(struct jitscope_name_blobs *blobs, struct jitscope_reader blob, size_t offset,
                             struct jitscope_error *error, jitscope_name_list *list);

#endif
