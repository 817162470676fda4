/* The variables of the program to be launched. */
#ifndef JITSCOPE_PROFILER_PROCESS_ENVIRONMENT_H
#define JITSCOPE_PROFILER_PROCESS_ENVIRONMENT_H

#include "base/array.h"

struct jitscope_environment {
    JITSCOPE_ARRAY(char *) entries; /* "NAME=value", and a last NULL */
};

/* Starts as a copy of our own. */
void jitscope_environment_init(struct jitscope_environment *environment);
void jitscope_environment_free(struct jitscope_environment *environment);

/* NULL if it is not set. */
const char *jitscope_environment_get(const struct jitscope_environment *environment, const char *name);

void jitscope_environment_set(struct jitscope_environment *environment, const char *name, const char *value);

/* The path by which a shell would run a command's first word, to be freed; or NULL. */
char *jitscope_environment_find_program(const char *word);

/* A shell puts the path of what it runs in `_`, and some programs take their own name from there. If that is
   our path, this makes it the program's. */
void jitscope_environment_name_program(struct jitscope_environment *environment, const char *word);

#endif
