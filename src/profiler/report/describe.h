/* How every view words the same things: a recording, a function, a place. */
#ifndef JITSCOPE_PROFILER_REPORT_DESCRIBE_H
#define JITSCOPE_PROFILER_REPORT_DESCRIBE_H

#include "base/json.h"
#include "profiler/report/grid.h"
#include "profiler/report/tally.h"

/* As JSON spells them. */
const char *jitscope_kind_name(enum jitscope_function_kind kind);
const char *jitscope_state_name(enum jitscope_sample_state state);

double jitscope_seconds(uint64_t nanoseconds);

/* "s" unless the count is 1. */
const char *jitscope_plural(uint64_t count);

/* "0.08 s user, 0.83 s system", to be freed; or NULL if that is not known. */
char *jitscope_describe_cpu_split(const struct jitscope_recording *recording);
/* A sentence on the idle time that is left out, to be freed; or NULL if none is. */
char *jitscope_describe_idle(const struct jitscope_selection *selection);
/* For wall time, lines that give each state's part of it, and what is left out. */
void jitscope_describe_wall_time(const struct jitscope_selection *selection, const char *prefix,
                                 const struct jitscope_terminal *terminal);

/* A sentence that names the filter's options, to be freed; or NULL if there is no filter. */
char *jitscope_describe_filter(const struct jitscope_selection *selection);
/* A sentence on the program's view, or NULL in the machine's. */
const char *jitscope_describe_view(const struct jitscope_selection *selection);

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
json_t *jitscope_describe_seconds_json(const struct jitscope_recording *recording, uint64_t weight);
/* The seconds in each state. */
json_t *jitscope_describe_states_json(const struct jitscope_recording *recording,
                                      const uint64_t weights[JITSCOPE_STATE_COUNT]);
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
