/* All that a VM's reader is given of the process that it reads.
 *
 * A reader makes no system call of its own, so that it can also be run on saved memory. Whatever it gets from
 * here is untrusted, and may be half-written, freed or moved.
 */
#ifndef JITSCOPE_PROFILER_VM_SUBJECT_H
#define JITSCOPE_PROFILER_VM_SUBJECT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct jitscope_vm_piece {
    uint64_t address;
    void *bytes;
    size_t size;
};

/* A call costs a microsecond or two, and each piece or page a tenth of that. */
struct jitscope_vm_memory {
    void *context;
    /* Fills the pieces in order, up to the first byte that cannot be read. Returns how many bytes it read. */
    size_t (*gather)(void *context, const struct jitscope_vm_piece *pieces, size_t count);
};

/* Returns how many of the bytes it could read. */
static inline size_t jitscope_vm_read_some(const struct jitscope_vm_memory *memory, uint64_t address,
                                           void *bytes, size_t size) {
    return memory->gather(memory->context, &(struct jitscope_vm_piece){address, bytes, size}, 1);
}

static inline bool jitscope_vm_read(const struct jitscope_vm_memory *memory, uint64_t address, void *bytes,
                                    size_t size) {
    return jitscope_vm_read_some(memory, address, bytes, size) == size;
}

/* These two give 0 for what cannot be read. */
static inline uint64_t jitscope_vm_read_u64(const struct jitscope_vm_memory *memory, uint64_t address) {
    uint64_t value;
    return jitscope_vm_read(memory, address, &value, sizeof value) ? value : 0;
}

static inline uint32_t jitscope_vm_read_u32(const struct jitscope_vm_memory *memory, uint64_t address) {
    uint32_t value;
    return jitscope_vm_read(memory, address, &value, sizeof value) ? value : 0;
}

struct jitscope_vm_span {
    uint64_t address; /* in the process; 0 if there is no such thing */
    uint64_t size;
};

static inline bool jitscope_vm_span_holds(struct jitscope_vm_span span, uint64_t address) {
    return address - span.address < span.size;
}

struct jitscope_vm_script;

/* A process, and the one of its binaries that holds the VM. It lasts as long as the reader's state. */
struct jitscope_vm_subject {
    struct jitscope_vm_memory memory;
    const char *path; /* of the binary */

    void *context;
    /* A symbol that the binary exports or, if it is not stripped, has at all. */
    struct jitscope_vm_span (*find_symbol)(void *context, const char *name);
    /* One of the binary's sections that are loaded, such as ".rodata". */
    struct jitscope_vm_span (*find_section)(void *context, const char *name);
    /* Where the binary itself has the code that runs at an address: the same address, or another if the VM
       has mapped its file a second time. 0 if the code there is not the binary's. */
    uint64_t (*find_home)(void *context, uint64_t address);
    /* Adds a sentence to the report, once however often it is given. */
    void (*note)(void *context, const char *sentence);
    /* Turns on one boolean among the binary's variables, until the reader is closed, and says whether it did.
       It is for a flag that changes nothing but how well the VM describes its code. It may be NULL. */
    bool (*set_switch)(void *context, uint64_t address);
    /* For a script that has just been found: secures its source map while the process can still be reached.
       It may be NULL. */
    void (*secure_map)(void *context, struct jitscope_vm_script *script);
};

static inline uint64_t jitscope_vm_symbol_address(const struct jitscope_vm_subject *subject,
                                                  const char *name) {
    return subject->find_symbol(subject->context, name).address;
}

#endif
