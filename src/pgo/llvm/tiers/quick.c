#include "pgo/llvm/tiers/quick.h"

#include <errno.h>

#include <llvm-c/BitWriter.h>

#include "pgo/llvm/tiers/counting.h"
#include "pgo/llvm/tiers/piece.h"

/* Even calls within the piece go through the gates, or they would never reach a later tier. */
static int set_apart(LLVMValueRef copy, const struct jitscope_tier_function *function) {
    LLVMValueRef gate = jitscope_ir_declare_like(copy);
    if (!gate)
        return -ENOMEM;
    LLVMReplaceAllUsesWith(copy, gate);
    jitscope_piece_give_name(copy, function);
    jitscope_ir_rename(gate, jitscope_piece_name(function->identity).text);
    return 0;
}

/* LLVM's instruction selector for -O0 looks through every bitcast for an address, and then takes a vector
 * register for the base. Its usual input, from a frontend, has no such thing. */
static void hide_bitcasts(LLVMValueRef copy) {
    LLVMContextRef context = jitscope_ir_context(copy);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    JITSCOPE_EACH_INSTRUCTION (cast, copy) {
        if (!LLVMIsABitCastInst(cast) || LLVMTypeOf(cast) != LLVMInt64TypeInContext(context))
            continue;
        LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(cast));
        LLVMValueRef hidden = LLVMBuildFreeze(builder, cast, "");
        LLVMReplaceAllUsesWith(cast, hidden);
        LLVMSetOperand(hidden, 0, cast);
    }
    LLVMDisposeBuilder(builder);
}

static int add_counting(const struct jitscope_tier_unit *unit, const struct jitscope_version *version,
                        LLVMValueRef *copy) {
    static const char frame_limit[] = "warn-stack-size"; /* baseline frames say nothing of the program */
    if (unit->tier == JITSCOPE_BASELINE) {
        hide_bitcasts(*copy);
        LLVMRemoveStringAttributeAtIndex(*copy, LLVMAttributeFunctionIndex, frame_limit,
                                         sizeof frame_limit - 1);
    }
    if (!version->loop)
        return jitscope_counting_add(*copy, version->function, unit->tier);
    *copy = jitscope_counting_add_from(*copy, version->loop);
    return *copy ? 0 : -ENOMEM;
}

static int build(const struct jitscope_tier_unit *unit, struct jitscope_piece *piece) {
    const struct jitscope_version *versions = unit->versions.items;
    jitscope_ir_values copies = {0};
    int result = JITSCOPE_ARRAY_RESERVE(&copies, unit->versions.count);
    for (; copies.count < unit->versions.count && result == 0; copies.count++)
        result = jitscope_piece_add(piece, versions[copies.count].function, &copies.items[copies.count]);
    if (result == 0)
        result = jitscope_piece_finish(piece);
    for (size_t i = 0; i < copies.count && result == 0; i++)
        result = add_counting(unit, &versions[i], &copies.items[i]);
    for (size_t i = 0; i < copies.count && result == 0; i++)
        result = set_apart(copies.items[i], versions[i].function);
    if (result == 0)
        jitscope_ir_add_table(piece->module, unit->table_symbol.name, &copies);
    free(copies.items);
    return result;
}

int jitscope_quick_compile(struct jitscope_tier_unit *unit) {
    struct jitscope_piece piece = {.tiers = unit->tiers};
    LLVMTargetMachineRef machine = jitscope_unit_machine(unit, unit->tiers->session->machines);
    int result = machine ? build(unit, &piece) : -EINVAL;
    if (result == 0)
        result = jitscope_unit_generate(unit, piece.module, machine);
    jitscope_piece_free(&piece);
    return result < 0 ? result : jitscope_unit_load(unit);
}

int jitscope_quick_prepare(const struct jitscope_tier_unit *unit, LLVMMemoryBufferRef *bitcode_out) {
    struct jitscope_piece piece = {.tiers = unit->tiers};
    int result = build(unit, &piece);
    if (result == 0)
        *bitcode_out = LLVMWriteBitcodeToMemoryBuffer(piece.module);
    jitscope_piece_free(&piece);
    return result;
}
