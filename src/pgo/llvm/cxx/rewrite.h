/* LLVM's utilities for rewriting IR, which LLVM-C does not reach. No decision is made here. */
#ifndef JITSCOPE_PGO_LLVM_CXX_REWRITE_H
#define JITSCOPE_PGO_LLVM_CXX_REWRITE_H

#include <stdbool.h>

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Functions */

/* Reads the body of a function, or of all, in a module that was loaded lazily. */
LLVMErrorRef jitscope_cxx_read_body(LLVMValueRef function);
LLVMErrorRef jitscope_cxx_read_bodies(LLVMModuleRef module);

/* Removes the blocks that cannot be reached, and puts in registers what mem2reg would. */
void jitscope_cxx_drop_slots(LLVMValueRef function);

/* Leaves a declaration. */
void jitscope_cxx_delete_body(LLVMValueRef function);

/* Replaces every use of a function but those by the addresses of its labels. */
void jitscope_cxx_replace_address(LLVMValueRef function, LLVMValueRef other);

/* Whether it has prefix or prologue data. */
bool jitscope_cxx_has_own_bytes(LLVMValueRef function);

/* Machine code to run before the function's own. */
void jitscope_cxx_set_prologue(LLVMValueRef function, LLVMValueRef bytes);

/* Drops the debug data of variables and types. Unlike LLVM's pass for this, it keeps linkage names, without
 * which a profiler could not name an inlined C++ function in full. */
void jitscope_cxx_keep_lines_only(LLVMModuleRef module);

/* Copying into another module of the same context. What a copy refers to is declared under the same name. */

struct jitscope_cxx_copier;

struct jitscope_cxx_copier *jitscope_cxx_copier_create(LLVMModuleRef to);
void jitscope_cxx_copier_destroy(struct jitscope_cxx_copier *copier);
LLVMValueRef jitscope_cxx_copy_definition(struct jitscope_cxx_copier *copier, LLVMValueRef global);

/* Blocks */

/* Moves an instruction and those after it to a new block, which is returned. The old has no terminator. */
LLVMBasicBlockRef jitscope_cxx_split_block(LLVMValueRef instruction);

/* Gives a block that only one edge of a terminator leads to, or NULL if that edge cannot have one. */
LLVMBasicBlockRef jitscope_cxx_own_block(LLVMValueRef terminator, unsigned successor);

/* Sends some of a block's predecessors through a new block. */
LLVMBasicBlockRef jitscope_cxx_gather_edges(LLVMBasicBlockRef block, LLVMBasicBlockRef *from, size_t count);

/* Puts a constant wherever the block's address is used. */
void jitscope_cxx_replace_label(LLVMBasicBlockRef block, LLVMValueRef constant);

/* Calls */

bool jitscope_cxx_has_deopt_state(LLVMValueRef call);
void jitscope_cxx_require_tail_call(LLVMValueRef call);

/* Returns whether the call could be inlined. */
bool jitscope_cxx_inline(LLVMValueRef call);

/* Makes an indirect call test for one target first. Returns the comparison, whose second operand is the
 * target, or NULL if the target's type does not fit. */
LLVMValueRef jitscope_cxx_promote(LLVMValueRef call, LLVMValueRef target, LLVMValueRef weights);

/* Of an inline assembly value; lent, and NUL-terminated. */
const char *jitscope_cxx_assembly_text(LLVMValueRef assembly);

/* Whether a call is of assembly that needs a constant, and is given something else. */
bool jitscope_cxx_lacks_immediate(LLVMValueRef call);

/* Profiles */

/* How many times a block runs for each call, going by the branch weights. */
double jitscope_cxx_block_frequency(LLVMBasicBlockRef block);

void jitscope_cxx_set_entry_count(LLVMValueRef function, uint64_t count);

/* Has the optimiser take counts from `hot` up for hot, and those up to `cold` for cold. */
void jitscope_cxx_set_thresholds(LLVMModuleRef module, uint64_t hot, uint64_t cold);

#ifdef __cplusplus
}
#endif

#endif
