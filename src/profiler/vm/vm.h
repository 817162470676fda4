/* All that jitscope knows of particular language runtimes, which this folder calls VMs.
 *
 * Each VM is one file or folder that fills in a `struct jitscope_vm` (module.h), and one row of table.c. The
 * rest of the profiler never names one. It asks a question, and the table is searched for a VM with an
 * answer:
 *
 * - reader.h: what its frames are, by its own structures in a running process;
 * - runtimes.h: which switches make it describe its code, and whether a process is one of its own;
 * - dump.h: what is wrong with the jitdump that it wrote;
 * - this file: what its symbols mean, and which binaries are its own;
 * - role.h: which of its functions wait for work, and which only serve their callers;
 * - purpose.h: what those are doing, in the words of its language;
 * - package.h: which functions are a program's dependencies;
 * - script_name.h: how much of a script's name is safe to show.
 *
 * The functions in this file keep no state, so any thread may call them.
 */
#ifndef JITSCOPE_PROFILER_VM_VM_H
#define JITSCOPE_PROFILER_VM_VM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* What a VM packed into the one name that perf's formats allow. `name` and `file` need not end with a NUL,
 * and last until the symbol's text is freed or this is. `name` is the very text that was given only if
 * nothing was taken off it or mended. */
struct jitscope_vm_symbol {
    const char *name;
    size_t name_length;
    const char *file; /* or NULL; a path, if it was given as a file: URL */
    size_t file_length;
    uint32_t line;
    uint32_t column;
    const char *tier;    /* a constant, or NULL */
    bool is_interpreted; /* the code only stands on the stack for a function that an interpreter runs */
    bool is_runtime;     /* the VM's own generated code, not the program's */
    bool may_be_data;    /* a perf map's entry of this name may be bytecode, which is never executed */
    bool is_pattern;     /* the name quotes a regular expression, which may be run-time data */
    bool is_torn;        /* that pattern has several lines, which may have passed for lines of a perf map */
    bool is_osr;         /* the code is entered in mid-loop */

    /* For a VM whose isolates each compile for themselves. */
    bool opens_isolate;        /* each announces such code as it starts, before any of its own */
    bool is_announced_by_each; /* each that uses it does so once, and where it lies tells nothing */
    uint64_t
        isolate_span; /* if the code is one isolate's own, the size of the range that such code lies in */

    const struct jitscope_vm *vm; /* the one that spells names so, or NULL */
    char *mended_name, *mended_file;
};

/* `module` is the one that the code was reported with, or "". A symbol that no VM claims is its own name,
 * and costs a few comparisons of characters for each VM. Names are not demangled. */
struct jitscope_vm_symbol jitscope_vm_symbol_parse(const char *symbol, const char *module);
void jitscope_vm_symbol_free(struct jitscope_vm_symbol *symbol);

/* Where a script's name has spaces, some of it may have been taken for the function's. Given the name and
 * the script that `symbol` was parsed into, returns the function's own name, to be freed; or NULL if nothing
 * of the script can be in it. */
char *jitscope_vm_symbol_detach_script(const char *symbol, const char *name, const char *script);

/* Whether a perf map's name and another route's are one function's. */
bool jitscope_vm_names_match(const char *in_perf_map, const char *other);

/* Whether a binary is a VM's own, by its path. This matches patterns: ask once for each binary. */
bool jitscope_vm_owns_binary(const char *path);

/* Whether a native function shows its binary to be a VM's own, whatever that is called. */
bool jitscope_vm_is_entry(const char *name);

/* The reader of the VM that a binary holds, or NULL. */
const struct jitscope_vm_reader *jitscope_vm_find_reader(const char *path, bool is_program,
                                                         bool (*exports)(void *binary, const char *symbol),
                                                         void *binary);

#endif
