/* Putting probes in, and taking them out. */
#include "pgo/llvm/probes.h"

#include <errno.h>

#include "base/text.h"
#include "format/pgo/profraw_layout.h"
#include "pgo/llvm/log.h"

/* pgo-instr-gen says how it placed the counters in the high bits of this variable. */
#define VERSION_VARIABLE "__llvm_profile_raw_version"
#define COVER JITSCOPE_PROBE_PREFIX "cover"

static const struct {
    uint64_t variant;
    uint64_t flag;
} variants[] = {
    {JITSCOPE_PROFRAW_LOOP_ENTRIES, JITSCOPE_RT_LOOP_ENTRIES},
    {JITSCOPE_PROFRAW_IR, JITSCOPE_RT_IR},
    {JITSCOPE_PROFRAW_ENTRY_FIRST, JITSCOPE_RT_ENTRY_FIRST},
    {JITSCOPE_PROFRAW_ENTRY_ONLY, JITSCOPE_RT_ENTRY_ONLY},
};

static bool is_used(LLVMValueRef function) {
    return function && LLVMGetFirstUse(function);
}

static bool is_probe(LLVMValueRef function) {
    return jitscope_text_starts_with(jitscope_ir_name(function), JITSCOPE_PROBE_PREFIX);
}

bool jitscope_llvm_has_probes(LLVMModuleRef module) {
    JITSCOPE_EACH_FUNCTION (function, module)
        if (is_probe(function) && is_used(function))
            return true;
    return false;
}

static uint64_t read_version(LLVMModuleRef module) {
    LLVMValueRef variable = LLVMGetNamedGlobal(module, VERSION_VARIABLE);
    LLVMValueRef version = variable ? LLVMGetInitializer(variable) : NULL;
    return version && LLVMIsAConstantInt(version) ? LLVMConstIntGetZExtValue(version) : 0;
}

uint64_t jitscope_llvm_runtime_flags(LLVMModuleRef module) {
    uint64_t version = read_version(module), flags = 0;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(variants); i++)
        if (version & variants[i].variant)
            flags |= variants[i].flag;
    if (is_used(LLVMGetNamedFunction(module, COVER)))
        flags |= JITSCOPE_RT_BYTE_COUNTERS;
    if (is_used(LLVMGetNamedFunction(module, JITSCOPE_PROBE_PREFIX "timestamp")))
        flags |= JITSCOPE_RT_TIMESTAMPS;
    return flags;
}

/* Names, coverage maps and settings that come with probes, and that only a linked profile runtime reads. */
static bool serves_probes(LLVMValueRef variable) {
    static const char *const prefixes[] = {"__profn_", "__covrec_", "__llvm_coverage_", VERSION_VARIABLE,
                                           "__llvm_profile_filename"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(prefixes); i++)
        if (jitscope_text_starts_with(jitscope_ir_name(variable), prefixes[i]))
            return !LLVMIsDeclaration(variable);
    return false;
}

void jitscope_llvm_remove_probes(LLVMModuleRef module) {
    JITSCOPE_EACH_FUNCTION (function, module)
        if (is_probe(function))
            JITSCOPE_EACH_USE (use, function)
                LLVMInstructionEraseFromParent(LLVMGetUser(use));

    /* Some are listed in llvm.used and cannot simply be deleted. Nameless, they clash with no other module's.
     */
    JITSCOPE_EACH_VARIABLE (variable, module) {
        if (!serves_probes(variable))
            continue;
        jitscope_ir_set_linkage(variable, LLVMPrivateLinkage);
        LLVMSetSection(variable, "");
        jitscope_ir_rename(variable, "");
    }
}

/* Turns a function's probes into one at its entry, under the same name and hash. */
static void keep_entry_only(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef cover) {
    LLVMTypeRef number = LLVMInt32TypeInContext(jitscope_ir_context(function));
    LLVMValueRef operands[] = {NULL, NULL, LLVMConstInt(number, 1, false), LLVMConstInt(number, 0, false)};
    JITSCOPE_EACH_INSTRUCTION (instruction, function) {
        if (!jitscope_ir_calls(instruction, JITSCOPE_PROBE_PREFIX))
            continue;
        operands[JITSCOPE_PROBE_NAME] = LLVMGetOperand(instruction, JITSCOPE_PROBE_NAME);
        operands[JITSCOPE_PROBE_HASH] = LLVMGetOperand(instruction, JITSCOPE_PROBE_HASH);
        LLVMInstructionEraseFromParent(instruction);
    }
    if (!operands[JITSCOPE_PROBE_NAME])
        return;
    LLVMPositionBuilderBefore(builder, jitscope_ir_first_instruction(function));
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(cover), cover, operands, JITSCOPE_COUNT_OF(operands), "");
}

/* LLVM has this mode too, but only behind a process-wide option. */
static void make_entry_only(LLVMModuleRef module) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef cover =
        LLVMGetIntrinsicDeclaration(module, LLVMLookupIntrinsicID(COVER, strlen(COVER)), NULL, 0);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    JITSCOPE_EACH_FUNCTION (function, module)
        keep_entry_only(builder, function, cover);
    LLVMDisposeBuilder(builder);
    LLVMSetInitializer(LLVMGetNamedGlobal(module, VERSION_VARIABLE),
                       jitscope_ir_word(context, read_version(module) | JITSCOPE_PROFRAW_ENTRY_ONLY));
}

int jitscope_llvm_add_probes(LLVMModuleRef module, uint64_t flags, const struct jitscope_llvm_log *log) {
    if (flags & ~(uint64_t)JITSCOPE_LLVM_ENTRY_ONLY)
        return JITSCOPE_LLVM_FAIL(log, -EINVAL,
                                  "the flags for adding probes hold one that this release lacks");
    jitscope_llvm_remove_probes(module);
    int result = jitscope_llvm_optimize(module, "pgo-instr-gen", log);
    if (result == 0 && (flags & JITSCOPE_LLVM_ENTRY_ONLY))
        make_entry_only(module);
    return result;
}
