#include "pgo/llvm/promote.h"

#include <errno.h>
#include <inttypes.h>

#include <jitscope/runtime.h>

#include "base/buffer.h"
#include "format/pgo/profrecord.h"
#include "pgo/llvm/ir.h"
#include "pgo/llvm/log.h"

enum {
    MOST_TARGETS = JITSCOPE_PROMOTE_MOST_TARGETS,
    /* LLVM promotes only a call that is as hot as the counters of the hottest code. In a profile of running
     * code, a loop's counter can be a few turns ahead of its call, so calls are raised by this fraction. */
    HEAD_START = 128,
};

/* The operands of !{"VP", kind, total, value, count, value, count...}. */
enum { VP_KIND = 1, VP_TOTAL, VP_VALUES, VP_MOST_OPERANDS = VP_VALUES + 2 * MOST_TARGETS };

struct site {
    LLVMValueRef call;
    LLVMValueRef old_guard; /* one that the program had before promotion */
    uint64_t total;
    uint64_t counts[MOST_TARGETS]; /* falling */
    uint64_t covered;              /* by those of them that have a name */
};

static LLVMValueRef strip_casts(LLVMValueRef value) {
    while (LLVMIsABitCastInst(value) ||
           (LLVMIsAConstantExpr(value) && LLVMGetConstOpcode(value) == LLVMBitCast))
        value = LLVMGetOperand(value, 0);
    return value;
}

/* Promotion leaves a call at the end of a chain of branches, each of which tests its pointer for one target.
 * Gives the one that leads to the block of `place`, or NULL. */
static LLVMValueRef find_guard(LLVMValueRef call, LLVMValueRef place) {
    LLVMUseRef edge = LLVMGetFirstUse(LLVMBasicBlockAsValue(LLVMGetInstructionParent(place)));
    LLVMValueRef branch = edge && !LLVMGetNextUse(edge) ? LLVMIsABranchInst(LLVMGetUser(edge)) : NULL;
    LLVMValueRef test =
        branch && LLVMIsConditional(branch) ? LLVMIsAICmpInst(LLVMGetCondition(branch)) : NULL;
    bool is_guard = test && strip_casts(LLVMGetOperand(test, 0)) == strip_casts(LLVMGetCalledValue(call)) &&
                    LLVMIsAGlobalValue(strip_casts(LLVMGetOperand(test, 1)));
    return is_guard ? branch : NULL;
}

static bool read_site(LLVMValueRef call, unsigned profile_kind, struct site *site_out) {
    LLVMValueRef node = jitscope_ir_is_call(call) ? LLVMGetMetadata(call, profile_kind) : NULL;
    unsigned count = node ? LLVMGetMDNodeNumOperands(node) : 0;
    if (count <= VP_VALUES || count > VP_MOST_OPERANDS || LLVMIsAConstant(LLVMGetCalledValue(call)))
        return false;
    LLVMValueRef operands[VP_MOST_OPERANDS];
    LLVMGetMDNodeOperands(node, operands);
    for (unsigned i = VP_KIND; i < count; i++)
        if (!operands[i] || !LLVMIsAConstantInt(operands[i]))
            return false;
    if (LLVMConstIntGetZExtValue(operands[VP_KIND]) != JITSCOPE_RT_CALL_TARGET)
        return false;

    *site_out =
        (struct site){call, find_guard(call, call), .total = LLVMConstIntGetZExtValue(operands[VP_TOTAL])};
    for (unsigned i = 0; VP_VALUES + 2 * i + 1 < count; i++) {
        site_out->counts[i] = LLVMConstIntGetZExtValue(operands[VP_VALUES + 2 * i + 1]);
        if (!LLVMIsNull(operands[VP_VALUES + 2 * i]))
            site_out->covered += site_out->counts[i];
    }
    return site_out->total > 0;
}

