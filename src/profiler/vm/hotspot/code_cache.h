/* Finds the blob that an address lies in, as the JVM does: by the segment maps of its code heaps. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_CODE_CACHE_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_CODE_CACHE_H

#include "profiler/vm/hotspot/blob.h"
#include "profiler/vm/hotspot/jvm.h"

/* Finds the heaps, which never move. */
bool jitscope_hotspot_code_cache_open(struct jitscope_hotspot_jvm *jvm);

/* NULL unless the address is in a blob's code. The blob is lent until the cache advances. */
struct jitscope_hotspot_blob *jitscope_hotspot_code_cache_find(struct jitscope_hotspot_jvm *jvm,
                                                               uint64_t address, bool is_doubted);

/* Where the code starts, given the address of a CodeBlob; or 0. */
uint64_t jitscope_hotspot_code_cache_code_of(struct jitscope_hotspot_jvm *jvm, uint64_t header);

#endif
