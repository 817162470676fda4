/* Names the VM's own generated code, as JVMTI would. One blob may hold many stubs. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_STUBS_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_STUBS_H

#include "profiler/vm/hotspot/blob.h"
#include "profiler/vm/hotspot/jvm.h"

/* The body at an address in any blob's code, or NULL. It is the blob's. */
struct jitscope_vm_body *jitscope_hotspot_stubs_find(struct jitscope_hotspot_jvm *jvm,
                                                     struct jitscope_hotspot_blob *blob, uint64_t address);

#endif
