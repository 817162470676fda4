/* A compilation's machine code as instructions, each with its source line and the name of what it calls. */
#ifndef JITSCOPE_PROFILER_REPORT_LISTING_H
#define JITSCOPE_PROFILER_REPORT_LISTING_H

#include "profiler/store/recording.h"

struct jitscope_instruction {
    uint64_t address;
    uint32_t offset; /* counted as sites are */
    uint32_t size;
    const char *text;
    const char *target; /* the function it refers to, the offset it jumps to, or "" */
    const char *file;   /* a text of the recording */
    uint32_t line;
    uint32_t inline_call; /* as in the compilation's line rows */
};

static inline bool jitscope_instructions_share_origin(const struct jitscope_instruction *a,
                                                      const struct jitscope_instruction *b) {
    return a->file == b->file && a->line == b->line && a->inline_call == b->inline_call;
}

struct jitscope_listing {
    JITSCOPE_ARRAY(struct jitscope_instruction) instructions;
    const char *problem; /* NULL, or a sentence on why there are no instructions or some bytes are not */
    struct jitscope_arena arena;
};

struct jitscope_disassembler;

struct jitscope_disassembler *jitscope_disassembler_create(const struct jitscope_recording *recording,
                                                           bool att_syntax);
void jitscope_disassembler_destroy(struct jitscope_disassembler *disassembler);

struct jitscope_listing jitscope_listing_make(struct jitscope_disassembler *disassembler,
                                              const struct jitscope_compilation *compilation);
void jitscope_listing_free(struct jitscope_listing *listing);

/* The index of the instruction that holds an offset, or JITSCOPE_NONE. */
uint32_t jitscope_listing_find(const struct jitscope_listing *listing, uint32_t offset);

/* The inlined calls that lead to `inline_call`, as "outer › inner"; "" for 0. Free it. */
char *jitscope_listing_inline_path(const struct jitscope_code *code, uint32_t inline_call);

#endif
