/* Carrying call targets and vtables from one run of a module to another, which was loaded elsewhere.
 *
 * Nearly always, all that a module's records name has moved by as much as the module, and an address between
 * two of those needs no search. Only a function that another module has overridden is a stray, which has to
 * be looked up. This allocates nothing and needs no libc.
 */
#ifndef JITSCOPE_FORMAT_PGO_PROFRAW_MOVE_H
#define JITSCOPE_FORMAT_PGO_PROFRAW_MOVE_H

#include "format/pgo/profraw_write.h"

struct jitscope_raw_move {
    const struct jitscope_raw_image *from, *to;
    uint64_t distance;
    struct jitscope_raw_span {
        uint64_t start, end;
    } own, strays; /* addresses in `from` */
};

/* The images must match, and outlive the move. */
void jitscope_raw_move_start(const struct jitscope_raw_image *from, const struct jitscope_raw_image *to,
                             struct jitscope_raw_move *move_out);

/* What a site would have seen in the other run. An address outside the module means nothing there, and
 * becomes JITSCOPE_OTHER_VALUES. */
uint64_t jitscope_raw_move_value(const struct jitscope_raw_move *move, uint64_t site, uint64_t value);

#endif
