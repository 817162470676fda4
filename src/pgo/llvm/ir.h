/* What LLVM-C lacks for walking and rewriting IR. All of it works with typed pointers (LLVM 14) and opaque
 * ones.
 */
#ifndef JITSCOPE_PGO_LLVM_IR_H
#define JITSCOPE_PGO_LLVM_IR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <llvm-c/Core.h>
#include <llvm/Config/llvm-config.h>

#include "base/array.h"

/* The body of these loops may delete the item that it is given. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared
#define JITSCOPE_IR_EACH(type, item, first, next)                                                            \
    for (type item = (first), item##_next; item && (item##_next = next(item), true); item = item##_next)
// NOLINTEND(bugprone-macro-parentheses)
#define JITSCOPE_EACH_FUNCTION(item, module)                                                                 \
    JITSCOPE_IR_EACH (LLVMValueRef, item, LLVMGetFirstFunction(module), LLVMGetNextFunction)
#define JITSCOPE_EACH_VARIABLE(item, module)                                                                 \
    JITSCOPE_IR_EACH (LLVMValueRef, item, LLVMGetFirstGlobal(module), LLVMGetNextGlobal)
#define JITSCOPE_EACH_ALIAS(item, module)                                                                    \
    JITSCOPE_IR_EACH (LLVMValueRef, item, LLVMGetFirstGlobalAlias(module), LLVMGetNextGlobalAlias)
#define JITSCOPE_EACH_GLOBAL(item, module)                                                                   \
    JITSCOPE_IR_EACH (LLVMValueRef, item, jitscope_ir_first_global(module), jitscope_ir_next_global)
#define JITSCOPE_EACH_BLOCK(item, function)                                                                  \
    JITSCOPE_IR_EACH (LLVMBasicBlockRef, item, LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock)
#define JITSCOPE_EACH_INSTRUCTION(item, function)                                                            \
    JITSCOPE_IR_EACH (LLVMValueRef, item, jitscope_ir_first_instruction(function),                           \
                      jitscope_ir_next_instruction)
#define JITSCOPE_EACH_USE(item, value)                                                                       \
    JITSCOPE_IR_EACH (LLVMUseRef, item, LLVMGetFirstUse(value), LLVMGetNextUse)

typedef JITSCOPE_ARRAY(LLVMValueRef) jitscope_ir_values;

/* Returns 0 or -ENOMEM. */
int jitscope_ir_values_add(jitscope_ir_values *values, LLVMValueRef value);

/* A module's variables, then its functions. */
LLVMValueRef jitscope_ir_first_global(LLVMModuleRef module);
LLVMValueRef jitscope_ir_next_global(LLVMValueRef global);

LLVMValueRef jitscope_ir_first_instruction(LLVMValueRef function);
LLVMValueRef jitscope_ir_next_instruction(LLVMValueRef instruction);

/* The first instruction of a block that another may be put before. */
LLVMValueRef jitscope_ir_block_start(LLVMBasicBlockRef block);

/* The first place at which an instruction's value can be used. An invoke's normal edge may not be critical.
 */
LLVMValueRef jitscope_ir_after_definition(LLVMValueRef instruction);

size_t jitscope_ir_count_instructions(LLVMValueRef function);

