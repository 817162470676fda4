/* Source names from symbols. A compiler's clones, such as `f.cold` and `f.isra.0`, get their function's name.
 */
#ifndef JITSCOPE_OBJECT_DEMANGLE_H
#define JITSCOPE_OBJECT_DEMANGLE_H

#include <stdbool.h>

/* Whether a symbol begins as those of C++ and Rust do. */
bool jitscope_demangle_applies(const char *symbol);

/* The source spelling of a C++ or Rust symbol, to be freed; NULL if it is neither. */
char *jitscope_demangle(const char *symbol);

/* The same for a symbol of any language; NULL only when memory runs out. */
char *jitscope_demangle_function(const char *symbol);

#endif
