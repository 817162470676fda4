/* Whether a word of the stack can be a return address. */
#ifndef JITSCOPE_PROFILER_UNWIND_RETURN_ADDRESS_H
#define JITSCOPE_PROFILER_UNWIND_RETURN_ADDRESS_H

#include "profiler/unwind/table.h"

static inline bool jitscope_is_signal_return(struct jitscope_unwind_table *table, uint64_t address) {
    const struct jitscope_frame_rule *rule = jitscope_unwind_table_rule(table, address - 1);
    return rule && rule->is_signal;
}

static inline bool jitscope_is_return_address(struct jitscope_unwind_table *table, uint64_t address) {
    return jitscope_unwind_table_origin(table, address - 1) != JITSCOPE_NOT_CODE &&
           (jitscope_unwind_table_call_before(table, address) != JITSCOPE_CALL_NONE ||
            jitscope_is_signal_return(table, address));
}

/* In generated code any address will do: some interpreters choose where calls return. */
static inline bool jitscope_may_follow_frame_pointer(struct jitscope_unwind_table *table, uint64_t address) {
    return jitscope_unwind_table_origin(table, address - 1) == JITSCOPE_CODE_GENERATED ||
           jitscope_is_return_address(table, address);
}

#endif
