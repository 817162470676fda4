#include "pgo/llvm/tiers/source.h"

#include <errno.h>

#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>

#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/tiers/settle.h"

enum { LARGEST_TO_REOPEN = 64 * 1024 }; /* bytes of bitcode */

int jitscope_source_keep(struct jitscope_llvm_tiers *tiers, LLVMModuleRef module) {
    /* Every piece of code would otherwise describe all the types that it touches. */
    bool has_debug_data = LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu") > 0;
    LLVMModuleRef copy =
        has_debug_data && !(tiers->flags & JITSCOPE_LLVM_LAZY) ? LLVMCloneModule(module) : NULL;
    if (copy)
        jitscope_cxx_keep_lines_only(copy);
    tiers->bitcode = LLVMWriteBitcodeToMemoryBuffer(copy ? copy : module);
    if (copy)
        LLVMDisposeModule(copy);
    tiers->source_has_changed = false;
    tiers->data_layout = strdup(LLVMGetDataLayoutStr(module));
    return tiers->data_layout ? 0 : -ENOMEM;
}

static int open_source(struct jitscope_llvm_tiers *tiers) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMContextSetDiscardValueNames(context, true);
    LLVMMemoryBufferRef view = LLVMCreateMemoryBufferWithMemoryRange(
        LLVMGetBufferStart(tiers->bitcode), LLVMGetBufferSize(tiers->bitcode), "", false);
    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, context, &tiers->log);
    bool failed = LLVMGetBitcodeModuleInContext2(context, view, &tiers->source);
    jitscope_llvm_diagnostics_end(&diagnostics);
    if (failed) {
        LLVMContextDispose(context);
        return -EINVAL;
    }
    /* The reader brings an old layout up to date, which moves fields. */
    LLVMSetDataLayout(tiers->source, tiers->data_layout);
    return 0;
}

static void close_source(struct jitscope_llvm_tiers *tiers) {
    if (tiers->source)
        LLVMContextDispose(LLVMGetModuleContext(tiers->source));
    tiers->source = NULL;
}

int jitscope_source_body(struct jitscope_tier_function *function, LLVMValueRef *body_out) {
    int result = function->tiers->source ? 0 : open_source(function->tiers);
    if (result < 0)
        return result;
    *body_out = LLVMGetNamedFunction(function->tiers->source, jitscope_tier_function_name(function));
    return jitscope_settle(*body_out, function);
}

void jitscope_source_rest(struct jitscope_llvm_tiers *tiers) {
    if (!tiers->source || LLVMGetBufferSize(tiers->bitcode) > LARGEST_TO_REOPEN)
        return;
    if (!tiers->source_has_changed) {
        close_source(tiers);
        return;
    }
    if (jitscope_llvm_check(&tiers->log, jitscope_cxx_read_bodies(tiers->source), "read the module") < 0)
        return;
    LLVMMemoryBufferRef settled = LLVMWriteBitcodeToMemoryBuffer(tiers->source);
    jitscope_source_free(tiers);
    tiers->bitcode = settled;
    tiers->source_has_changed = false;
}

void jitscope_source_free(struct jitscope_llvm_tiers *tiers) {
    close_source(tiers);
    if (tiers->bitcode)
        LLVMDisposeMemoryBuffer(tiers->bitcode);
    tiers->bitcode = NULL;
}
