/* Building the instructions that several parts need. */
#ifndef JITSCOPE_PGO_LLVM_IR_BUILD_H
#define JITSCOPE_PGO_LLVM_IR_BUILD_H

#include "pgo/llvm/ir.h"

/* Calls a function of this process. `result` is its return type. */
LLVMValueRef jitscope_ir_build_host_call(LLVMBuilderRef builder, uintptr_t function, LLVMTypeRef result,
                                         LLVMValueRef *arguments, unsigned count);

/* A volatile load from an address in this process. */
LLVMValueRef jitscope_ir_build_host_load(LLVMBuilderRef builder, LLVMTypeRef type,
                                         const volatile void *address);

/* Adds to a word there, with no lock, and gives the sum. */
LLVMValueRef jitscope_ir_build_host_add(LLVMBuilderRef builder, volatile void *address, LLVMValueRef step);

/* The node !{tag, numbers...}, as a value. NULL when memory runs out. */
LLVMValueRef jitscope_ir_profile_node(LLVMContextRef context, const char *tag,
                                      const jitscope_ir_values *numbers);

/* A branch that nearly always goes to `usual`. */
void jitscope_ir_build_likely_branch(LLVMBuilderRef builder, LLVMValueRef condition, LLVMBasicBlockRef usual,
                                     LLVMBasicBlockRef rare);

/* Calls an intrinsic whose name ends in the type of its first argument, which is left out of `name`. */
LLVMValueRef jitscope_ir_build_intrinsic(LLVMBuilderRef builder, const char *name, LLVMValueRef *arguments,
                                         unsigned count);

/* Returns what a call gave, which may be nothing. */
void jitscope_ir_build_return(LLVMBuilderRef builder, LLVMValueRef call);

/* Unlike LLVM's, this leaves the instruction's debug location as it is. */
void jitscope_ir_move_before(LLVMBuilderRef builder, LLVMValueRef instruction, LLVMValueRef place);

#endif
