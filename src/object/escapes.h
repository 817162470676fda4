/* Some compilers spell a name's characters outside ASCII as escapes in its symbol. These undo them, in place.
 */
#ifndef JITSCOPE_OBJECT_ESCAPES_H
#define JITSCOPE_OBJECT_ESCAPES_H

/* For a name that libiberty demangled. It leaves the rest of an identifier alone from the first "$uf6$". */
void jitscope_escapes_undo_rust(char *name);

/* For a name known to be numba's, which writes "_c3_b6" for the bytes of UTF-8. */
void jitscope_escapes_undo_numba(char *name);

/* GNAT writes "Uf6", "W8ba1" and "WW00020bb7". A symbol that does not look like one of its is left alone. */
void jitscope_escapes_undo_ada(char *symbol);

#endif
