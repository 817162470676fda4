/* What the unwinder asks about the code of one process, as it was when a sample was taken. */
#ifndef JITSCOPE_PROFILER_MODEL_CODE_VIEW_H
#define JITSCOPE_PROFILER_MODEL_CODE_VIEW_H

#include "object/frame_rule.h"

enum jitscope_code_origin { JITSCOPE_NOT_CODE, JITSCOPE_CODE_IN_FILE, JITSCOPE_CODE_GENERATED };

struct jitscope_code_place {
    enum jitscope_code_origin origin;
    /* With the origin, these name an instruction in any process: what is learnt of it is cached under them.
     */
    uint64_t source;
    uint64_t position;
};

struct jitscope_code_view {
    void *context;
    struct jitscope_code_place (*locate)(void *context, uint64_t address);
    /* Fails if there is no unwind data for the address, or it cannot be followed. */
    bool (*read_rule)(void *context, uint16_t machine, uint64_t address,
                      struct jitscope_frame_rule *rule_out);
    /* Returns how many of the bytes it could read. */
    size_t (*read_code)(void *context, uint64_t address, uint8_t *bytes, size_t size);

    /* These two are for samples that lack the frame pointer. This one gives the addresses that
       one entry of a binary's unwind data covers: a function, or a part that was split off one. */
    bool (*find_function)(void *context, uint64_t address, struct jitscope_range *function_out);
    /* Reads a word of data as it is now, such as the slot that a stub jumps through. */
    bool (*read_slot)(void *context, uint64_t address, uint64_t *word_out);
};

#endif
