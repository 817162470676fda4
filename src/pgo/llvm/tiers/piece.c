#include "pgo/llvm/tiers/piece.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>

#include <llvm-c/DebugInfo.h>

#include "base/text.h"
#include "pgo/llvm/cxx/rewrite.h"
#include "pgo/llvm/tiers/calibration.h"
#include "pgo/llvm/tiers/source.h"

#define ADDRESS_PREFIX "jitscope.at."

enum { LARGEST_CONSTANT = 16 * 1024, CONSTANT_DEPTH = 2 };

struct jitscope_piece_name jitscope_piece_name(uintptr_t address) {
    struct jitscope_piece_name name;
    snprintf(name.text, sizeof name.text, ADDRESS_PREFIX "%" PRIxPTR, address);
    return name;
}

/* If two globals have one address, LLVM adds a dot and a number to the second's name. */
uintptr_t jitscope_piece_address(const char *name) {
    return jitscope_text_starts_with(name, ADDRESS_PREFIX) ? strtoull(name + strlen(ADDRESS_PREFIX), NULL, 16)
                                                           : 0;
}

uint64_t jitscope_piece_resolve(const char *name) {
    uintptr_t address = jitscope_piece_address(name);
    return address ? address : (uintptr_t)dlsym(RTLD_DEFAULT, name + (*name == '\1'));
}

static void copy_flag(LLVMModuleRef from, LLVMModuleRef to, const char *name) {
    LLVMMetadataRef value = LLVMGetModuleFlag(from, name, strlen(name));
    if (value)
        LLVMAddModuleFlag(to, LLVMModuleFlagBehaviorWarning, name, strlen(name), value);
}

static void open_piece(struct jitscope_piece *piece) {
    LLVMModuleRef source = piece->tiers->source;
    piece->module = LLVMModuleCreateWithNameInContext("", LLVMGetModuleContext(source));
    LLVMSetTarget(piece->module, LLVMGetTarget(source));
    LLVMSetDataLayout(piece->module, LLVMGetDataLayoutStr(source));
    copy_flag(source, piece->module, "Debug Info Version");
    copy_flag(source, piece->module, "wchar_size");
    piece->copier = jitscope_cxx_copier_create(piece->module);
}

int jitscope_piece_add(struct jitscope_piece *piece, struct jitscope_tier_function *function,
                       LLVMValueRef *copy_out) {
    LLVMValueRef body;
    int result = jitscope_source_body(function, &body);
    if (result < 0)
        return result;
    if (!piece->module)
        open_piece(piece);
    *copy_out = jitscope_cxx_copy_definition(piece->copier, body);
    return 0;
}

static void add_constant(const struct jitscope_piece *piece, LLVMValueRef variable) {
    const char *name = jitscope_ir_name(variable);
    const struct jitscope_tier_symbol *symbol = jitscope_tiers_find_symbol(piece->tiers, name);
    if (symbol && symbol->role == JITSCOPE_ROLE_VISIBLE &&
        LLVMABISizeOfType(LLVMGetModuleDataLayout(piece->module), LLVMGlobalGetValueType(variable)) <=
            LARGEST_CONSTANT)
        jitscope_cxx_copy_definition(piece->copier, LLVMGetNamedGlobal(piece->tiers->source, name));
}

void jitscope_piece_add_constants(const struct jitscope_piece *piece) {
    LLVMValueRef variable = LLVMGetFirstGlobal(piece->module);
    for (unsigned depth = 0; depth < CONSTANT_DEPTH && variable; depth++) {
        LLVMValueRef last = LLVMGetLastGlobal(piece->module);
        for (; variable != last; variable = LLVMGetNextGlobal(variable))
            add_constant(piece, variable);
        add_constant(piece, last);
        variable = LLVMGetNextGlobal(last);
    }
}

static void name_by_address(const struct jitscope_piece *piece, LLVMValueRef global) {
    const char *name = jitscope_ir_name(global);
    const struct jitscope_tier_symbol *symbol = jitscope_tiers_find_symbol(piece->tiers, name);
    if (!symbol)
        return;
    if (!symbol->address && symbol->is_weak)
        jitscope_ir_delete(global);
    else if (symbol->address && (!LLVMIsAFunction(global) || !LLVMIsDeclaration(global) ||
                                 jitscope_piece_resolve(name) != symbol->address))
        jitscope_ir_rename(global, jitscope_piece_name(symbol->address).text);
}

int jitscope_piece_finish(struct jitscope_piece *piece) {
    jitscope_cxx_copier_destroy(piece->copier);
    piece->copier = NULL;
    /* Copying leaves an empty list of compile units, which the bitcode reader would take for damage. */
    if (LLVMGetNamedMetadataNumOperands(piece->module, "llvm.dbg.cu") == 0)
        LLVMStripModuleDebugInfo(piece->module);
    JITSCOPE_EACH_GLOBAL (global, piece->module)
        name_by_address(piece, global);
    return jitscope_calibration_apply(piece->module, piece->tiers, piece->is_for_host);
}

void jitscope_piece_free(const struct jitscope_piece *piece) {
    jitscope_cxx_copier_destroy(piece->copier);
    if (piece->module)
        LLVMDisposeModule(piece->module);
}

/* LLVM may have turned the loop of a program's own memset into a call of memset, which must reach the
 * library's. */
void jitscope_piece_give_name(LLVMValueRef copy, const struct jitscope_tier_function *function) {
    static const char *const generated[] = {"memcpy", "memmove", "memset"};
    const char *name = jitscope_tier_function_name(function);
    char other[sizeof "memmove.own"];
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(generated); i++)
        if (strcmp(name, generated[i]) == 0) {
            snprintf(other, sizeof other, "%s.own", generated[i]);
            name = other;
        }
    jitscope_ir_set_linkage(copy, LLVMInternalLinkage);
    jitscope_ir_rename(copy, name);
}

int jitscope_piece_detach(LLVMValueRef copy, const struct jitscope_tier_function *function,
                          uintptr_t identity) {
    jitscope_ir_values calls = {0};
    LLVMValueRef first_address = jitscope_ir_declare_like(copy);
    int result = first_address ? 0 : -ENOMEM;
    JITSCOPE_EACH_USE (use, copy)
        if (result == 0 && jitscope_ir_use_is_callee(use))
            result = jitscope_ir_values_add(&calls, LLVMGetUser(use));
    if (result == 0) {
        jitscope_cxx_replace_address(copy, first_address);
        for (size_t i = 0; i < calls.count; i++)
            LLVMSetOperand(calls.items[i], LLVMGetNumOperands(calls.items[i]) - 1, copy);
        jitscope_piece_give_name(copy, function);
        jitscope_ir_rename(first_address, jitscope_piece_name(identity).text);
    }
    free(calls.items);
    return result;
}
