#include "pgo/llvm/tiers/quick.h"

#include <errno.h>

#include "pgo/llvm/cxx/loader.h"
#include "pgo/llvm/passes.h"
#include "pgo/llvm/target.h"
#include "pgo/llvm/tiers/counting.h"
#include "pgo/llvm/tiers/piece.h"
#include "pgo/llvm/tiers/unit.h"

int jitscope_quick_open(struct jitscope_llvm_tiers *tiers) {
    struct jitscope_llvm_session *session = tiers->session;
    if (session->quick_machine)
        return 0;
    session->quick_machine = jitscope_target_create_host_machine(LLVMCodeGenLevelLess, &tiers->log);
    if (!session->quick_machine)
        return -EINVAL;
    jitscope_cxx_select_quickly(session->quick_machine);
    return 0;
}

static int load(const struct jitscope_piece *piece, jitscope_ir_values *entries,
                const uintptr_t **addresses_out) {
    struct jitscope_unit *unit = jitscope_unit_create(piece->tiers);
    if (!unit)
        return -ENOMEM;
    jitscope_ir_add_table(piece->module, unit->table_symbol.name, entries);
    int result = jitscope_unit_generate(unit, piece->module, piece->tiers->session->quick_machine);
    if (result == 0)
        result = jitscope_unit_load(unit, JITSCOPE_LLVM_FIRST_TIER);
    if (result < 0) {
        jitscope_unit_destroy(unit);
        return result;
    }
    jitscope_unit_give_to_module(unit);
    *addresses_out = unit->entries;
    return 0;
}

/* Even calls within the piece go through the gates, or they would never reach a later tier. */
static int set_apart(LLVMValueRef copy, const struct jitscope_tier_function *function) {
    LLVMValueRef gate = jitscope_ir_declare_like(copy);
    if (!gate)
        return -ENOMEM;
    LLVMReplaceAllUsesWith(copy, gate);
    jitscope_ir_set_linkage(copy, LLVMInternalLinkage);
    jitscope_ir_rename(copy, jitscope_tier_function_name(function));
    jitscope_ir_rename(gate, jitscope_piece_name(function->identity).text);
    return 0;
}

int jitscope_quick_compile(struct jitscope_tier_function *const *functions, size_t count) {
    struct jitscope_piece piece = {.tiers = functions[0]->tiers};
    jitscope_ir_values copies = {0};
    int result = JITSCOPE_ARRAY_RESERVE(&copies, count);
    for (; copies.count < count && result == 0; copies.count++)
        result = jitscope_piece_add(&piece, functions[copies.count], &copies.items[copies.count]);
    if (result == 0)
        result = jitscope_piece_finish(&piece);
    for (size_t i = 0; i < count && result == 0; i++)
        result = jitscope_counting_add(copies.items[i], functions[i]);
    for (size_t i = 0; i < count && result == 0; i++)
        result = set_apart(copies.items[i], functions[i]);
    const uintptr_t *addresses;
    if (result == 0)
        result = load(&piece, &copies, &addresses);
    for (size_t i = 0; i < count && result == 0; i++) {
        functions[i]->first_code = addresses[i];
        functions[i]->forward = addresses[i];
        functions[i]->entry = addresses[i];
    }
    jitscope_piece_free(&piece);
    free(copies.items);
    return result;
}

int jitscope_quick_compile_resume(struct jitscope_tier_loop *loop) {
    struct jitscope_piece piece = {.tiers = loop->function->tiers};
    LLVMValueRef copy, resume = NULL;
    int result = jitscope_quick_open(piece.tiers);
    if (result == 0)
        result = jitscope_piece_add(&piece, loop->function, &copy);
    if (result == 0)
        result = jitscope_piece_finish(&piece);
    if (result == 0 && !(resume = jitscope_counting_add_from(copy, loop)))
        result = -ENOMEM;
    if (result == 0)
        result = jitscope_passes_run(piece.module, "function(unreachableblockelim,mem2reg)",
                                     piece.tiers->session->quick_machine, &piece.tiers->log);
    if (result == 0)
        result = set_apart(resume, loop->function);
    const uintptr_t *addresses;
    if (result == 0)
        result = load(&piece, &(jitscope_ir_values){&resume, .count = 1}, &addresses);
    if (result == 0)
        loop->counting_resume = addresses[0];
    jitscope_piece_free(&piece);
    return result;
}
