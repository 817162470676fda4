/* Encoding what an indexed profile holds under one name. */
#ifndef JITSCOPE_FORMAT_PGO_PROFDATA_ITEM_H
#define JITSCOPE_FORMAT_PGO_PROFDATA_ITEM_H

#include "format/pgo/profdata.h"

enum { JITSCOPE_PROFDATA_ITEM_HEAD_SIZE = 3 * sizeof(uint64_t) };

/* 0 if it has more value data than the format can count. */
size_t jitscope_profdata_record_size(const struct jitscope_profile_record *record, unsigned version);

/* Writes a whole item. `needs_variants` may be NULL; a record that it chooses is written once for every value
 * of its hash's top four bits. Returns whether any was. */
bool jitscope_profdata_write_item(struct jitscope_buffer *out, const struct jitscope_profdata_entry *entry,
                                  unsigned version,
                                  bool (*needs_variants)(const struct jitscope_profile_record *record));

#endif
