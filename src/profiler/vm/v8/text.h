/* V8's strings: of one or two bytes a unit, and flat, joined, sliced, forwarded or held outside the heap. */
#ifndef JITSCOPE_PROFILER_VM_V8_TEXT_H
#define JITSCOPE_PROFILER_VM_V8_TEXT_H

#include "profiler/vm/v8/heap.h"

enum { JITSCOPE_V8_NO_STRING = -1, JITSCOPE_V8_UNREADABLE = -2 };

/* In UTF-16 units, or one of those two. */
int64_t jitscope_v8_text_length(struct jitscope_v8_heap *heap, uint64_t string);

/* Reads units that must all be within the string. */
bool jitscope_v8_text_read(struct jitscope_v8_heap *heap, uint64_t string, size_t start, size_t count,
                           uint16_t *units);

/* The same in Latin-1. Fails for a string that has two bytes a unit. */
bool jitscope_v8_text_read_narrow(struct jitscope_v8_heap *heap, uint64_t string, size_t start, size_t count,
                                  char *bytes);

/* The string as UTF-8, to be freed; or NULL. A long one is cut, and ends with an ellipsis. */
char *jitscope_v8_text_copy(struct jitscope_v8_heap *heap, uint64_t string);

/* The same for a field that may hold something else, such as `undefined`, for which it gives "". */
char *jitscope_v8_text_copy_optional(struct jitscope_v8_heap *heap, uint64_t field);

#endif
