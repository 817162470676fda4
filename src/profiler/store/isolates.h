/* Tells a process's isolates apart by where their code lies, for reports that name no thread.
 *
 * Some VMs run several isolates in a process, each of which compiles for itself into a range of addresses of
 * its own, from the start of that range. When one ends, the next may get the same range. */
#ifndef JITSCOPE_PROFILER_STORE_ISOLATES_H
#define JITSCOPE_PROFILER_STORE_ISOLATES_H

#include "profiler/code/entries.h"
#include "profiler/vm/vm.h"

/* Zero it to start. */
struct jitscope_isolates {
    JITSCOPE_ARRAY(struct jitscope_isolate_range) ranges;
    struct jitscope_table range_numbers; /* from 1, by a hash of the process, the route and the rough start */
    struct jitscope_table openings;      /* how many were seen, by process and route */
    uint32_t count;
};

void jitscope_isolates_free(struct jitscope_isolates *isolates);

/* For each report in turn. Returns a number that is no thread's, or 0 for code that belongs to no isolate. */
uint32_t jitscope_isolates_find(struct jitscope_isolates *isolates, const struct jitscope_mapped_code *code,
                                uint64_t address, const struct jitscope_vm_symbol *symbol);

#endif
