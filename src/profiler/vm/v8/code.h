/* A piece of V8's code that has been read: machine code, or a function's bytecode. */
#ifndef JITSCOPE_PROFILER_VM_V8_CODE_H
#define JITSCOPE_PROFILER_VM_V8_CODE_H

#include "profiler/vm/body.h"
#include "profiler/vm/v8/heap.h"

enum jitscope_v8_code_kind {
    JITSCOPE_V8_CODE_BYTECODE,
    JITSCOPE_V8_CODE_BASELINE,
    JITSCOPE_V8_CODE_MAGLEV,
    JITSCOPE_V8_CODE_TURBOFAN,
    JITSCOPE_V8_CODE_INTERPRETER, /* a function's own copy of it, from --interpreted-frames-native-stack */
    JITSCOPE_V8_CODE_REGEXP,
    JITSCOPE_V8_CODE_STUB,
    JITSCOPE_V8_CODE_WASM,
    JITSCOPE_V8_CODE_JUMP_TABLE,
};

enum { JITSCOPE_V8_MAX_WITNESSES = 6, JITSCOPE_V8_MAX_WITNESS_SIZE = 64 };

struct jitscope_v8_code {
    enum jitscope_v8_code_kind kind;
    uint64_t start;
    uint32_t size;
    struct jitscope_vm_body *body;
    uint64_t shared;     /* the pointer to its function, if it has one */
    bool is_provisional; /* a later sample may give it a better name */

    /* Memory that stays as it is for as long as this code is here, and would differ for any other. */
    struct jitscope_vm_span witnesses[JITSCOPE_V8_MAX_WITNESSES];
    size_t witness_count;
    uint64_t testimony; /* their hash, as they were when it was described */
};

/* Continues a hash with one witness. */
uint64_t jitscope_v8_testimony_add(uint64_t testimony, const void *bytes, size_t size);

/* `bytes` are the very copy that the description rests on. Read again, they might be those of newer code. */
void jitscope_v8_code_add_witness(struct jitscope_v8_code *code, uint64_t address, const void *bytes,
                                  size_t size);

static inline void jitscope_v8_code_add_fields(struct jitscope_v8_code *code,
                                               const struct jitscope_v8_object *object, size_t offset,
                                               size_t size) {
    jitscope_v8_code_add_witness(code, object->address + offset, object->bytes + offset, size);
}

/* Finds the code in the heap that holds an address, and its Code object. It does not set `body`. */
bool jitscope_v8_code_find(struct jitscope_v8_heap *heap, uint64_t address,
                           struct jitscope_v8_object *object_out, struct jitscope_v8_code *code_out);

/* Where the instructions of a Code object start. */
uint64_t jitscope_v8_code_start(const struct jitscope_v8_heap *heap, const struct jitscope_v8_object *object);

/* Sets `body`. `bytes` may be empty, and `details` has all but the place of the code. */
bool jitscope_v8_code_describe(struct jitscope_v8_code *code, const struct jitscope_buffer *bytes,
                               struct jitscope_vm_description details);

#endif
