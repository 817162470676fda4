/* Reads code objects.
 *
 * One that is freed often has its address taken by the next, and so do its strings. A code object is
 * therefore known by an identity, which is a hash of its fields and of the text of its name and file.
 */
#ifndef JITSCOPE_PROFILER_VM_CPYTHON_CODE_H
#define JITSCOPE_PROFILER_VM_CPYTHON_CODE_H

#include "profiler/vm/cpython/strings.h"

/* No hash is one of these. */
enum {
    JITSCOPE_CPYTHON_NOT_CODE,   /* whatever pointed to it is not to be believed */
    JITSCOPE_CPYTHON_UNREADABLE, /* code with no name or file that can be read */
    JITSCOPE_CPYTHON_SHIM,       /* the interpreter's own, which tracebacks leave out as well */
    JITSCOPE_CPYTHON_FIRST_IDENTITY,
};

enum { JITSCOPE_CPYTHON_CODES_AT_ONCE = 32 };

struct jitscope_cpython_code {
    uint64_t address;
    uint32_t copy_index; /* which thread's copy of the bytecode is wanted */

    /* The rest is filled in. */
    uint64_t identity;
    uint64_t bytecode, copy; /* addresses, from 3.11; `copy` may be 0 */
    uint64_t unit_count;     /* from 3.11 */
    uint64_t line_table;
    uint32_t first_line;
    bool has_executors; /* CPython's JIT has compiled some of it */
    const struct jitscope_cpython_string *name, *file;
};

/* Set `count`, and the first two members of each code. It is large, and needs no clearing. */
struct jitscope_cpython_codes {
    size_t count;
    struct jitscope_cpython_code items[JITSCOPE_CPYTHON_CODES_AT_ONCE];
    struct jitscope_cpython_string strings[2 * JITSCOPE_CPYTHON_CODES_AT_ONCE];
};

/* Takes two reads for them all. `code_type` remembers PyCode_Type, and starts as 0. */
void jitscope_cpython_codes_read(struct jitscope_cpython_codes *codes,
                                 const struct jitscope_cpython_layout *layout,
                                 const struct jitscope_vm_memory *memory, uint64_t *code_type);

/* All that is needed to name a code object's frames. It is padded to whole words. */
struct __attribute__((may_alias)) jitscope_cpython_description {
    uint64_t identity;
    uint64_t address;
    uint32_t first_line;
    uint32_t name_size, file_size; /* with their NULs */
    uint32_t line_table_size;
    char bytes[]; /* those three */
};

static inline size_t
jitscope_cpython_description_words(const struct jitscope_cpython_description *description) {
    size_t size = sizeof *description + (size_t)description->name_size + description->file_size +
                  description->line_table_size;
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

/* For code that has an identity. Returns how many words it wrote: 0 if it lacks room, or cannot read it all.
 */
size_t jitscope_cpython_code_describe(const struct jitscope_cpython_code *code,
                                      const struct jitscope_cpython_layout *layout,
                                      const struct jitscope_vm_memory *memory, uint64_t *words, size_t room);

#endif
