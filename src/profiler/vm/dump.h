/* Undoes the quirks of the VM that wrote a jitdump. */
#ifndef JITSCOPE_PROFILER_VM_DUMP_H
#define JITSCOPE_PROFILER_VM_DUMP_H

#include <jitscope/code.h>

#include "format/profiler/jitdump.h"
#include "object/compiler_info.h"

/* Zeroed, it is a dump with no quirks. */
struct jitscope_vm_dump {
    const struct jitscope_vm_dialect *dialect;
    void *state;
    bool biases_rows; /* its VM is known to add 0x40 to the address of every row, to suit an old perf */
};

/* One load's line rows. */
struct jitscope_vm_rows {
    struct jitscope_line *items; /* those within the code, by offset */
    size_t count;
    const struct jitscope_jitdump_row *written; /* all, as the dump has them */
    size_t written_count;
    const uint32_t *origins; /* for each of `items`, its index in `written` */
};

struct jitscope_vm_dump jitscope_vm_dump_recognise(const struct jitscope_jitdump_header *header,
                                                   const char *path);
void jitscope_vm_dump_free(struct jitscope_vm_dump *dump);

/* For every load, in order; `rows` is NULL if it came with no record of lines. Changes the rows and may lower
   their count, and then returns true: a row with no file is in that of the symbol, and what stood
   in the discriminators' place has been used. */
bool jitscope_vm_dump_mend(struct jitscope_vm_dump *dump, const char *symbol, struct jitscope_vm_rows *rows);

/* Sets what only the VM's module can tell of a load that thread `tid` wrote. Returns whether there is any. */
bool jitscope_vm_dump_describe(const struct jitscope_vm_dump *dump, uint32_t machine, uint32_t tid,
                               const struct jitscope_code *code, struct jitscope_compiler_info *info);

#endif
