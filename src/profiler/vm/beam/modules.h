/* The modules that a BEAM has loaded, by the place of their code. They come from its list for GDB, which it
 * keeps whatever its flags are. */
#ifndef JITSCOPE_PROFILER_VM_BEAM_MODULES_H
#define JITSCOPE_PROFILER_VM_BEAM_MODULES_H

#include "profiler/vm/beam/entry.h"

/* Set the first three members, and zero the rest. */
struct jitscope_beam_modules {
    const struct jitscope_vm_subject *subject;
    enum jitscope_beam_format format;
    uint64_t descriptor; /* of the list; 0 to have it sought */

    JITSCOPE_ARRAY(struct jitscope_beam_entry) entries; /* by their code, which does not overlap */
    size_t footprint;
    bool has_frame_pointers;
    bool has_grown; /* since the whole list was last read */
    uint64_t next_whole_look;
    unsigned failed_looks;
};

void jitscope_beam_modules_free(struct jitscope_beam_modules *modules);

/* Learns of new modules, for a sample of this time. */
void jitscope_beam_modules_update(struct jitscope_beam_modules *modules, uint64_t time);

/* The module whose code holds an address, or NULL. It lasts until the next update. */
struct jitscope_beam_entry *jitscope_beam_modules_find(const struct jitscope_beam_modules *modules,
                                                       uint64_t address);

/* As jitscope_beam_entry_find. The function lasts until the next update. */
const struct jitscope_beam_function *jitscope_beam_modules_function(struct jitscope_beam_modules *modules,
                                                                    struct jitscope_beam_entry *entry,
                                                                    uint64_t address);

#endif
