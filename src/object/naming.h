/* Names and paths out of DWARF. Each is worked out once and lasts as long as the image. Zero it to start.
 *
 * A function is spelled the same inlined and out of line. When memory runs out, results are NULL and `failed`
 * is set.
 */
#ifndef JITSCOPE_OBJECT_NAMING_H
#define JITSCOPE_OBJECT_NAMING_H

#include "base/buffer.h"
#include "base/strings.h"
#include "object/units.h"

struct jitscope_naming {
    struct jitscope_strings texts;
    struct jitscope_table names; /* by the address of a declaration or a symbol */
    bool failed;
};

void jitscope_naming_free(struct jitscope_naming *naming);

/* Makes a text last as long as the others. Frees the buffer. */
const char *jitscope_naming_keep(struct jitscope_naming *naming, struct jitscope_buffer *text);

/* The source name behind a symbol of the image, and the name of a PLT stub that leads to one. */
const char *jitscope_naming_symbol(struct jitscope_naming *naming, const char *symbol);
const char *jitscope_naming_stub(struct jitscope_naming *naming, const char *symbol);

/* The name of a function or an inlined call in `unit`, or NULL. */
const char *jitscope_naming_function(struct jitscope_naming *naming, const struct jitscope_symbols *symbols,
                                     const struct jitscope_unit *unit, Dwarf_Die *entry);

/* The entry that says where such a function is defined: itself, or for a lambda of gcc's, its class. */
Dwarf_Die jitscope_naming_placed_entry(struct jitscope_naming *naming, Dwarf_Die *entry);

/* The symbol that DWARF gives for such an entry, or NULL if it has none or that is the same as `name`. */
const char *jitscope_naming_linkage_name(Dwarf_Die *entry, const char *name);

/* A path from a unit's line table, which may be NULL, joined to the folder of the compilation. */
const char *jitscope_naming_path(struct jitscope_naming *naming, Dwarf_Die *unit_entry, const char *path);

#endif
