/* What has been learnt about instructions, in a cache of fixed size. */
#ifndef JITSCOPE_PROFILER_UNWIND_TABLE_H
#define JITSCOPE_PROFILER_UNWIND_TABLE_H

#include "profiler/arch/arch.h"
#include "profiler/unwind/frame.h"

struct jitscope_guess {
    enum jitscope_frame_exit exit;
    const struct jitscope_frame_rule *rule; /* NULL if the exit is unknown */
};

struct jitscope_unwind_table;

struct jitscope_unwind_table *jitscope_unwind_table_create(void);
void jitscope_unwind_table_destroy(struct jitscope_unwind_table *table);

/* Sets the CPU, the process and the time that the questions below are about. Returns a number that changes
 * when the rules given so far cease to exist. */
unsigned jitscope_unwind_table_begin(struct jitscope_unwind_table *table, const struct jitscope_arch *arch,
                                     const struct jitscope_code_view *view, uint64_t time);

enum jitscope_code_origin jitscope_unwind_table_origin(struct jitscope_unwind_table *table, uint64_t address);

/* The rule that unwind data gives for an address, or NULL. */
const struct jitscope_frame_rule *jitscope_unwind_table_rule(struct jitscope_unwind_table *table,
                                                             uint64_t address);

/* The rule that a frame's coming instructions imply. */
struct jitscope_guess jitscope_unwind_table_guess(struct jitscope_unwind_table *table,
                                                  const struct jitscope_frame_state *frame);

/* Notes that a frame was seen to keep a frame pointer, which spares a guess later. */
void jitscope_unwind_table_note_frame_pointer(struct jitscope_unwind_table *table,
                                              const struct jitscope_frame_state *frame);

/* The instruction that ends at a return address. */
enum jitscope_call_kind jitscope_unwind_table_call_before(struct jitscope_unwind_table *table,
                                                          uint64_t return_address);

/* As `measure_frame` and `fit_call` of the CPU. */
struct jitscope_frame_depth jitscope_unwind_table_depth(struct jitscope_unwind_table *table,
                                                        uint64_t address);
enum jitscope_call_fit jitscope_unwind_table_fit(struct jitscope_unwind_table *table, uint64_t return_address,
                                                 uint64_t callee);

#endif
