/* Works out how far the symbols reach that have no size, as those of hand-written assembly often do. */
#ifndef JITSCOPE_OBJECT_SYMBOL_SIZES_H
#define JITSCOPE_OBJECT_SYMBOL_SIZES_H

#include "object/frame_entries.h"
#include "object/image.h"
#include "object/symbols.h"

/* Sorts the symbols, once all are added. One with no size is dropped if it lies within a function. Otherwise
 * it ends with its section, at the next symbol, where its unwind entry ends or another starts, and where
 * `measure`, which may be NULL, says that its code does. */
void jitscope_symbol_sizes_settle(struct jitscope_symbols *symbols,
                                  const struct jitscope_frame_entries *frames,
                                  jitscope_code_measure *measure);

#endif
