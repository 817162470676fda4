#include "pgo/llvm/recompiler.h"

#include <errno.h>

#include <llvm-c/BitReader.h>

#include "pgo/llvm/log.h"
#include "pgo/llvm/orc.h"

static int define_imports(const struct jitscope_recompiler *recompiler) {
    const struct jitscope_program *program = recompiler->program;
    LLVMOrcCSymbolMapPairs pairs = calloc(program->symbols.count, sizeof *pairs);
    if (!pairs)
        return -ENOMEM;
    for (uint32_t number = 1; number <= program->symbols.count; number++) {
        pairs[number - 1].Name =
            LLVMOrcLLJITMangleAndIntern(recompiler->jit, jitscope_program_import_name(number).name);
        pairs[number - 1].Sym.Address = program->table[number];
        pairs[number - 1].Sym.Flags.GenericFlags = LLVMJITSymbolGenericFlagsExported;
    }
    LLVMOrcMaterializationUnitRef imports = LLVMOrcAbsoluteSymbols(pairs, program->symbols.count);
    free(pairs);
    LLVMErrorRef error = LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(recompiler->jit), imports);
    if (error)
        LLVMOrcDisposeMaterializationUnit(imports);
    return jitscope_llvm_check(&recompiler->options.log, error, "share the first tier's symbols");
}

static int open_jit(struct jitscope_recompiler *recompiler) {
    int result = jitscope_llvm_create_lljit(&recompiler->options.log, &recompiler->jit);
    if (result == 0)
        result = define_imports(recompiler);
    if (result == 0 && recompiler->agent)
        result = jitscope_llvm_attach_lljit(recompiler->agent, recompiler->jit, &recompiler->options,
                                            &recompiler->attachment);
    if (result < 0)
        jitscope_recompiler_close(recompiler);
    return result;
}

static int compile(const struct jitscope_recompiler *recompiler, const struct jitscope_order *order,
                   LLVMContextRef context, LLVMOrcThreadSafeContextRef owner, uint64_t *table_out) {
    const struct jitscope_llvm_log *log = &recompiler->options.log;
    LLVMModuleRef module;
    if (LLVMParseBitcodeInContext2(context, recompiler->program->bitcode, &module))
        return -EINVAL;
    /* The reader brings an old layout up to date, which moves fields. The JIT refuses any but its own. */
    LLVMSetDataLayout(module, recompiler->program->data_layout);
    int result = jitscope_next_tier_build(module, recompiler->program, order, log);
    if (result < 0) {
        LLVMDisposeModule(module);
        return result;
    }
    result = jitscope_orc_add_module(recompiler->jit, module, owner, log);
    return result < 0 ? result : jitscope_orc_look_up(recompiler->jit, order->table.name, log, table_out);
}

int jitscope_recompiler_run(struct jitscope_recompiler *recompiler, const struct jitscope_order *order,
                            const uintptr_t **entries_out) {
    int result = recompiler->jit ? 0 : open_jit(recompiler);
    if (result < 0)
        return result;
    LLVMContextRef context;
    LLVMOrcThreadSafeContextRef owner = jitscope_orc_create_context(&context);
    LLVMContextSetDiscardValueNames(context, true);

    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, context, &recompiler->options.log);
    uint64_t table = 0;
    result = compile(recompiler, order, context, owner, &table);
    /* The code generator says that it failed, as over bad inline assembly, only to the handler. */
    if (jitscope_llvm_diagnostics_end(&diagnostics) < 0)
        result = -EINVAL;
    LLVMOrcDisposeThreadSafeContext(owner);
    if (result == 0)
        *entries_out = (const uintptr_t *)table;
    return result;
}

void jitscope_recompiler_close(struct jitscope_recompiler *recompiler) {
    if (recompiler->jit)
        jitscope_llvm_check(&recompiler->options.log, LLVMOrcDisposeLLJIT(recompiler->jit),
                            "free recompiled code");
    jitscope_llvm_detach(recompiler->attachment);
    recompiler->jit = NULL;
    recompiler->attachment = NULL;
}
