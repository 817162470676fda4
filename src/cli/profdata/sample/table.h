/* The tables that llvm-profdata prints for sample profiles, whose last column is a function. */
#ifndef JITSCOPE_CLI_PROFDATA_SAMPLE_TABLE_H
#define JITSCOPE_CLI_PROFDATA_SAMPLE_TABLE_H

#include <stdio.h>

#include "pgo/sample/profile.h"

/* Set `out` and zero the rest to start. */
struct jitscope_sample_row {
    FILE *out;
    int width; /* so far */
};

/* Prints a cell, and then at least one space, up to the column at which the next starts. */
__attribute__((format(printf, 3, 4))) void jitscope_sample_row_cell(struct jitscope_sample_row *row,
                                                                    int next_column, const char *format, ...);

/* Prints an outermost function with its callers, safely for a terminal. */
void jitscope_sample_print_context(FILE *out, const struct jitscope_sample_names *names,
                                   const struct jitscope_sample_function *function);

#endif
