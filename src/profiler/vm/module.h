/* What a VM's module gives to the table. Only this folder includes it. Patterns are those of fnmatch, with
 * FNM_EXTMATCH. */
#ifndef JITSCOPE_PROFILER_VM_MODULE_H
#define JITSCOPE_PROFILER_VM_MODULE_H

#include "profiler/vm/dump.h"
#include "profiler/vm/package.h"
#include "profiler/vm/purpose.h"
#include "profiler/vm/reader.h"
#include "profiler/vm/role.h"
#include "profiler/vm/vm.h"

#define JITSCOPE_VM_C_LIBRARY "@(libc.so*|libc-[0-9]*|lib@(pthread|rt|m|dl)[.-]*|ld-*.so*)"

/* In a setting's value and advice, this stands for the path of its `collector`. */
#define JITSCOPE_VM_COLLECTOR "<collector>"

enum jitscope_vm_placing {
    JITSCOPE_VM_UNLESS_SET,
    JITSCOPE_VM_AFTER_FOLDERS,
    JITSCOPE_VM_BEFORE_FOLDERS_OR_DEFAULT, /* an empty last folder stands for the default */
};

/* A way to make a VM describe its code.
 *
 * Every descendant of the program inherits a variable, and may outlive us. So a variable must not make a VM
 * print, fail or write a file. An argument reaches only the process that the run lasts for, so it may ask for
 * a perf map, which we unlink at first sight. Any other switch is only advice. */
struct jitscope_vm_setting {
    const char *name;  /* of the runtime, for the user */
    const char *files; /* a pattern for the name of a binary that shows a process to be this runtime */
    const char *holds; /* a text that the binary must also contain, for a switch that not all builds have */

    /* For unnamed code: the exact switch. Of several settings that match, the last counts. */
    const char *advice;
    const char *excuse; /* in its place, if we did set the variable */

    const char *collector; /* in lib/jitscope; a text that needs it cannot be used without it */
    const char *reserved;  /* characters that its path may not hold */

    const char *variable; /* or NULL */
    const char *value;
    enum jitscope_vm_placing placing;
    const char *yields_to;              /* another variable, by which the user has already chosen */
    bool (*suits)(const char *command); /* NULL if it suits every command */

    const char *argument;                           /* or NULL */
    size_t (*place_argument)(char *const *command); /* before which word it goes; 0 to leave it out */
};

/* How a VM's jitdump departs from perf's specification. */
struct jitscope_vm_dialect {
    bool (*wrote)(const struct jitscope_jitdump_header *header, const char *path);
    bool biases_rows;
    bool has_isolates;                                                  /* each thread compiles for itself */
    bool (*is_osr)(uint32_t machine, const struct jitscope_code *code); /* or NULL */
    /* If its rows need mending: the state for one dump, and jitscope_vm_dump_mend with that state. */
    void *(*create)(void);
    void (*destroy)(void *state);
    void (*mend)(void *state, const char *symbol, struct jitscope_vm_rows *rows);
};

/* Any member may be NULL. */
struct jitscope_vm {
    const char *binaries; /* a pattern for the base names of its own binaries */
    const char *entry;    /* how the name starts of a function that shows its binary under any other name */
    const struct jitscope_vm_reader *reader;

    const struct jitscope_vm_setting *settings; /* ends with one that has no name */
    const struct jitscope_vm_dialect *dialect;
    const struct jitscope_vm_rule *roles;
    const struct jitscope_vm_rule *purposes;

    const char *package_folder; /* how the path of the folder for installed packages ends, with a slash */
    struct jitscope_vm_package (*name_package)(const struct jitscope_function *function);

    /* Says whether the symbol is spelled as this VM does, and only then changes `parsed`, which starts with
       the whole symbol for a name. It sees every symbol, so it must refuse those of others at a glance. */
    bool (*parse_symbol)(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed);
    /* As jitscope_vm_symbol_detach_script, for a symbol that it claimed. */
    char *(*detach_script)(const char *symbol, const char *name, const char *script);
    const char *perf_map_prefix; /* before the names in its perf map, but not before those in its jitdump */
};

/* table.c; ends with NULL. */
extern const struct jitscope_vm *const jitscope_vms[];

#endif
