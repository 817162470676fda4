/* Turns a compiled method's debug info into lines and inlined calls.
 *
 * A PcDesc gives the scope of the code that ends at its offset. A scope is
 * a method, a bytecode index, and the scope that it was inlined into.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_SCOPES_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_SCOPES_H

#include "profiler/vm/hotspot/blob.h"
#include "profiler/vm/hotspot/jvm.h"

struct jitscope_hotspot_debug_info {
    uint64_t method;
    struct jitscope_vm_span pcs, scopes;
    struct jitscope_vm_span metadata; /* the pointers that scopes refer to by number */
};

/* Returns the blob's body, or NULL. It also fills in the blob's `places`. */
struct jitscope_vm_body *jitscope_hotspot_scopes_describe(struct jitscope_hotspot_jvm *jvm,
                                                          const struct jitscope_hotspot_debug_info *info,
                                                          const char *tier,
                                                          struct jitscope_hotspot_blob *blob);

#endif