static void give_head_start(LLVMValueRef call, unsigned profile_kind) {
    LLVMValueRef node = LLVMGetMetadata(call, profile_kind), operands[VP_MOST_OPERANDS];
    unsigned operand_count = LLVMGetMDNodeNumOperands(node);
    LLVMGetMDNodeOperands(node, operands);
    for (unsigned i = VP_TOTAL; i < operand_count; i += 2) {
        uint64_t count = LLVMConstIntGetZExtValue(operands[i]);
        operands[i] =
            LLVMConstInt(LLVMTypeOf(operands[i]), jitscope_saturating_add(count, count / HEAD_START), false);
    }
    LLVMSetMetadata(call, profile_kind,
                    LLVMMDNodeInContext(jitscope_ir_context(call), operands, operand_count));
}

/* Gives the targets that a call was promoted to, the rarest first. */
static size_t find_promoted(const struct site *site, LLVMValueRef targets[MOST_TARGETS]) {
    size_t count = 0;
    LLVMValueRef guard = find_guard(site->call, site->call);
    for (; guard && guard != site->old_guard && count < MOST_TARGETS; guard = find_guard(site->call, guard))
        targets[count++] = strip_casts(LLVMGetOperand(LLVMGetCondition(guard), 1));
    return count;
}

static double percent(const struct jitscope_promotion *promotion, uint64_t count) {
    return 100.0 * (double)count / (double)promotion->total;
}

void jitscope_promotion_remark(const struct jitscope_promotion *promotion, LLVMValueRef call,
                               const struct jitscope_llvm_log *log) {
    struct jitscope_buffer text = {0};
    jitscope_buffer_printf(&text, "call in %s", promotion->caller);
    unsigned length, line = LLVMGetDebugLocLine(call);
    if (line) {
        const char *file = LLVMGetDebugLocFilename(call, &length);
        jitscope_buffer_printf(&text, " at %.*s:%u", (int)length, file, line);
    }
    jitscope_buffer_printf(&text, ", made %" PRIu64 " times: ", promotion->total);
    for (size_t i = 0; i < promotion->count; i++)
        jitscope_buffer_printf(&text, "%s %s (%.0f%%)", i ? "," : "promoted to", promotion->targets[i],
                               percent(promotion, promotion->counts[i]));
    if (promotion->count == 0)
        jitscope_buffer_printf(&text, "left alone; its commonest targets take %.0f%%%s",
                               percent(promotion, promotion->covered),
                               jitscope_promotion_pays(promotion->covered, promotion->total)
                                   ? ", but it is not hot enough or their code is not at hand"
                                   : "");
    if (!text.failed)
        jitscope_llvm_say(log, JITSCOPE_LLVM_REMARK, "%s", (const char *)text.data);
    jitscope_buffer_free(&text);
}

static void remark(const struct site *site, const struct jitscope_llvm_log *log) {
    LLVMValueRef targets[MOST_TARGETS];
    struct jitscope_promotion promotion = {jitscope_ir_name(jitscope_ir_function_of(site->call)), site->total,
                                           site->covered, .count = find_promoted(site, targets)};
    for (size_t i = 0; i < promotion.count; i++) {
        promotion.targets[i] = jitscope_ir_name(targets[promotion.count - 1 - i]);
        promotion.counts[i] = site->counts[i];
    }
    jitscope_promotion_remark(&promotion, site->call, log);
}

int jitscope_llvm_promote(LLVMModuleRef module, const struct jitscope_llvm_log *log) {
    unsigned profile_kind = jitscope_ir_metadata_kind(LLVMGetModuleContext(module), "prof");
    JITSCOPE_ARRAY(struct site) sites = {0};
    JITSCOPE_EACH_FUNCTION (function, module)
        JITSCOPE_EACH_INSTRUCTION (instruction, function) {
            struct site site;
            if (!read_site(instruction, profile_kind, &site))
                continue;
            if (jitscope_promotion_pays(site.covered, site.total))
                give_head_start(instruction, profile_kind);
            else
                LLVMSetMetadata(instruction, profile_kind, NULL);
            if (log && JITSCOPE_ARRAY_RESERVE(&sites, sites.count + 1) == 0)
                sites.items[sites.count++] = site;
        }

    int result = jitscope_llvm_optimize(module, "pgo-icall-prom", log);
    for (size_t i = 0; i < sites.count && result == 0; i++)
        remark(&sites.items[i], log);
    free(sites.items);
    return result < 0 ? result : jitscope_llvm_optimize(module, "function(pgo-memop-opt)", log);
}
