/* A Java method's name, file and lines, from its Method structure. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_METHOD_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_METHOD_H

#include "profiler/vm/body.h"
#include "profiler/vm/hotspot/jvm.h"

struct jitscope_hotspot_method {
    struct jitscope_hotspot_entry entry;
    struct jitscope_vm_span bytecode; /* empty for a native method */
    struct jitscope_vm_body *body;    /* as the interpreter runs it; its offsets are bytecode indexes */
};

/* NULL unless a method lies at the address. It is lent until the cache advances. */
const struct jitscope_hotspot_method *jitscope_hotspot_method_find(struct jitscope_hotspot_jvm *jvm,
                                                                   uint64_t address);

/* The interpreter's frame, given the address of its bytecode. Any other address stands for the method's
 * start. */
struct jitscope_vm_frame jitscope_hotspot_method_frame(const struct jitscope_hotspot_method *method,
                                                       uint64_t bytecode);

/* 0 if the class has no lines. */
uint32_t jitscope_hotspot_method_line(const struct jitscope_hotspot_method *method, uint32_t bytecode_index);

#endif
