/* A tape holds all that a VM's reader was given during a real run: saved memory, and the calls that used it.
 * tape_writer.c makes one, and readers_fuzz.c plays it back with changes.
 *
 * It is a run of entries, each followed by `size` bytes and padded to a word. What a call read comes before
 * it.
 */
#ifndef JITSCOPE_TESTS_VM_TAPE_H
#define JITSCOPE_TESTS_VM_TAPE_H

#include "base/table.h"
#include "profiler/vm/reader.h"

enum tape_kind {
    TAPE_MEMORY,  /* `key` is the address */
    TAPE_STACK,   /* likewise; for the calls that follow */
    TAPE_ANSWER,  /* to the question that `key` stands for: a span, an origin or a caller */
    TAPE_OPEN,    /* the reader's telltale symbol */
    TAPE_STEP,    /* a frame; `key` is its depth */
    TAPE_CAPTURE, /* a frame; `key` is its thread */
    TAPE_WORDS,   /* of a capture, for the next call */
    TAPE_NAME,    /* as TAPE_CAPTURE */
    TAPE_PLACE,   /* native frames */
};

struct tape_entry {
    uint32_t kind;
    uint32_t size;
    uint64_t key;
};

static inline size_t tape_padding(size_t size) {
    return -size % sizeof(uint64_t);
}

static inline uint64_t tape_key_of_name(const char *name) {
    return jitscope_hash_bytes(name, strlen(name));
}

static inline uint64_t tape_key_of_frame(const struct jitscope_frame_state *frame) {
    return jitscope_hash_u64(frame->registers[JITSCOPE_REGISTER_IP]) ^ frame->registers[JITSCOPE_REGISTER_SP];
}

/* Two other questions are asked about the same things. */
static inline uint64_t tape_second_key(uint64_t key) {
    return ~key;
}

#endif
