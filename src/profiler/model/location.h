/* Where samples were taken: functions, their compilations, and places in those.
 *
 * Parts refer to each other by index in a recording's tables. Texts are never NULL ("" if unknown), equal
 * texts are equal pointers, and they may hold any bytes: show them through base/text.h. */
#ifndef JITSCOPE_PROFILER_MODEL_LOCATION_H
#define JITSCOPE_PROFILER_MODEL_LOCATION_H

#include <jitscope/code.h>

#include "object/compiler_info.h"
#include "profiler/model/terms.h"

#define JITSCOPE_NEVER UINT64_MAX

enum jitscope_function_kind {
    JITSCOPE_FUNCTION_NATIVE,
    JITSCOPE_FUNCTION_JIT,
    JITSCOPE_FUNCTION_UNNAMED,   /* "[unknown]": code in no file, which nothing described */
    JITSCOPE_FUNCTION_AMBIGUOUS, /* "[ambiguous: a | b]": a perf map gave several names and no way to choose
                                  */
    JITSCOPE_FUNCTION_KERNEL,    /* one of the kernel's, or a mark (mark.h) that stands for them */
    JITSCOPE_FUNCTION_OFF_CPU,   /* the mark of a thread that waits or is runnable */
    JITSCOPE_FUNCTION_UNSAMPLED, /* the mark of time that has no stack */
    JITSCOPE_FUNCTION_RUNTIME,   /* in the program's view, a sum such as "[garbage collection]" */
};

/* What a person calls a function: all of its compilations, tiers and inlined copies, in every process. */
struct jitscope_function {
    const char *name;   /* demangled, and without the runtime's tier mark or location */
    const char *module; /* a binary's path, the JIT's own module name, or "[jit]" */
    const char *file;
    uint32_t line;
    uint32_t column;  /* 0 unless its runtime tells the functions of one line apart */
    bool shares_line; /* with a namesake, so that people need the column too */
    bool is_mark;
    enum jitscope_function_kind kind;
    const char *linkage_name; /* its symbol; "" if that is its name, or unknown */
};

/* A place that the code calls or jumps to, outside itself. */
struct jitscope_label {
    uint64_t address;
    const char *name;
};

struct jitscope_details {
    /* Ranges (as first loaded; `bytes` is NULL if they were not saved), lines and inlined calls. Texts in it
       may be NULL, as in <jitscope/code.h>; format/profiler/code.h answers questions about it. */
    struct jitscope_code code;
    struct jitscope_compiler_info info;
    const struct jitscope_label *labels;
    size_t label_count;
};

enum jitscope_frame_kind {
    JITSCOPE_FRAME_NATIVE,
    JITSCOPE_FRAME_JIT,
    JITSCOPE_FRAME_INTERPRETED,
    JITSCOPE_FRAME_KERNEL,
};

enum jitscope_frame_owner {
    JITSCOPE_OWNER_PROGRAM,
    JITSCOPE_OWNER_RUNTIME, /* a language's VM, with the stubs that it generates; and the kernel */
};

/* One body of machine code. Every JIT compilation is here once, however many routes reported it; a function
   of a binary, of a JIT's ELF object or from a VM's memory is here only if it has samples, and native
   addresses are those of its file. */
struct jitscope_compilation {
    const char *symbol; /* the name as reported */
    const char *tier;
    const char *build_id;                   /* of its module, in hexadecimal */
    const struct jitscope_details *details; /* NULL without samples, unless JITSCOPE_LOAD_ALL_DETAILS */
    uint64_t address;                       /* of the entry point, when first loaded */
    uint64_t loaded;
    uint64_t unloaded; /* or JITSCOPE_NEVER */
    uint32_t size;
    uint32_t function;
    uint32_t pid; /* 0 for native code */
    uint32_t
        isolate; /* tells apart the parts of a process that each compile for themselves; 0 if it has none */
    enum jitscope_route route : 8;
    enum jitscope_frame_kind frame_kind : 8; /* of its frames */
    enum jitscope_frame_owner owner : 8;
    bool is_duplicate; /* it was also read from its VM's memory, and that one has the samples */
    bool is_in_object; /* a JIT described it as part of an ELF image */
    bool is_osr;       /* it is entered in mid-loop, by on-stack replacement */
};

/* An interpreter's bytecode is listed among the compilations, for its tier and its lines, but is none. */
static inline bool jitscope_compilation_is_bytecode(const struct jitscope_compilation *compilation) {
    return compilation->route == JITSCOPE_ROUTE_MEMORY &&
           compilation->frame_kind == JITSCOPE_FRAME_INTERPRETED;
}

static inline bool jitscope_compilation_is_jits(const struct jitscope_compilation *compilation) {
    return compilation->route != JITSCOPE_ROUTE_BINARY && !compilation->is_duplicate &&
           !jitscope_compilation_is_bytecode(compilation);
}

/* One level of a stack as the source sees it. */
struct jitscope_frame {
    const char *file;
    uint32_t line; /* where this function was: the sampled line, or the line of its call */
    uint32_t column;
    uint32_t discriminator; /* tells apart the blocks of one line */
    uint32_t function;
    enum jitscope_frame_kind kind : 8;
    enum jitscope_frame_owner owner : 8;
    bool inlined;
};

/* One level of a stack as the machine sees it: an instruction, and the functions active there. */
struct jitscope_site {
    uint32_t compilation; /* or JITSCOPE_NONE */
    uint32_t offset;      /* within the instruction, counted as line rows are; for a caller, within its call.
        With no compilation, its function. */
    uint32_t
        first_frame; /* `frames` from here: the compiled function first, the innermost inlined call last */
    uint32_t frame_count; /* at least 1 */
};

#endif
