/* Positions for code in which V8 knows them only at some points: its calls, and the checks that may fail.
 *
 * What lies between two points is given only what they have in common: the inlined call that holds both, and
 * a line if they are on the same one. So it may count towards a caller, but not towards a stranger.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_POINTS_H
#define JITSCOPE_PROFILER_VM_V8_POINTS_H

#include "profiler/vm/v8/function.h"

struct jitscope_v8_jump {
    uint32_t end, target; /* offsets in the code */
    bool is_conditional;
};

/* Zero it to start. */
struct jitscope_v8_points {
    struct jitscope_v8_positions known;            /* each at the last byte of an instruction */
    JITSCOPE_ARRAY(struct jitscope_v8_jump) jumps; /* in order */
    bool checks_at_loop_end;                       /* for an interrupt; otherwise anywhere in the loop */
};

void jitscope_v8_points_add(struct jitscope_v8_points *points, uint32_t offset,
                            struct jitscope_v8_position position);

/* Frees the points. `functions` are the code's own, and then one for each inlined call. */
struct jitscope_v8_positions jitscope_v8_points_spread(struct jitscope_v8_points *points,
                                                       const struct jitscope_v8_function *functions,
                                                       size_t function_count);

#endif
