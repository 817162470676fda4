/* The stubs through which a binary calls other libraries. They have no symbols, and with some linkers no
 * unwind data. Zero it to start. */
#ifndef JITSCOPE_OBJECT_PLT_H
#define JITSCOPE_OBJECT_PLT_H

#include "base/table.h"
#include "object/arch/arch.h"
#include "object/symbols.h"

struct jitscope_plt {
    const struct jitscope_layout *layout;
    const struct jitscope_stub_reader *stubs; /* or NULL */
    JITSCOPE_ARRAY(struct jitscope_plt_section) sections;
    bool has_slots;
    struct jitscope_table slots; /* by address: the section and the index of its relocation */
};

struct jitscope_stub {
    struct jitscope_interval span;
    const char *section;
    const char *symbol; /* that it leads to; NULL if there is none, or it has only a `resolver` */
    uint64_t resolver;  /* the function that chooses where it leads, or 0 */
    int pushed_words;   /* above the return address, at the address asked about; or -1 if unknown */
};

/* Returns 0 or -ENOMEM. */
int jitscope_plt_load(struct jitscope_plt *plt, const struct jitscope_layout *layout);
void jitscope_plt_free(struct jitscope_plt *plt);

/* Fails if the address is in no PLT. Code there that is no stub, such as the common start, leads to nothing.
 */
bool jitscope_plt_find(struct jitscope_plt *plt, uint64_t address, struct jitscope_stub *stub_out);

#endif
