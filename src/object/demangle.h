#ifndef JITSCOPE_OBJECT_DEMANGLE_H
#define JITSCOPE_OBJECT_DEMANGLE_H

/* The source spelling of a C++ or Rust symbol, to be freed; NULL if it is neither. */
char *jitscope_demangle(const char *symbol);

#endif
