/* The two ends of moving a call at a marker (loops.h). The live values travel in a struct. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_LOOP_RESUME_H
#define JITSCOPE_PGO_LLVM_TIERS_LOOP_RESUME_H

#include "pgo/llvm/tiers/loops.h"

/* Moves the body of the marker's function into a new one, which starts at the marker, takes a pointer to the
 * struct, and returns what the function would have. The old one is left a declaration. No edge from an invoke
 * may be critical. Returns NULL when memory runs out. */
LLVMValueRef jitscope_loop_resume(LLVMValueRef marker);

/* Ends the builder's block by calling such a function at `address`, a word. The struct is made where the
 * builder is, which takes no room until then but costs a frame pointer, or else with the frame. */
void jitscope_loop_build_leaving(LLVMBuilderRef builder, LLVMValueRef marker, LLVMValueRef address,
                                 bool is_in_frame);

#endif
