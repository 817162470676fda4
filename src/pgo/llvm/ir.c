#include "pgo/llvm/ir.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include <llvm-c/Comdat.h>

#include "base/text.h"

int jitscope_ir_values_add(jitscope_ir_values *values, LLVMValueRef value) {
    LLVMValueRef *item = JITSCOPE_ARRAY_PUSH(values);
    if (!item)
        return -ENOMEM;
    *item = value;
    return 0;
}

LLVMValueRef jitscope_ir_first_global(LLVMModuleRef module) {
    LLVMValueRef variable = LLVMGetFirstGlobal(module);
    return variable ? variable : LLVMGetFirstFunction(module);
}

LLVMValueRef jitscope_ir_next_global(LLVMValueRef global) {
    if (LLVMIsAFunction(global))
        return LLVMGetNextFunction(global);
    LLVMValueRef variable = LLVMGetNextGlobal(global);
    return variable ? variable : LLVMGetFirstFunction(LLVMGetGlobalParent(global));
}

LLVMValueRef jitscope_ir_first_instruction(LLVMValueRef function) {
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function);
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef jitscope_ir_next_instruction(LLVMValueRef instruction) {
    LLVMValueRef next = LLVMGetNextInstruction(instruction);
    if (next)
        return next;
    LLVMBasicBlockRef block = LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction));
    return block ? LLVMGetFirstInstruction(block) : NULL;
}

LLVMValueRef jitscope_ir_block_start(LLVMBasicBlockRef block) {
    LLVMValueRef instruction = LLVMGetFirstInstruction(block);
    while (LLVMIsAPHINode(instruction) || LLVMIsALandingPadInst(instruction))
        instruction = LLVMGetNextInstruction(instruction);
    return instruction;
}

LLVMValueRef jitscope_ir_after_definition(LLVMValueRef instruction) {
    if (LLVMIsAInvokeInst(instruction))
        return jitscope_ir_block_start(LLVMGetNormalDest(instruction));
    if (LLVMIsAPHINode(instruction))
        return jitscope_ir_block_start(LLVMGetInstructionParent(instruction));
    return LLVMGetNextInstruction(instruction);
}

size_t jitscope_ir_count_instructions(LLVMValueRef function) {
    size_t count = 0;
    JITSCOPE_EACH_INSTRUCTION (instruction, function)
        count++;
    return count;
}

const char *jitscope_ir_name(LLVMValueRef value) {
    size_t length;
    const char *name = LLVMGetValueName2(value, &length);
    return length ? name : "";
}

void jitscope_ir_rename(LLVMValueRef value, const char *name) {
    LLVMSetValueName2(value, name, strlen(name));
}

bool jitscope_ir_is_reserved(LLVMValueRef global) {
    return jitscope_text_starts_with(jitscope_ir_name(global), "llvm.");
}

bool jitscope_ir_has_address(LLVMValueRef global) {
    return !jitscope_ir_is_reserved(global) && (LLVMIsAFunction(global) || !LLVMIsThreadLocal(global));
}

bool jitscope_ir_is_local(LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage == LLVMInternalLinkage || linkage == LLVMPrivateLinkage;
}

bool jitscope_ir_is_discardable(LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return jitscope_ir_is_local(global) || linkage == LLVMLinkOnceODRLinkage ||
           linkage == LLVMLinkOnceAnyLinkage || linkage == LLVMAvailableExternallyLinkage;
}

bool jitscope_ir_is_interposable(LLVMValueRef global) {
    LLVMLinkage linkage = LLVMGetLinkage(global);
    return linkage == LLVMWeakAnyLinkage || linkage == LLVMLinkOnceAnyLinkage || linkage == LLVMCommonLinkage;
}

bool jitscope_ir_is_import(LLVMValueRef global) {
    return LLVMIsDeclaration(global) || LLVMGetLinkage(global) == LLVMAvailableExternallyLinkage;
}

void jitscope_ir_set_linkage(LLVMValueRef global, LLVMLinkage linkage) {
    if (LLVMIsAGlobalObject(global))
        LLVMSetComdat(global, NULL);
    LLVMSetVisibility(global, LLVMDefaultVisibility);
    LLVMSetLinkage(global, linkage);
}

