#include "pgo/llvm/tiers/state.h"

struct jitscope_tier_symbol *jitscope_tiers_add_symbol(struct jitscope_llvm_tiers *tiers,
                                                       LLVMValueRef global) {
    if (!*jitscope_ir_name(global))
        jitscope_ir_rename(global, "jitscope.nameless");
    const char *name = jitscope_ir_name(global);
    struct jitscope_tier_symbol *symbol =
        jitscope_strings_add(&tiers->names, name, strlen(name)) ? JITSCOPE_ARRAY_PUSH(&tiers->symbols) : NULL;
    if (symbol)
        *symbol = (struct jitscope_tier_symbol){.is_weak = LLVMGetLinkage(global) == LLVMExternalWeakLinkage};
    return symbol;
}

struct jitscope_tier_symbol *jitscope_tiers_find_symbol(const struct jitscope_llvm_tiers *tiers,
                                                        const char *name) {
    uint32_t number = jitscope_strings_find(&tiers->names, name, strlen(name));
    return number ? &tiers->symbols.items[number - 1] : NULL;
}

struct jitscope_tier_function *jitscope_tiers_find_function(const struct jitscope_llvm_tiers *tiers,
                                                            LLVMValueRef global) {
    const struct jitscope_tier_symbol *symbol =
        LLVMIsAFunction(global) ? jitscope_tiers_find_symbol(tiers, jitscope_ir_name(global)) : NULL;
    return symbol ? symbol->function : NULL;
}

struct jitscope_tier_function *jitscope_tiers_function_at(const struct jitscope_llvm_tiers *tiers,
                                                          uintptr_t address) {
    struct jitscope_tier_function *function = jitscope_table_get_pointer(&tiers->session->functions, address);
    return function && (function->tiers == tiers || tiers->session->shares_code) ? function : NULL;
}

void jitscope_tiers_release(struct jitscope_llvm_tiers *tiers) {
    if (--tiers->references > 0)
        return;
    JITSCOPE_EACH_TIER_FUNCTION (function, tiers) {
        free(function->labels);
        free(function->counters);
        free(function->sites);
        free(function->loops);
    }
    free(tiers->functions);
    jitscope_strings_free(&tiers->names);
    jitscope_strings_free(&tiers->open_targets);
    free(tiers->symbols.items);
    free(tiers->late_names.items);
    free(tiers->data_layout);
    free(tiers->module);
    free(tiers->hot_passes);
    free(tiers);
}
