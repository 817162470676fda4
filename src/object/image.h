/* An ELF image, and the functions in it. Symbols and DWARF are read only when first needed.
 *
 * One thread at a time may use an image. Addresses are the image's own: those of a binary's program headers.
 */
#ifndef JITSCOPE_OBJECT_IMAGE_H
#define JITSCOPE_OBJECT_IMAGE_H

#include <stdbool.h>

#include <jitscope/code.h>

#include "base/error.h"

struct jitscope_image;

/* Takes over `fd`, also on failure. `path` leads to separate debug files, which are never fetched from a
 * network. */
int jitscope_image_open_file(int fd, const char *path, struct jitscope_error *error,
                             struct jitscope_image **image_out);

/* The same for a linked image in memory, such as the vDSO. Copies the bytes. */
int jitscope_image_open_memory(const void *bytes, size_t size, struct jitscope_error *error,
                               struct jitscope_image **image_out);
void jitscope_image_close(struct jitscope_image *image);

/* The address of a file offset. Fails outside the executable segments. */
bool jitscope_image_address_of_offset(struct jitscope_image *image, uint64_t file_offset,
                                      uint64_t *address_out);

/* Describes the function that holds an address: demangled name, ranges with their bytes, definition, lines
 * and inlined calls. Code with no symbol is never given a neighbour's name: its `name` is NULL and its one
 * range is that of its unwind entry. The result is lent until the next call.
 *
 * Returns 0, -ENOENT if nothing is known of the address, or -ENOMEM.
 */
int jitscope_image_describe(struct jitscope_image *image, uint64_t address,
                            const struct jitscope_code **code_out);

/* The demangled name of the function or PLT entry that starts at an address, lent until the next call; or
 * NULL. */
const char *jitscope_image_symbol_at(struct jitscope_image *image, uint64_t address);

#endif
