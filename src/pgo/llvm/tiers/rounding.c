#include "pgo/llvm/tiers/rounding.h"

#include <errno.h>

#include "pgo/llvm/cxx_abi.h"
#include "pgo/llvm/ir_build.h"
#include "pgo/llvm/target.h"

enum { FACTOR, OTHER_FACTOR, ADDEND, OPERANDS }; /* of a multiply-add */

/* The code generator takes these for fast-math flags on every instruction. */
static void remove_fast_math_attributes(LLVMValueRef function) {
    static const char *const names[] = {"unsafe-fp-math",  "approx-func-fp-math", "no-signed-zeros-fp-math",
                                        "no-infs-fp-math", "no-nans-fp-math",     "less-precise-fpmad"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(names); i++)
        LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, names[i], strlen(names[i]));
}

/* Multiply-adds */

static bool is_multiply_add(LLVMValueRef instruction) {
    return jitscope_ir_calls(instruction, "llvm.fmuladd.");
}

static bool is_product(LLVMValueRef value) {
    return LLVMIsAInstruction(value) && LLVMGetInstructionOpcode(value) == LLVMFMul;
}

/* Whether it is a float or a double, or a vector of them. Other types are never fused. */
static bool has_fusable_type(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (kind == LLVMVectorTypeKind)
        kind = LLVMGetTypeKind(LLVMGetElementType(type));
    return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static void replace(LLVMValueRef instruction, LLVMValueRef value) {
    LLVMReplaceAllUsesWith(instruction, value);
    LLVMInstructionEraseFromParent(instruction);
}

static bool is_contractible_product(LLVMValueRef value) {
    return is_product(value) && jitscope_cxx_allows_contraction(value) &&
           !LLVMGetNextUse(LLVMGetFirstUse(value));
}

/* Turns a sum into `llvm.fmuladd` where the code generator would have fused it. */
static void contract(LLVMBuilderRef builder, LLVMValueRef sum) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(sum);
    if ((opcode != LLVMFAdd && opcode != LLVMFSub) || !jitscope_cxx_allows_contraction(sum))
        return;
    bool product_is_first = is_contractible_product(LLVMGetOperand(sum, 0));
    LLVMValueRef product = LLVMGetOperand(sum, !product_is_first);
    if (!is_contractible_product(product))
        return;
    LLVMValueRef operands[OPERANDS] = {LLVMGetOperand(product, 0), LLVMGetOperand(product, 1),
                                       LLVMGetOperand(sum, product_is_first)};
    LLVMPositionBuilderBefore(builder, sum);
    if (opcode == LLVMFSub) {
        LLVMValueRef *subtracted = &operands[product_is_first ? ADDEND : FACTOR];
        *subtracted = LLVMBuildFNeg(builder, *subtracted, "");
    }
    replace(sum, jitscope_ir_build_intrinsic(builder, "llvm.fmuladd", operands, OPERANDS));
}

static void spell_out(LLVMBuilderRef builder, LLVMValueRef call, bool fuses) {
    LLVMValueRef operands[OPERANDS];
    for (unsigned i = 0; i < OPERANDS; i++)
        operands[i] = LLVMGetOperand(call, i);
    LLVMPositionBuilderBefore(builder, call);
    if (fuses) {
        replace(call, jitscope_ir_build_intrinsic(builder, "llvm.fma", operands, OPERANDS));
        return;
    }
    LLVMValueRef product = LLVMBuildFMul(builder, operands[FACTOR], operands[OTHER_FACTOR], "");
    replace(call, LLVMBuildFAdd(builder, product, operands[ADDEND], ""));
}

void jitscope_rounding_choose(LLVMValueRef function, bool fuses) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(function));
    JITSCOPE_EACH_INSTRUCTION (instruction, function)
        if (is_multiply_add(instruction))
            spell_out(builder, instruction, fuses);
    LLVMDisposeBuilder(builder);
}

/* Returns whether a multiply-add is left. */
static bool remove_other_choices(LLVMValueRef function) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(jitscope_ir_context(function));
    remove_fast_math_attributes(function);
    JITSCOPE_EACH_INSTRUCTION (instruction, function)
        contract(builder, instruction);
    bool has_choice = false;
    JITSCOPE_EACH_INSTRUCTION (instruction, function) {
        jitscope_cxx_clear_fast_math(instruction);
        if (is_multiply_add(instruction) && !has_fusable_type(instruction))
            spell_out(builder, instruction, false);
        else
            has_choice |= is_multiply_add(instruction);
    }
    LLVMDisposeBuilder(builder);
    return has_choice;
}

/* Asking takes milliseconds, and a module has few targets. */
struct answer {
    struct jitscope_target target;
    bool fuses;
};
typedef JITSCOPE_ARRAY(struct answer) answer_list;

static int choose_by_target(LLVMValueRef function, answer_list *answers,
                            const struct jitscope_llvm_log *log) {
    struct jitscope_target target = jitscope_target_of(function);
    size_t i = 0;
    while (i < answers->count && !jitscope_target_equals(answers->items[i].target, target))
        i++;
    if (i == answers->count) {
        struct answer *answer = JITSCOPE_ARRAY_PUSH(answers);
        if (!answer)
            return -ENOMEM;
        answer->target = target;
        if (jitscope_target_fuses(target, jitscope_ir_context(function), log, &answer->fuses) < 0)
            return -EINVAL;
    }
    jitscope_rounding_choose(function, answers->items[i].fuses);
    return 0;
}

int jitscope_rounding_settle(LLVMModuleRef module, const struct jitscope_llvm_log *log) {
    answer_list answers = {0};
    int result = 0;
    JITSCOPE_EACH_FUNCTION (function, module)
        if (result == 0 && remove_other_choices(function) &&
            !jitscope_target_is_open(jitscope_target_of(function)))
            result = choose_by_target(function, &answers, log);
    free(answers.items);
    return result;
}

/* Fences, through which neither the optimiser nor the code generator sees */

static LLVMValueRef build_fence(LLVMBuilderRef builder, LLVMValueRef value, LLVMValueRef before) {
    LLVMPositionBuilderBefore(builder, before);
    return jitscope_ir_build_intrinsic(builder, "llvm.arithmetic.fence", &value, 1);
}

/* Given constants, the optimiser fuses or not as it pleases. */
void jitscope_rounding_leave_to_engine(LLVMModuleRef module) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    JITSCOPE_EACH_FUNCTION (function, module)
        JITSCOPE_EACH_INSTRUCTION (call, function)
            if (is_multiply_add(call))
                LLVMSetOperand(call, FACTOR, build_fence(builder, LLVMGetOperand(call, FACTOR), call));
    LLVMDisposeBuilder(builder);
}

void jitscope_rounding_fence_products(LLVMModuleRef module) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    JITSCOPE_EACH_FUNCTION (function, module)
        JITSCOPE_EACH_INSTRUCTION (product, function) {
            if (!is_product(product) || !has_fusable_type(product))
                continue;
            LLVMValueRef fence = build_fence(builder, product, LLVMGetNextInstruction(product));
            LLVMReplaceAllUsesWith(product, fence);
            LLVMSetOperand(fence, 0, product);
        }
    LLVMDisposeBuilder(builder);
}