const char *jitscope_ir_callee_name(LLVMValueRef instruction) {
    if (!jitscope_ir_is_call(instruction))
        return "";
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    return LLVMIsAFunction(callee) ? jitscope_ir_name(callee) : "";
}

bool jitscope_ir_calls(LLVMValueRef instruction, const char *prefix) {
    return jitscope_text_starts_with(jitscope_ir_callee_name(instruction), prefix);
}

bool jitscope_ir_use_is_callee(LLVMUseRef use) {
    LLVMValueRef user = LLVMGetUser(use);
    return jitscope_ir_is_call(user) && use == LLVMGetOperandUse(user, LLVMGetNumOperands(user) - 1);
}

bool jitscope_ir_is_address_taken(LLVMValueRef function) {
    JITSCOPE_EACH_USE (use, function)
        if (!jitscope_ir_use_is_callee(use))
            return true;
    return false;
}

bool jitscope_ir_calls_any(LLVMValueRef function, const char *const *prefixes, size_t count) {
    JITSCOPE_EACH_INSTRUCTION (instruction, function)
        for (size_t i = 0; i < count; i++)
            if (jitscope_ir_calls(instruction, prefixes[i]))
                return true;
    return false;
}

void jitscope_ir_erase_calls(LLVMValueRef function, const char *prefix) {
    JITSCOPE_EACH_INSTRUCTION (instruction, function)
        if (jitscope_ir_calls(instruction, prefix))
            LLVMInstructionEraseFromParent(instruction);
}

unsigned jitscope_ir_attribute_kind(const char *name) {
    return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

bool jitscope_ir_has_attribute(LLVMValueRef function, const char *name) {
    unsigned kind = jitscope_ir_attribute_kind(name);
    return kind && LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind);
}

void jitscope_ir_add_attribute(LLVMValueRef function, const char *name) {
    unsigned kind = jitscope_ir_attribute_kind(name);
    if (kind)
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                                LLVMCreateEnumAttribute(jitscope_ir_context(function), kind, 0));
}

void jitscope_ir_remove_attribute(LLVMValueRef function, const char *name) {
    LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, jitscope_ir_attribute_kind(name));
}

int jitscope_ir_copy_attributes(LLVMValueRef function, LLVMValueRef target, LLVMAttributeIndex index,
                                bool (*wanted)(LLVMAttributeRef)) {
    unsigned count = LLVMGetAttributeCountAtIndex(function, index);
    if (count == 0)
        return 0;
    LLVMAttributeRef *attributes = calloc(count, sizeof *attributes);
    if (!attributes)
        return -ENOMEM;
    LLVMGetAttributesAtIndex(function, index, attributes);
    for (unsigned i = 0; i < count; i++) {
        if (wanted && !wanted(attributes[i]))
            continue;
        if (LLVMIsAFunction(target))
            LLVMAddAttributeAtIndex(target, index, attributes[i]);
        else
            LLVMAddCallSiteAttribute(target, index, attributes[i]);
    }
    free(attributes);
    return 0;
}

int jitscope_ir_copy_convention(LLVMValueRef function, LLVMValueRef target) {
    if (LLVMIsAFunction(target))
        LLVMSetFunctionCallConv(target, LLVMGetFunctionCallConv(function));
    else
        LLVMSetInstructionCallConv(target, LLVMGetFunctionCallConv(function));
    int result = 0;
    for (unsigned index = LLVMAttributeReturnIndex; index <= LLVMCountParams(function) && result == 0;
         index++)
        result = jitscope_ir_copy_attributes(function, target, index, NULL);
    return result;
}

static bool shapes_the_caller(LLVMAttributeRef attribute) {
    static const char *const names[] = {"returns_twice", "noreturn", "nounwind", "cold"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(names) && !LLVMIsStringAttribute(attribute); i++)
        if (LLVMGetEnumAttributeKind(attribute) == jitscope_ir_attribute_kind(names[i]))
            return true;
    return false;
}

