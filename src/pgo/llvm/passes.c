/* Running LLVM's passes, tuned for this machine. */
#include "pgo/llvm/passes.h"

#include <errno.h>

#include <llvm-c/Transforms/PassBuilder.h>

#include "pgo/llvm/log.h"
#include "pgo/llvm/target.h"

#if LLVM_VERSION_MAJOR < 15
#define DEAD_ARGUMENTS "deadargelim,"
#else
#define DEAD_ARGUMENTS ""
#endif
#if LLVM_VERSION_MAJOR < 18
#define INSTCOMBINE "instcombine"
#else
#define INSTCOMBINE "instcombine<no-verify-fixpoint>"
#endif

/* What `clang -O2 -fprofile-generate -mllvm -disable-preinline` does to the shape of a function before it
 * counts its edges. Its pre-inliner is left out: only process-wide options could set the thresholds. */
static const char before_probes[] =
    "inferattrs,function(lower-expect,simplifycfg,sroa,early-cse),ipsccp,called-value-propagation,globalopt,"
    "function(mem2reg)," DEAD_ARGUMENTS "function(" INSTCOMBINE ",simplifycfg<switch-range-to-icmp>)";

unsigned jitscope_llvm_release(void) {
    return LLVM_VERSION_MAJOR;
}

void jitscope_passes_describe_machine(LLVMModuleRef module, LLVMTargetMachineRef machine) {
    if (!*LLVMGetTarget(module))
        LLVMSetTarget(module, LLVM_HOST_TRIPLE);
    if (!*LLVMGetDataLayoutStr(module)) {
        LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
        LLVMSetModuleDataLayout(module, layout);
        LLVMDisposeTargetData(layout);
    }
}

int jitscope_passes_run(LLVMModuleRef module, const char *passes, LLVMTargetMachineRef machine,
                        const struct jitscope_llvm_log *log) {
    jitscope_passes_describe_machine(module, machine);

    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMPassBuilderOptionsSetSLPVectorization(options, true); /* as in clang */
    /* The section that this makes has a kind of relocation that JITLink refuses. */
    LLVMPassBuilderOptionsSetCallGraphProfile(options, false);

    struct jitscope_llvm_diagnostics diagnostics;
    jitscope_llvm_diagnostics_begin(&diagnostics, LLVMGetModuleContext(module), log);
    LLVMErrorRef error = LLVMRunPasses(module, passes ? passes : "default<O2>", machine, options);
    int result = jitscope_llvm_diagnostics_end(&diagnostics);
    LLVMDisposePassBuilderOptions(options);
    return error ? jitscope_llvm_check(log, error, "run the passes") : result;
}

int jitscope_llvm_optimize(LLVMModuleRef module, const char *passes, const struct jitscope_llvm_log *log) {
    LLVMTargetMachineRef machine = jitscope_target_create_host_machine(LLVMCodeGenLevelDefault, log);
    if (!machine)
        return -EINVAL;
    int result = jitscope_passes_run(module, passes, machine, log);
    LLVMDisposeTargetMachine(machine);
    return result;
}

int jitscope_llvm_prepare(LLVMModuleRef module, const struct jitscope_llvm_log *log) {
    return jitscope_llvm_optimize(module, before_probes, log);
}
