#include "pgo/llvm/cxx/passes.h"

#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Transforms/IPO/SampleProfile.h>
#include <llvm/Transforms/Instrumentation/PGOInstrumentation.h>

using namespace llvm;

namespace {

struct Analyses {
    PassBuilder builder;
    LoopAnalysisManager loops;
    FunctionAnalysisManager functions;
    CGSCCAnalysisManager components;
    ModuleAnalysisManager modules;

    explicit Analyses(TargetMachine *machine) : builder(machine) {
        builder.registerLoopAnalyses(loops);
        builder.registerFunctionAnalyses(functions);
        builder.registerCGSCCAnalyses(components);
        builder.registerModuleAnalyses(modules);
        builder.crossRegisterProxies(loops, functions, components, modules);
    }

    // The caller changes the function between runs, so no result is kept.
    void run(FunctionPassManager &passes, LLVMValueRef function) {
        passes.run(*unwrap<Function>(function), functions);
        functions.clear();
    }
};

} // namespace

void jitscope_cxx_use_profile(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *path) {
    Analyses analyses(reinterpret_cast<TargetMachine *>(machine));
    ModulePassManager passes;
    passes.addPass(PGOInstrumentationUse(path));
    passes.run(*unwrap(module), analyses.modules);
}

void jitscope_cxx_use_samples(LLVMModuleRef module, LLVMTargetMachineRef machine, const char *path) {
    Analyses analyses(reinterpret_cast<TargetMachine *>(machine));
    ModulePassManager passes;
    passes.addPass(SampleProfileLoaderPass(path));
    passes.addPass(PGOIndirectCallPromotion(/*IsInLTO=*/true, /*SamplePGO=*/true));
    passes.run(*unwrap(module), analyses.modules);
}

struct jitscope_cxx_simplifier {
    Analyses analyses{nullptr};
    FunctionPassManager simplify, finish;
};

jitscope_cxx_simplifier *jitscope_cxx_simplifier_create() {
    auto *simplifier = new jitscope_cxx_simplifier;
    PassBuilder &builder = simplifier->analyses.builder;
    cantFail(builder.parsePassPipeline(simplifier->simplify, "lower-expect,sroa,early-cse,simplifycfg"));
    cantFail(builder.parsePassPipeline(simplifier->finish, "tailcallelim,break-crit-edges"));
    return simplifier;
}

void jitscope_cxx_simplifier_destroy(jitscope_cxx_simplifier *simplifier) {
    delete simplifier;
}

void jitscope_cxx_simplify(jitscope_cxx_simplifier *simplifier, LLVMValueRef function) {
    simplifier->analyses.run(simplifier->simplify, function);
}

void jitscope_cxx_finish(jitscope_cxx_simplifier *simplifier, LLVMValueRef function) {
    simplifier->analyses.run(simplifier->finish, function);
}
