/* Encoding what an indexed profile holds under one name. */
#ifndef JITSCOPE_FORMAT_PGO_PROFDATA_ITEM_H
#define JITSCOPE_FORMAT_PGO_PROFDATA_ITEM_H

#include "format/pgo/profdata.h"

/* 0 if it has more value data than the format can count. */
size_t jitscope_profdata_record_size(const struct jitscope_profile_record *record, unsigned version);

void jitscope_profdata_write_record(struct jitscope_buffer *out, const struct jitscope_profile_record *record,
                                    unsigned version);

/* Writes a whole item, in which each record that needs variants has one for every value of its hash's top
 * four bits. Returns whether any did. */
bool jitscope_profdata_write_variants(struct jitscope_buffer *out,
                                      const struct jitscope_profdata_entry *entry, unsigned version,
                                      bool (*needs_variants)(const struct jitscope_profile_record *record));

#endif