static inline LLVMValueRef jitscope_ir_function_of(LLVMValueRef instruction) {
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

static inline LLVMContextRef jitscope_ir_context(LLVMValueRef value) {
    return LLVMGetTypeContext(LLVMTypeOf(value));
}

/* The value for which a switch goes to a successor, counted from 1. */
static inline LLVMValueRef jitscope_ir_case_value(LLVMValueRef choice, unsigned successor) {
#if LLVM_VERSION_MAJOR < 22
    return LLVMGetOperand(choice, 2 * successor);
#else
    return LLVMGetSwitchCaseValue(choice, successor);
#endif
}

/* Names and linkage */

const char *jitscope_ir_name(LLVMValueRef value);
void jitscope_ir_rename(LLVMValueRef value, const char *name);

/* Whether the name is one of LLVM's own: an intrinsic, or a list such as llvm.used. */
bool jitscope_ir_is_reserved(LLVMValueRef global);

/* Whether a global is a thing in memory, at the same address for every thread. */
bool jitscope_ir_has_address(LLVMValueRef global);
bool jitscope_ir_is_local(LLVMValueRef global);

/* Whether the module may drop the definition once it has no use for it. */
bool jitscope_ir_is_discardable(LLVMValueRef global);

/* Whether a different definition may take this one's place when the module is linked. */
bool jitscope_ir_is_interposable(LLVMValueRef global);

/* Whether the symbol is defined elsewhere, though the module may know its body. */
bool jitscope_ir_is_import(LLVMValueRef global);

/* Sets the linkage, and drops the comdat and visibility that went with the old one. */
void jitscope_ir_set_linkage(LLVMValueRef global, LLVMLinkage linkage);

/* Calls */

static inline bool jitscope_ir_is_call(LLVMValueRef value) {
    return LLVMIsACallInst(value) || LLVMIsAInvokeInst(value);
}

/* The name of the function that an instruction calls directly; "" for anything else. */
const char *jitscope_ir_callee_name(LLVMValueRef instruction);

/* Whether that name starts so. */
bool jitscope_ir_calls(LLVMValueRef instruction, const char *prefix);

bool jitscope_ir_use_is_callee(LLVMUseRef use);
bool jitscope_ir_is_address_taken(LLVMValueRef function);

/* Whether a function calls one whose name starts in any of these ways. */
bool jitscope_ir_calls_any(LLVMValueRef function, const char *const *prefixes, size_t count);

/* Deletes a function's calls to functions whose names start so. They must return nothing. */
void jitscope_ir_erase_calls(LLVMValueRef function, const char *prefix);

/* Attributes of functions. One that this release of LLVM lacks is never there, and adding it does nothing. */

unsigned jitscope_ir_attribute_kind(const char *name);
bool jitscope_ir_has_attribute(LLVMValueRef function, const char *name);
void jitscope_ir_add_attribute(LLVMValueRef function, const char *name);
void jitscope_ir_remove_attribute(LLVMValueRef function, const char *name);

/* Copies a function's attributes at one index to a function or a call. `wanted` may be NULL, for all. Returns
 * 0 or -ENOMEM. */
int jitscope_ir_copy_attributes(LLVMValueRef function, LLVMValueRef target, LLVMAttributeIndex index,
                                bool (*wanted)(LLVMAttributeRef));

/* Copies how a function takes arguments and returns to a function or a call. Returns 0 or -ENOMEM. */
int jitscope_ir_copy_convention(LLVMValueRef function, LLVMValueRef target);

/* Turns a direct call into one through a pointer, keeping what the callee's declaration says about its
 * arguments. Returns 0 or -ENOMEM. */
int jitscope_ir_call_through(LLVMValueRef call, LLVMValueRef pointer);

/* Whether a function is given a copy of a structure on the stack. */
bool jitscope_ir_takes_copies(LLVMValueRef function);

/* Constants and declarations */

/* Whether it is an alloca that has its place in the frame from the start. */
static inline bool jitscope_ir_is_fixed_variable(LLVMValueRef instruction) {
    return LLVMIsAAllocaInst(instruction) && LLVMIsAConstant(LLVMGetOperand(instruction, 0)) &&
           !LLVMGetPreviousBasicBlock(LLVMGetInstructionParent(instruction));
}

LLVMValueRef jitscope_ir_word(LLVMContextRef context, uint64_t value);

/* A constant that points to a `type` at an address in this process. */
LLVMValueRef jitscope_ir_pointer(LLVMTypeRef type, uintptr_t address);

unsigned jitscope_ir_metadata_kind(LLVMContextRef context, const char *name);

/* A nameless declaration with a global's type and attributes, which may be anywhere in memory. NULL when
 * memory runs out. */
LLVMValueRef jitscope_ir_declare_like(LLVMValueRef global);

/* Deletes a function or a variable that has no uses. */
void jitscope_ir_delete(LLVMValueRef global);

/* Puts such a declaration in a global's place, under its name. Returns it, or NULL when memory runs out. */
LLVMValueRef jitscope_ir_redeclare(LLVMValueRef global);

/* Tables of addresses: how we learn from any engine where it put things. */

struct jitscope_ir_symbol {
    char name[48];
};

/* A name that no other table in this process has. */
struct jitscope_ir_symbol jitscope_ir_unique_symbol(const char *purpose);

/* Adds an exported array of pointers. The values are changed into its elements. */
LLVMValueRef jitscope_ir_add_table(LLVMModuleRef module, const char *name, jitscope_ir_values *values);

#endif
