/* The BEAM's names for its code. */
#ifndef JITSCOPE_PROFILER_VM_BEAM_SYMBOL_H
#define JITSCOPE_PROFILER_VM_BEAM_SYMBOL_H

#include "profiler/vm/vm.h"

#define JITSCOPE_BEAM_MAP_PREFIX "$"

/* Whether the code is the emulator's own, and no Erlang function. */
bool jitscope_beam_symbol_is_fragment(const char *name, size_t length);

/* For a perf map or a jitdump, as `parse_symbol` in module.h. */
bool jitscope_beam_symbol_parse(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed);

#endif
