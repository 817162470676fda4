/* The stubs through which an x86-64 binary calls other libraries. They have no symbols of their own. */
#ifndef JITSCOPE_OBJECT_PLT_H
#define JITSCOPE_OBJECT_PLT_H

#include "object/symbols.h"

/* The symbol that the stub at an address jumps to, or NULL. */
const char *jitscope_plt_target(const struct jitscope_layout *layout, const struct jitscope_symbols *symbols,
                                uint64_t address, struct jitscope_interval *stub_out);

#endif
