/* Probes: the calls to llvm.instrprof intrinsics in a module, and the profile records that they describe. */
#ifndef JITSCOPE_PGO_LLVM_PROBES_H
#define JITSCOPE_PGO_LLVM_PROBES_H

#include <jitscope/llvm.h>
#include <jitscope/runtime.h>

#include "base/strings.h"
#include "pgo/llvm/ir.h"

#define JITSCOPE_PROBE_PREFIX "llvm.instrprof."

enum jitscope_probe_kind {
    JITSCOPE_PROBE_INCREMENT,
    JITSCOPE_PROBE_STEP,
    JITSCOPE_PROBE_COVER,
    JITSCOPE_PROBE_TIMESTAMP,
    JITSCOPE_PROBE_VALUE,
    JITSCOPE_PROBE_BITMAP_SIZE,
    JITSCOPE_PROBE_BITMAP_UPDATE,
    JITSCOPE_PROBE_KINDS
};

/* The operands of the intrinsics. All start with a name and a hash. */
enum { JITSCOPE_PROBE_NAME, JITSCOPE_PROBE_HASH };
enum { JITSCOPE_COUNTER_TOTAL = 2, JITSCOPE_COUNTER_INDEX, JITSCOPE_COUNTER_STEP };
enum { JITSCOPE_VALUE_SEEN = 2, JITSCOPE_VALUE_KIND, JITSCOPE_VALUE_SITE };
enum { JITSCOPE_BITMAP_BITS = 2, JITSCOPE_BITMAP_VECTOR };

struct jitscope_probe {
    LLVMValueRef call;
    enum jitscope_probe_kind kind;
    size_t record;
};

/* Zero it to start. */
struct jitscope_probes {
    JITSCOPE_ARRAY(struct jitscope_probe) calls;
    JITSCOPE_ARRAY(struct jitscope_rt_layout) records; /* record N has name number N + 1 */
    struct jitscope_strings names;
    struct jitscope_table records_by_function; /* to the name's number */
};

/* Finds and checks a module's probes, but for those that an excluded function has of its own. */
int jitscope_probes_scan(LLVMModuleRef module, const struct jitscope_llvm_log *log,
                         struct jitscope_probes *probes);
void jitscope_probes_free(struct jitscope_probes *probes);

/* An operand that the scan found to be a constant. */
static inline uint64_t jitscope_probe_number(LLVMValueRef call, unsigned operand) {
    return LLVMConstIntGetZExtValue(LLVMGetOperand(call, operand));
}

/* Whether a function has asked for no probes. */
static inline bool jitscope_probes_excluded(LLVMValueRef function) {
    return jitscope_ir_has_attribute(function, "noprofile") ||
           jitscope_ir_has_attribute(function, "skipprofile");
}

/* The name that pgo-instr-gen gives a function, to be freed; NULL when memory runs out. */
char *jitscope_probes_function_name(LLVMValueRef function);

#endif
