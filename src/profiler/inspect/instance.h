/* One VM in one process: its reader, and what that is given. */
#ifndef JITSCOPE_PROFILER_INSPECT_INSTANCE_H
#define JITSCOPE_PROFILER_INSPECT_INSTANCE_H

#include "profiler/inspect/live_memory.h"
#include "profiler/inspect/switch.h"
#include "profiler/symbols/binary.h"
#include "profiler/symbols/loaded_code.h"
#include "profiler/vm/reader.h"

enum jitscope_instance_stage { JITSCOPE_INSTANCE_AWAITED, JITSCOPE_INSTANCE_OPEN, JITSCOPE_INSTANCE_REFUSED };

/* What all the VMs of a process share. */
struct jitscope_instance_host {
    struct jitscope_writer *writer;
    struct jitscope_loaded_code code;
    struct jitscope_live_memory memory;
    bool allows_switches;
};

struct jitscope_instance {
    const struct jitscope_vm_reader *reader;
    struct jitscope_binary *binary;
    struct jitscope_instance_host *host;
    enum jitscope_instance_stage stage;
    uint64_t bias;
    struct jitscope_vm_subject subject;
    struct jitscope_switch flag;
    void *state; /* the reader's, once it is open */
};

/* Takes a reference to the binary, and borrows the host. */
struct jitscope_instance *jitscope_instance_create(const struct jitscope_vm_reader *reader,
                                                   struct jitscope_binary *binary,
                                                   struct jitscope_instance_host *host);
void jitscope_instance_destroy(struct jitscope_instance *instance);

/* For one that is awaited. Returns whether it is open now. */
bool jitscope_instance_try_opening(struct jitscope_instance *instance);

#endif
