#include "pgo/llvm/tiers/calibration.h"

#include <errno.h>

#include "base/buffer.h"
#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tiers/rounding.h"

/* Open targets. They are kept as text, since each tier has a context of its own. */

enum { NAMES_NEITHER = '-', NAMES_CPU = 'c', NAMES_FEATURES = 'f' }; /* the first byte; the name follows */

static void append_value(struct jitscope_buffer *text, const char *separator, LLVMAttributeRef attribute) {
    unsigned length = 0;
    const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &length) : NULL;
    if (length)
        jitscope_buffer_printf(text, "%s%.*s", separator, (int)length, value);
}

static bool has_open_target(LLVMValueRef function) {
    return !LLVMIsDeclaration(function) && jitscope_target_is_open(jitscope_target_of(function));
}

static struct jitscope_buffer spell_target(LLVMValueRef function) {
    struct jitscope_target target = jitscope_target_of(function);
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, "%c",
                           target.cpu        ? NAMES_CPU
                           : target.features ? NAMES_FEATURES
                                             : NAMES_NEITHER);
    append_value(&text, "", target.cpu ? target.cpu : target.features);
    return text;
}

static int note_target(LLVMValueRef function, struct jitscope_llvm_tiers *tiers) {
    struct jitscope_buffer text = spell_target(function);
    uint32_t number = text.failed ? 0 : jitscope_strings_add(&tiers->open_targets, text.data, text.size);
    jitscope_buffer_free(&text);
    return number ? 0 : -ENOMEM;
}

/* Gives a target's number, or 0 when memory runs out. */
static uint32_t find_target(LLVMValueRef function, const struct jitscope_llvm_tiers *tiers) {
    struct jitscope_buffer text = spell_target(function);
    uint32_t number = text.failed ? 0 : jitscope_strings_find(&tiers->open_targets, text.data, text.size);
    jitscope_buffer_free(&text);
    return number;
}

int jitscope_calibration_prepare(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers) {
    LLVMAttributeRef no_inline =
        LLVMCreateEnumAttribute(LLVMGetModuleContext(module), jitscope_ir_attribute_kind("noinline"), 0);
    JITSCOPE_EACH_FUNCTION (function, module) {
        if (has_open_target(function) && note_target(function, tiers) < 0)
            return -ENOMEM;
        JITSCOPE_EACH_INSTRUCTION (call, function)
            if (jitscope_target_changes_at(call))
                LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, no_inline);
    }
    return 0;
}

/* What the first tier is asked. Each function takes this array. */

enum { FLOATS_REGISTERS, MASK_REGISTERS, HALF_REGISTERS, MULTIPLY_ADD, READINGS };
enum { FLOATS = 16, MASK_BITS = 64 };
typedef void calibration_function(double readings[READINGS]);

#define MARKER 1.0
/* The square of this rounds off its last term, which only a fused multiply-add then gives back. */
#define INEXACT_ROOT (1 + 0x1p-30)
#define ROUNDED_SQUARE (1 + 0x1p-29)

/* The first tier calls this with zeros of some type and then the marker, which lands in the first vector
 * register that they left. */
static double count_registers(double first, double second, double third, double fourth) {
    return first == MARKER ? 0 : second == MARKER ? 1 : third == MARKER ? 2 : fourth == MARKER ? 3 : 4;
}

static LLVMValueRef build_register_count(LLVMBuilderRef builder, LLVMTypeRef passed) {
    LLVMTypeRef real = LLVMDoubleTypeInContext(LLVMGetTypeContext(passed)), parameters[] = {passed, real};
    LLVMTypeRef type = LLVMFunctionType(real, parameters, JITSCOPE_COUNT_OF(parameters), false);
    LLVMValueRef arguments[] = {LLVMConstNull(passed), LLVMConstReal(real, MARKER)};
    return LLVMBuildCall2(builder, type, jitscope_ir_pointer(type, (uintptr_t)count_registers), arguments,
                          JITSCOPE_COUNT_OF(arguments), "");
}

