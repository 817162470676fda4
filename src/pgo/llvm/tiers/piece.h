/* A piece is a module with copies of a few of a source's functions. Each global in it is named after the
 * address that it stands for, so pieces of different modules can be linked, and a pointer means in a piece
 * what it always has. The C library's functions keep their names, by which LLVM knows them. */
#ifndef JITSCOPE_PGO_LLVM_TIERS_PIECE_H
#define JITSCOPE_PGO_LLVM_TIERS_PIECE_H

#include "pgo/llvm/tiers/state.h"

struct jitscope_piece_name {
    char text[32];
};

struct jitscope_piece_name jitscope_piece_name(uintptr_t address);

/* The address in such a name; 0 for any other. */
uintptr_t jitscope_piece_address(const char *name);

/* The address of what a piece imports, or 0 if there is no such thing. */
uint64_t jitscope_piece_resolve(const char *name);

/* Making a piece, in the source's context and under the session's lock. Fill in the first two to start. */
struct jitscope_piece {
    struct jitscope_llvm_tiers *tiers;
    bool is_for_host; /* to compile */
    LLVMModuleRef module;
    struct jitscope_cxx_copier *copier;
};

/* Both return 0, -EINVAL or -ENOMEM. */
int jitscope_piece_add(struct jitscope_piece *piece, struct jitscope_tier_function *function,
                       LLVMValueRef *copy_out);
int jitscope_piece_finish(struct jitscope_piece *piece);

/* Before finishing: lets the optimiser see into the constants that the copies use. */
void jitscope_piece_add_constants(const struct jitscope_piece *piece);

void jitscope_piece_free(const struct jitscope_piece *piece);

/* Makes a copy local, under the name that profilers and debuggers know it by. */
void jitscope_piece_give_name(LLVMValueRef copy, const struct jitscope_tier_function *function);

/* Makes a copy into code of its own: calls to it reach that code, and every other use still means the first
 * address. Returns 0 or -ENOMEM. */
int jitscope_piece_detach(LLVMValueRef copy, const struct jitscope_tier_function *function,
                          uintptr_t identity);

#endif
