#include "profiler/vm/dump.h"

#include "profiler/vm/module.h"

struct jitscope_vm_dump jitscope_vm_dump_recognise(const struct jitscope_jitdump_header *header,
                                                   const char *path) {
    for (const struct jitscope_vm *const *vm = jitscope_vms; *vm; vm++) {
        const struct jitscope_vm_dialect *dialect = (*vm)->dialect;
        if (dialect && dialect->wrote(header, path))
            return (struct jitscope_vm_dump){dialect, dialect->create ? dialect->create() : NULL,
                                             dialect->biases_rows};
    }
    return (struct jitscope_vm_dump){0};
}

void jitscope_vm_dump_free(struct jitscope_vm_dump *dump) {
    if (dump->state)
        dump->dialect->destroy(dump->state);
}

bool jitscope_vm_dump_mend(struct jitscope_vm_dump *dump, const char *symbol, struct jitscope_vm_rows *rows) {
    if (dump->state)
        dump->dialect->mend(dump->state, symbol, rows);
    return dump->state;
}

bool jitscope_vm_dump_describe(const struct jitscope_vm_dump *dump, uint32_t machine, uint32_t tid,
                               const struct jitscope_code *code, struct jitscope_compiler_info *info) {
    const struct jitscope_vm_dialect *dialect = dump->dialect;
    info->isolate = dialect && dialect->has_isolates ? tid : 0;
    info->is_osr = dialect && dialect->is_osr && dialect->is_osr(machine, code);
    return info->isolate || info->is_osr;
}
