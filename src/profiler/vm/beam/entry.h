/* What the BEAM says of one module in its list for GDB. It is no ELF image, but a format of its own: the
 * module's place, and then the place, name and lines of each function. */
#ifndef JITSCOPE_PROFILER_VM_BEAM_ENTRY_H
#define JITSCOPE_PROFILER_VM_BEAM_ENTRY_H

#include "base/array.h"
#include "profiler/vm/body.h"
#include "profiler/vm/subject.h"

enum jitscope_beam_format {
    JITSCOPE_BEAM_OTP_24, /* has no lines */
    JITSCOPE_BEAM_OTP_25, /* and later */
};

struct jitscope_beam_function {
    uint32_t start, end; /* offsets in the module's code */
    const char *name;
    const uint8_t *lines; /* as the entry has them */
    uint32_t lines_size;
    struct jitscope_vm_body *body; /* NULL until it is asked for */
};

struct jitscope_beam_entry {
    struct jitscope_vm_span text; /* of the entry itself */
    struct jitscope_vm_span code;
    uint64_t fingerprint; /* tells it from a later entry in the same memory */

    /* The rest is read when a sample first needs it. */
    uint8_t *bytes;
    JITSCOPE_ARRAY(struct jitscope_beam_function) functions; /* by their place */
    size_t footprint;
};

enum jitscope_beam_entry_kind {
    JITSCOPE_BEAM_ENTRY_BAD,
    JITSCOPE_BEAM_ENTRY_MODULE,
    /* One entry describes the emulator itself, and says how its frames are laid out. */
    JITSCOPE_BEAM_ENTRY_PLAIN_FRAMES,
    JITSCOPE_BEAM_ENTRY_FRAME_POINTERS,
};

/* Reads only the entry's head. `entry_out` is set for a module. */
enum jitscope_beam_entry_kind jitscope_beam_entry_open(const struct jitscope_vm_memory *memory,
                                                       enum jitscope_beam_format format,
                                                       struct jitscope_vm_span text,
                                                       struct jitscope_beam_entry *entry_out);

/* Frees all but the head. The entry can still be used. */
void jitscope_beam_entry_forget(struct jitscope_beam_entry *entry);

/* The function at an address within the entry's code, with its body; or NULL. */
const struct jitscope_beam_function *jitscope_beam_entry_find(struct jitscope_beam_entry *entry,
                                                              const struct jitscope_vm_memory *memory,
                                                              enum jitscope_beam_format format,
                                                              uint64_t address);

#endif
