/* Tables that say something about functions by their names, and the search through them. Patterns are those
 * of fnmatch, with FNM_EXTMATCH. */
#ifndef JITSCOPE_PROFILER_VM_RULES_H
#define JITSCOPE_PROFILER_VM_RULES_H

#include "base/strings.h"
#include "profiler/model/location.h"

/* It covers the functions that match all of the patterns that are given. A table ends with a zeroed one. */
struct jitscope_vm_rule {
    unsigned verdict;   /* a role or a purpose */
    const char *module; /* its base name, or its path if the pattern has a slash */
    const char *file;
    const char *name;

    /* For a purpose: what to call it, or how to make that of the function, in memory to be freed. */
    const char *label;
    char *(*spell)(const struct jitscope_function *function);
};

/* Patterns are slow, and a program may have 100,000 functions. So those of modules and files are tried once
 * for each pair of them, which leaves few rules for any name. Zero it to start. */
struct jitscope_vm_matcher {
    JITSCOPE_ARRAY(const struct jitscope_vm_rule *) rules;
    struct jitscope_strings places;                             /* pairs of a module and a file, by address */
    JITSCOPE_ARRAY(size_t) starts;                              /* of each place's candidates */
    JITSCOPE_ARRAY(const struct jitscope_vm_rule *) candidates; /* each place's end with NULL */
};

void jitscope_vm_matcher_free(struct jitscope_vm_matcher *matcher);

/* Adds a table, or NULL, after those that it has. Only before the first search. */
void jitscope_vm_matcher_add(struct jitscope_vm_matcher *matcher, const struct jitscope_vm_rule *table);

/* The first rule that covers the function, or NULL. Its texts must outlive the matcher. */
const struct jitscope_vm_rule *jitscope_vm_matcher_find(struct jitscope_vm_matcher *matcher,
                                                        const struct jitscope_function *function);

#endif
