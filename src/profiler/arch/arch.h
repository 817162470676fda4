/* All that the profiler knows of particular CPUs.
 *
 * Each CPU is one folder that fills in a `struct jitscope_arch`, and one row of arch.c. A recording or a
 * perf.data may come from another CPU than ours, so every row is built on every machine, and is chosen by its
 * ELF machine number. Only thread.h, which stops and steers a live thread, is for our own CPU alone. What a
 * CPU changes in an ELF image lies lower, in object/arch, and so does the numbering of registers.
 *
 * Nothing here keeps state, so any thread may call.
 */
#ifndef JITSCOPE_PROFILER_ARCH_ARCH_H
#define JITSCOPE_PROFILER_ARCH_ARCH_H

#include "profiler/arch/decoded.h"
#include "profiler/model/code_view.h"
#include "profiler/model/machine_frame.h"

/* The CPUs in arch.c, for messages. */
#define JITSCOPE_ARCH_TITLES "x86-64"

/* What ends at a return address. */
enum jitscope_call_kind {
    JITSCOPE_CALL_UNREADABLE,
    JITSCOPE_CALL_NONE,
    JITSCOPE_CALL_DISPATCH, /* the call by which a threaded interpreter enters its first handler */
    JITSCOPE_CALL_OTHER,
};

/* How a frame's coming instructions leave it. */
enum jitscope_frame_exit {
    JITSCOPE_FRAME_EXIT_UNKNOWN,
    JITSCOPE_FRAME_EXIT_RETURN,
    /* By the jump from one handler of a threaded interpreter to the next. The rule holds only if the return
       address that it gives follows a JITSCOPE_CALL_DISPATCH. */
    JITSCOPE_FRAME_EXIT_DISPATCH,
};

/* Where the return address is. */
struct jitscope_return_place {
    enum { JITSCOPE_RETURN_IN_FRAME, JITSCOPE_RETURN_ON_STACK, JITSCOPE_RETURN_IN_REGISTER } kind;
    uint32_t number; /* of the register, or of bytes above the stack pointer */
    bool is_sure;    /* otherwise it rests on taking a jump for a tail call, or on finding nothing */
    bool is_before_prologue;
};

#define JITSCOPE_ANY_DEPTH UINT32_MAX

/* How many bytes the frame pointer lies above the stack pointer. */
struct jitscope_frame_depth {
    uint32_t least;
    uint32_t most; /* JITSCOPE_ANY_DEPTH if the code sets no limit, as with alloca */
};

/* Whether a call can have made a frame of some function. */
enum jitscope_call_fit { JITSCOPE_CALL_LEADS_ELSEWHERE, JITSCOPE_CALL_MAY_FIT, JITSCOPE_CALL_FITS };

struct jitscope_arch {
    const struct jitscope_elf_arch *elf;
    const char *name; /* as uname and perf give it */
    const uint8_t
        *perf_registers;       /* perf's number for each of ours, of which there are as many as in `elf` */
    uint8_t call_registers[6]; /* those of a system call's arguments, which it leaves as they were */

    /* The rule of code that keeps a frame pointer, between its prologue and its epilogue. */
    struct jitscope_frame_rule frame_pointer_rule;
    enum jitscope_call_kind (*read_call)(const struct jitscope_code_view *view, uint64_t return_address);
    /* Works out a rule for code with no unwind data, by following its instructions until they leave the
       frame.
       `*allowance` is how many it may decode, and is counted down. */
    enum jitscope_frame_exit (*look_ahead)(const struct jitscope_code_view *view, uint64_t address,
                                           size_t *allowance, struct jitscope_frame_rule *rule_out);
    /* Moves a frame on to just after the next instruction that restores the stack pointer from the register
       in which hand-written code keeps it. Fails if there is none near. May be NULL. */
    bool (*skip_to_epilogue)(const struct jitscope_code_view *view, struct jitscope_frame_state *frame);
    /* For the instruction that holds an address, in code that has set its frame pointer. Where it cannot
       tell, any depth will do. It decodes the whole function, so keep the answer. */
    struct jitscope_frame_depth (*measure_frame)(const struct jitscope_code_view *view, uint64_t address);
    /* Whether the call before a return address leads to the function that holds `callee`, perhaps through
       stubs and tail calls. Keep this answer too. */
    enum jitscope_call_fit (*fit_call)(const struct jitscope_code_view *view, uint64_t return_address,
                                       uint64_t callee);
    /* For a whole function, with its bytes, that keeps a frame pointer whenever it has a frame. It decodes at
       most `allowance` instructions. */
    struct jitscope_return_place (*find_return_place)(const struct jitscope_range *code, uint64_t offset,
                                                      size_t allowance);
    /* Whether some memory holds the block that the C library puts at the outer end of a thread's stack. */
    bool (*holds_stack_end)(const struct jitscope_stack_copy *memory);

    /* The rest take the code from some instruction on, with its bytes. */

    /* How many bytes belong to the function that starts there; all, where it cannot tell. */
    size_t (*measure_function)(const uint8_t *code, size_t size);
    /* Finds the next direct call or jump from `*offset` on, and moves that past its start. It need not know
       where instructions start, so some targets may be false. */
    bool (*next_target)(const struct jitscope_range *code, uint64_t *offset, uint64_t *target_out);
    /* Fails unless there is a whole instruction. */
    bool (*decode)(const struct jitscope_range *code, struct jitscope_decoded *decoded_out);
    /* The same for one that is known to decode. Returns it as assemblers take it, to be freed. */
    char *(*spell)(const struct jitscope_range *code, bool att_syntax, struct jitscope_decoded *decoded_out);
};

/* These give NULL for a CPU that is not known. */
const struct jitscope_arch *jitscope_arch_find(uint32_t machine);
const struct jitscope_arch *jitscope_arch_named(const char *name);
const struct jitscope_arch *jitscope_arch_native(void);

/* For jitscope_elf_set_measure. */
jitscope_code_measure jitscope_arch_measure_function;

#endif