int jitscope_ir_call_through(LLVMValueRef call, LLVMValueRef pointer) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, pointer);
    if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        return 0;
    int result = jitscope_ir_copy_attributes(callee, call, LLVMAttributeFunctionIndex, shapes_the_caller);
    return result < 0 ? result : jitscope_ir_copy_convention(callee, call);
}

bool jitscope_ir_takes_copies(LLVMValueRef function) {
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (LLVMGetEnumAttributeAtIndex(function, i + 1, jitscope_ir_attribute_kind("byval")))
            return true;
    return false;
}

LLVMValueRef jitscope_ir_word(LLVMContextRef context, uint64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(context), value, false);
}

LLVMValueRef jitscope_ir_pointer(LLVMTypeRef type, uintptr_t address) {
    return LLVMConstIntToPtr(jitscope_ir_word(LLVMGetTypeContext(type), address), LLVMPointerType(type, 0));
}

unsigned jitscope_ir_metadata_kind(LLVMContextRef context, const char *name) {
    return LLVMGetMDKindIDInContext(context, name, strlen(name));
}

/* Always a new global, because LLVM-C has no way to clear `dso_local`, which promises that a symbol is near.
 */
LLVMValueRef jitscope_ir_declare_like(LLVMValueRef global) {
    LLVMModuleRef module = LLVMGetGlobalParent(global);
    LLVMTypeRef type = LLVMGlobalGetValueType(global);
    LLVMValueRef declaration;
    if (LLVMIsAFunction(global)) {
        declaration = LLVMAddFunction(module, "", type);
        if (jitscope_ir_copy_convention(global, declaration) < 0 ||
            jitscope_ir_copy_attributes(global, declaration, LLVMAttributeFunctionIndex, NULL) < 0)
            return NULL;
    } else {
        declaration =
            LLVMAddGlobalInAddressSpace(module, type, "", LLVMGetPointerAddressSpace(LLVMTypeOf(global)));
        LLVMSetGlobalConstant(declaration, LLVMIsGlobalConstant(global));
        LLVMSetAlignment(declaration, LLVMGetAlignment(global));
    }
    if (LLVMGetLinkage(global) == LLVMExternalWeakLinkage)
        LLVMSetLinkage(declaration, LLVMExternalWeakLinkage);
    return declaration;
}

void jitscope_ir_delete(LLVMValueRef global) {
    /* Constants that nothing uses any longer may still refer to it. */
    LLVMReplaceAllUsesWith(global, LLVMConstNull(LLVMTypeOf(global)));
    if (LLVMIsAFunction(global))
        LLVMDeleteFunction(global);
    else
        LLVMDeleteGlobal(global);
}

LLVMValueRef jitscope_ir_redeclare(LLVMValueRef global) {
    LLVMValueRef declaration = jitscope_ir_declare_like(global);
    char *name = declaration ? strdup(jitscope_ir_name(global)) : NULL;
    if (!name)
        return NULL;
    LLVMReplaceAllUsesWith(global, declaration);
    jitscope_ir_delete(global);
    jitscope_ir_rename(declaration, name);
    free(name);
    return declaration;
}

struct jitscope_ir_symbol jitscope_ir_unique_symbol(const char *purpose) {
    /* Process-wide, because any two modules may end up in one engine. */
    static atomic_ulong tables;
    struct jitscope_ir_symbol symbol;
    snprintf(symbol.name, sizeof symbol.name, "jitscope.%s.%lu", purpose, ++tables);
    return symbol;
}

LLVMValueRef jitscope_ir_add_table(LLVMModuleRef module, const char *name, jitscope_ir_values *values) {
    LLVMTypeRef pointer = LLVMPointerType(LLVMInt8TypeInContext(LLVMGetModuleContext(module)), 0);
    for (size_t i = 0; i < values->count; i++)
        values->items[i] = LLVMConstPointerCast(values->items[i], pointer);
    LLVMValueRef elements = LLVMConstArray(pointer, values->items, values->count);
    LLVMValueRef table = LLVMAddGlobal(module, LLVMTypeOf(elements), name);
    LLVMSetInitializer(table, elements);
    LLVMSetGlobalConstant(table, true);
    return table;
}
