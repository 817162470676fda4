/* The hash of a name, and the blobs in which raw and indexed files keep lists of names. */
#ifndef JITSCOPE_PGO_PROFILE_NAMES_H
#define JITSCOPE_PGO_PROFILE_NAMES_H

#include "base/array.h"
#include "format/pgo/name_hashes.h"
#include "format/pgo/profrecord.h"

/* Zero it to start. */
struct jitscope_name_list {
    JITSCOPE_ARRAY(struct jitscope_hashed_name) names;
    char *text;
};

struct jitscope_hashed_name jitscope_name_hashed(const char *text, size_t size);

/* Unpacks a blob that lies at `offset` of its file, leaving the hashes at 0. Returns 0, -EBADMSG or -ENOMEM.
 */
int jitscope_name_list_decode(struct jitscope_reader blob, size_t offset, struct jitscope_error *error,
                              struct jitscope_name_list *list);
void jitscope_name_list_free(struct jitscope_name_list *list);

#endif