static LLVMValueRef add_calibration(LLVMModuleRef module, LLVMBuilderRef builder, const char *target) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef real = LLVMDoubleTypeInContext(context), array = LLVMPointerType(real, 0);
    LLVMValueRef function = LLVMAddFunction(
        module, "jitscope.calibration", LLVMFunctionType(LLVMVoidTypeInContext(context), &array, 1, false));
    if (*target != NAMES_NEITHER)
        LLVMAddTargetDependentFunctionAttr(
            function, *target == NAMES_CPU ? JITSCOPE_TARGET_CPU : JITSCOPE_TARGET_FEATURES, target + 1);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));

    LLVMValueRef places[READINGS], readings[READINGS];
    for (unsigned i = 0; i < READINGS; i++) {
        LLVMValueRef index = jitscope_ir_word(context, i);
        places[i] = LLVMBuildGEP2(builder, real, LLVMGetParam(function, 0), &index, 1, "");
    }
    readings[FLOATS_REGISTERS] =
        build_register_count(builder, LLVMVectorType(LLVMFloatTypeInContext(context), FLOATS));
    readings[MASK_REGISTERS] =
        build_register_count(builder, LLVMVectorType(LLVMInt1TypeInContext(context), MASK_BITS));
    readings[HALF_REGISTERS] = build_register_count(builder, LLVMHalfTypeInContext(context));
    LLVMValueRef root = LLVMBuildLoad2(builder, real, places[MULTIPLY_ADD], "");
    LLVMValueRef operands[] = {root, root, LLVMConstReal(real, -ROUNDED_SQUARE)};
    readings[MULTIPLY_ADD] =
        jitscope_ir_build_intrinsic(builder, "llvm.fmuladd", operands, JITSCOPE_COUNT_OF(operands));
    for (unsigned i = 0; i < READINGS; i++)
        LLVMBuildStore(builder, readings[i], places[i]);
    LLVMBuildRetVoid(builder);
    return function;
}

/* This one is read, not run. Its code is a return, perhaps after making a frame. */
static LLVMValueRef add_fast_return(LLVMModuleRef module, LLVMBuilderRef builder) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMValueRef function = LLVMAddFunction(module, "jitscope.fast_return",
                                            LLVMFunctionType(LLVMVoidTypeInContext(context), NULL, 0, false));
    LLVMSetFunctionCallConv(function, LLVMFastCallConv);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, function, ""));
    LLVMBuildRetVoid(builder);
    return function;
}

int jitscope_calibration_add(LLVMModuleRef module, struct jitscope_llvm_tiers *tiers) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    tiers->calibration_symbol = tiers->symbols.count;
    int result = 0;
    for (uint32_t number = 0; number <= tiers->open_targets.list.count && result == 0; number++) {
        LLVMValueRef function =
            number ? add_calibration(module, builder, jitscope_strings_text(&tiers->open_targets, number))
                   : add_fast_return(module, builder);
        LLVMSetLinkage(function, LLVMInternalLinkage);
        result = jitscope_tiers_add_symbol(tiers, function) ? 0 : -ENOMEM;
    }
    LLVMDisposeBuilder(builder);
    return result;
}

/* What the answers mean on x86-64. Elsewhere, the CPU has no say in how values are passed. */

static void append_absent_features(struct jitscope_buffer *features, const double readings[READINGS]) {
#ifdef __x86_64__
    enum { AVX512_REGISTERS = 1, AVX_REGISTERS = 2 };
    if (readings[FLOATS_REGISTERS] > AVX_REGISTERS)
        jitscope_buffer_printf(features, ",-avx");
    if (readings[FLOATS_REGISTERS] > AVX512_REGISTERS)
        jitscope_buffer_printf(features, ",-avx512f%s", readings[MULTIPLY_ADD] ? "" : ",-fma,-fma4");
    if (readings[MASK_REGISTERS] != AVX512_REGISTERS)
        jitscope_buffer_printf(features, ",-avx512bw");
    if (readings[HALF_REGISTERS] == 0)
        jitscope_buffer_printf(features, ",-avx512fp16");
#else
    (void)features, (void)readings;
#endif
}

