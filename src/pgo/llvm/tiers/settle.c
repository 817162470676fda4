#include "pgo/llvm/tiers/settle.h"

#include <errno.h>

#include <llvm-c/DebugInfo.h>

#include "pgo/llvm/cxx/passes.h"
#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tiers/loops.h"

enum {
    /* C++ is made of functions this small. Inlining them first saves compiling each, and gives each use of
     * one counts of its own. */
    TINY = 24,
    TINY_IF_RAW = 5 * TINY,
    MOST_DEPTH = 32,
};

static int settle(LLVMValueRef body, struct jitscope_tier_function *function, unsigned depth);

/* Inlining */

static bool may_be_tiny(const struct jitscope_tier_function *function) {
    return function->is_inlinable && function->form != JITSCOPE_SETTLING &&
           function->size <= (function->form == JITSCOPE_RAW ? TINY_IF_RAW : TINY);
}

/* Returns how many calls were inlined, or a failure. */
static int inline_tiny_callees(LLVMValueRef body, const struct jitscope_llvm_tiers *tiers, unsigned depth) {
    jitscope_ir_values calls = {0};
    int result = 0;
    JITSCOPE_EACH_INSTRUCTION (call, body) {
        LLVMValueRef callee = result == 0 && jitscope_ir_is_call(call) ? LLVMGetCalledValue(call) : NULL;
        struct jitscope_tier_function *function = callee ? jitscope_tiers_find_function(tiers, callee) : NULL;
        if (!function || !may_be_tiny(function) ||
            !jitscope_target_equals(jitscope_target_of(body), jitscope_target_of(callee)))
            continue;
        result = settle(callee, function, depth + 1);
        if (result == 0 && may_be_tiny(function) && function->loop_count == 0)
            result = jitscope_ir_values_add(&calls, call);
    }
    for (size_t i = 0; i < calls.count && result >= 0; i++)
        result += jitscope_cxx_inline(calls.items[i]);
    free(calls.items);
    return result;
}

/* Variadic functions. Only the frame that a call began in can start on the arguments, so that is done once,
 * at the entry, and each va_start becomes a va_copy. */

static void build_list_call(LLVMBuilderRef builder, const char *name, LLVMValueRef *lists, unsigned count) {
    LLVMModuleRef module = LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    unsigned id = LLVMLookupIntrinsicID(name, strlen(name));
    LLVMTypeRef type = LLVMTypeOf(lists[0]);
    LLVMValueRef callee =
        LLVMGetIntrinsicDeclaration(module, id, &type, LLVMIntrinsicIsOverloaded(id) ? 1 : 0);
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(callee), callee, lists, count, "");
}

static void start_arguments_once(LLVMValueRef body) {
    enum { LIST_WORDS = 4 }; /* AArch64's, which is the largest */
    LLVMContextRef context = jitscope_ir_context(body);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMValueRef first = NULL;
    JITSCOPE_EACH_INSTRUCTION (start, body) {
        if (!jitscope_ir_calls(start, "llvm.va_start"))
            continue;
        if (!first) {
            LLVMPositionBuilderBefore(builder, jitscope_ir_first_instruction(body));
            first = LLVMBuildAlloca(builder, LLVMArrayType(LLVMInt64TypeInContext(context), LIST_WORDS), "");
            first = LLVMBuildPointerCast(builder, first, LLVMTypeOf(LLVMGetOperand(start, 0)), "");
            build_list_call(builder, "llvm.va_start", &first, 1);
        }
        LLVMValueRef lists[] = {LLVMGetOperand(start, 0), first};
        LLVMPositionBuilderBefore(builder, start);
        build_list_call(builder, "llvm.va_copy", lists, JITSCOPE_COUNT_OF(lists));
        LLVMInstructionEraseFromParent(start);
    }
    LLVMDisposeBuilder(builder);
}

static int settle(LLVMValueRef body, struct jitscope_tier_function *function, unsigned depth) {
    struct jitscope_llvm_tiers *tiers = function->tiers;
    int result = jitscope_llvm_check(&tiers->log, jitscope_cxx_read_body(body), "read a function");
    if (result < 0 || function->form != JITSCOPE_RAW)
        return result;
    if (!tiers->session->simplifier)
        tiers->session->simplifier = jitscope_cxx_simplifier_create();
    function->form = JITSCOPE_SETTLING;
    tiers->source_has_changed = true;
    jitscope_cxx_simplify(tiers->session->simplifier, body);
    result = depth < MOST_DEPTH ? inline_tiny_callees(body, tiers, depth) : 0;
    if (result > 0)
        jitscope_cxx_simplify(tiers->session->simplifier, body);
    if (LLVMIsFunctionVarArg(LLVMGlobalGetValueType(body)))
        start_arguments_once(body);
    jitscope_cxx_finish(tiers->session->simplifier, body);
    function->size = jitscope_ir_count_instructions(body);
    if (result >= 0)
        result = jitscope_loops_mark(body, function);
    function->form = result < 0 ? JITSCOPE_RAW : JITSCOPE_SETTLED;
    return result;
}

int jitscope_settle(LLVMValueRef body, struct jitscope_tier_function *function) {
    return settle(body, function, 0);
}
