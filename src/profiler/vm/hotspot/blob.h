/* A block of the code cache: one compiled method, or some of the VM's own code. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_BLOB_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_BLOB_H

#include "profiler/vm/body.h"
#include "profiler/vm/hotspot/cache.h"

enum jitscope_hotspot_kind {
    JITSCOPE_HOTSPOT_COMPILED,
    JITSCOPE_HOTSPOT_NATIVE_WRAPPER,
    JITSCOPE_HOTSPOT_INTERPRETER,
    JITSCOPE_HOTSPOT_ADAPTERS, /* which rearrange arguments, and jump on */
    JITSCOPE_HOTSPOT_DISPATCH, /* vtable and itable stubs */
    JITSCOPE_HOTSPOT_STUBS,
};

struct jitscope_hotspot_blob {
    struct jitscope_hotspot_entry entry;
    enum jitscope_hotspot_kind kind;
    char name[96];
    struct jitscope_vm_span code;
    uint64_t frame_size; /* in bytes, with the return address; 0 if it has no frame, or does not say */

    /* A method has one body. Stubs are added as they are met. */
    JITSCOPE_ARRAY(struct jitscope_vm_body *) bodies;

    /* Of a method. */
    uint64_t verified_entry, osr_entry, stubs_start;
    uint64_t deopt_handlers[2];
    uint64_t original_pc_offset;     /* where a deoptimised frame keeps its return address */
    JITSCOPE_ARRAY(uint32_t) places; /* the offsets that have a scope, in order; every Java call has one */
    bool is_coarse;                  /* only its safepoints have scopes */

    /* Of the interpreter: the codelets by which methods are entered. */
    JITSCOPE_ARRAY(struct jitscope_vm_span) method_entries;
    struct jitscope_vm_span monitor_entry; /* the codelet of `monitorenter` */
};

static inline bool jitscope_hotspot_blob_is_method(const struct jitscope_hotspot_blob *blob) {
    return blob->kind == JITSCOPE_HOTSPOT_COMPILED || blob->kind == JITSCOPE_HOTSPOT_NATIVE_WRAPPER;
}

/* A frame that has been deoptimised returns there. */
static inline bool jitscope_hotspot_blob_is_deopt_handler(const struct jitscope_hotspot_blob *blob,
                                                          uint64_t address) {
    return address == blob->deopt_handlers[0] || address == blob->deopt_handlers[1];
}

static inline const struct jitscope_range *jitscope_hotspot_code_of(const struct jitscope_vm_body *body) {
    return body->description.code.ranges;
}

#endif