/* An engine that guarantees tail calls makes a `fastcc` function pop its arguments. */
static bool guarantees_tail_calls(const struct jitscope_llvm_tiers *tiers) {
#ifdef __x86_64__
    enum { RETURN_AND_POP = 0xc2, RETURN = 0xc3 };
    const uint8_t *code = (const uint8_t *)tiers->symbols.items[tiers->calibration_symbol].address;
    while (*code != RETURN && *code != RETURN_AND_POP)
        code++;
    return *code == RETURN_AND_POP;
#else
    (void)tiers;
    return false;
#endif
}

/* Agreeing */

/* `tailcc` is what such an engine makes of `fastcc`. Its other conventions have no counterpart. */
static bool follow_tail_convention(LLVMValueRef value) {
    enum { GHC = 10, TAIL = 18 }; /* not in every release of LLVM-C */
    unsigned convention =
        LLVMIsAFunction(value) ? LLVMGetFunctionCallConv(value) : LLVMGetInstructionCallConv(value);
    if (convention == LLVMFastCallConv)
        (LLVMIsAFunction(value) ? LLVMSetFunctionCallConv : LLVMSetInstructionCallConv)(value, TAIL);
    return convention != GHC && convention != LLVMHiPECallConv && convention != LLVMX86RegCallCallConv;
}

static int follow_tail_conventions(LLVMModuleRef module, const struct jitscope_llvm_log *log) {
    JITSCOPE_EACH_FUNCTION (function, module) {
        bool is_followed = follow_tail_convention(function);
        JITSCOPE_EACH_INSTRUCTION (call, function)
            is_followed &= !jitscope_ir_is_call(call) || follow_tail_convention(call);
        if (!is_followed)
            return JITSCOPE_LLVM_FAIL(
                log, -EINVAL, "%s uses a calling convention that the engine changes to guarantee tail calls",
                jitscope_ir_name(function));
    }
    return 0;
}

static int follow_features(LLVMValueRef function, const double readings[READINGS]) {
    struct jitscope_buffer features = {0};
    char *host_features = LLVMGetHostCPUFeatures();
    jitscope_buffer_printf(&features, "%s", host_features);
    LLVMDisposeMessage(host_features);
    append_value(&features, ",", jitscope_target_of(function).features);
    append_absent_features(&features, readings);
    bool failed = features.failed;
    if (!failed)
        LLVMAddTargetDependentFunctionAttr(function, JITSCOPE_TARGET_FEATURES, (const char *)features.data);
    jitscope_buffer_free(&features);
    return failed ? -ENOMEM : 0;
}

/* A function may name a CPU that this machine is not, as long as it is never called. A piece has none such.
 */
static int follow_target(LLVMValueRef function, const struct jitscope_llvm_tiers *tiers, bool is_for_host) {
    uint32_t number = find_target(function, tiers);
    if (!number)
        return -ENOMEM;
    double readings[READINGS] = {[MULTIPLY_ADD] = INEXACT_ROOT};
    ((calibration_function *)tiers->symbols.items[tiers->calibration_symbol + number].address)(readings);
    jitscope_rounding_choose(function, readings[MULTIPLY_ADD] != 0);
    return is_for_host ? 0 : follow_features(function, readings);
}

int jitscope_calibration_apply(LLVMModuleRef module, const struct jitscope_llvm_tiers *tiers,
                               bool is_for_host) {
    int result = 0;
    JITSCOPE_EACH_FUNCTION (function, module)
        if (result == 0 && has_open_target(function))
            result = follow_target(function, tiers, is_for_host);
    return result == 0 && !is_for_host && guarantees_tail_calls(tiers)
               ? follow_tail_conventions(module, &tiers->log)
               : result;
}
