/* A compiled method, which HotSpot calls an nmethod. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_NMETHOD_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_NMETHOD_H

#include "profiler/vm/hotspot/blob.h"
#include "profiler/vm/hotspot/jvm.h"

/* Completes a blob of which only what all blobs have was read, and gives it its body. */
bool jitscope_hotspot_nmethod_read(struct jitscope_hotspot_jvm *jvm,
                                   const struct jitscope_hotspot_struct *header,
                                   struct jitscope_hotspot_blob *blob);

/* Whether the compiler recorded a scope for exactly this address. */
bool jitscope_hotspot_nmethod_has_scope(const struct jitscope_hotspot_blob *blob, uint64_t address);

#endif
