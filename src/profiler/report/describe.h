/* How every view words the same things: a recording, a function, a place. */
#ifndef JITSCOPE_PROFILER_REPORT_DESCRIBE_H
#define JITSCOPE_PROFILER_REPORT_DESCRIBE_H

#include "base/json.h"
#include "profiler/report/grid.h"
#include "profiler/report/tally.h"

/* "native", "jit", "unnamed" or "ambiguous". */
const char *jitscope_kind_name(enum jitscope_function_kind kind);

double jitscope_seconds(uint64_t nanoseconds);

/* "s" unless the count is 1. */
const char *jitscope_plural(uint64_t count);

/* The lines above a table: what was run, how much was sampled, and what is filtered. */
void jitscope_describe_selection(const struct jitscope_selection *selection,
                                 const struct jitscope_terminal *terminal);
void jitscope_describe_notes(const struct jitscope_recording *recording,
                             const struct jitscope_terminal *terminal);
/* The line below a table that was not shown whole. */
void jitscope_describe_rest(size_t shown, size_t count, const struct jitscope_terminal *terminal);

/* Cells for a row that is a function or a line. */
void jitscope_describe_kind(struct jitscope_grid *grid, const struct jitscope_recording *recording,
                            const struct jitscope_row *row);
void jitscope_describe_place(struct jitscope_grid *grid, const struct jitscope_row *row);

/* Sets a count of samples, which has a fraction only if their periods were unequal. */
void jitscope_describe_samples_json(json_t *object, const char *key,
                                    const struct jitscope_recording *recording, uint64_t weight);
/* The members that begin a JSON report: samples, command, notes and so on. */
json_t *jitscope_describe_selection_json(const struct jitscope_selection *selection);
json_t *jitscope_describe_notes_json(const struct jitscope_recording *recording);
/* name, module, file, line, self and total. */
json_t *jitscope_describe_row_json(const struct jitscope_recording *recording,
                                   const struct jitscope_row *row);
/* The same with kind and inlined, for a row that is a function or a line. */
json_t *jitscope_describe_function_json(const struct jitscope_recording *recording,
                                        const struct jitscope_row *row);

/* symbol, tier, address, size, pid and route. */
json_t *jitscope_describe_compilation_json(const struct jitscope_compilation *compilation);

#endif
