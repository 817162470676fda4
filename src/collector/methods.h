/* Methods that a program describes bit by bit, as Intel's and OProfile's interfaces have it.
 *
 * Neither says when a description is complete, and the program may be killed at any time. So a method is
 * reported at once, and again, marked as late, when more is known of it. Zero the struct and set `agent` to
 * start. Functions return 0 or a negative errno.
 */
#ifndef JITSCOPE_COLLECTOR_METHODS_H
#define JITSCOPE_COLLECTOR_METHODS_H

#include <jitscope/jitscope.h>

#include "base/range_tree.h"
#include "base/table.h"
#include "collector/assembly.h"

enum {
    /* Inlined calls that may wait for their parents at one time. */
    JITSCOPE_METHODS_MAX_ORPHANS = 1 << 16,
    /* A method with more parts than this is not reported again for each new one, which would take quadratic
       time, but when it has doubled, or at the next flush. */
    JITSCOPE_METHODS_PROMPT_PARTS = 64,
};

struct jitscope_methods {
    struct jitscope_agent *agent;
    struct jitscope_table by_id;   /* a method's first run, or the latest inlined call */
    struct jitscope_table orphans; /* by the id of the parent that they wait for */
    size_t orphan_count;
    struct jitscope_range_tree runs;
    struct jitscope_method *unflushed;
    struct jitscope_assembly assembly;
};

/* Unloads every method. */
void jitscope_methods_free(struct jitscope_methods *methods);

/* Adds a copy of a part. A run of code unloads the methods that it overlaps, and then joins the method that
   has its id, if there still is one. An inlined call may come before its parent. */
int jitscope_methods_add(struct jitscope_methods *methods, const struct jitscope_part *part);

/* The run of code that holds an address, or NULL. It lasts until the next change. */
const struct jitscope_part *jitscope_methods_run_at(struct jitscope_methods *methods, uint64_t address);

/* Gives lines to a run that `jitscope_methods_run_at` found. */
int jitscope_methods_set_lines(struct jitscope_methods *methods, const struct jitscope_part *run,
                               const struct jitscope_line *lines, size_t count);

/* Reports a method afresh, since its code has changed. */
int jitscope_methods_update(struct jitscope_methods *methods, uint64_t id);
int jitscope_methods_unload(struct jitscope_methods *methods, uint64_t id);

/* Reports what was held back. Any change to another method does this too. */
void jitscope_methods_flush(struct jitscope_methods *methods);

#endif
