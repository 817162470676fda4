/* The one reader of ELF, DWARF and CFI. It answers "which function is at this address?" with a `struct
 * jitscope_code`, the same description that a JIT gives, so that later layers treat binaries and JIT code
 * alike.
 *
 * An image is a file, the segments of a loaded binary, or an object that a JIT has linked. For an object,
 * placement.h checks the headers and relocation.h makes the debug data speak of load addresses. Names come
 * from symbols.h; lines and inlined calls from the DWARF of units.h, which debug_file.h and split_file.h may
 * find in other files; and the extent of code with no symbol from frame_entries.h. object.c puts
 * libjitscope-object's public calls on top.
 *
 * Opening is cheap. Symbols are read when first needed, and a DWARF unit when an address first falls in it,
 * so the cost follows the code that is asked about and not the size of the binary.
 *
 * One thread at a time may use an image. Addresses are the image's own: those of a binary's program headers.
 */
#ifndef JITSCOPE_OBJECT_IMAGE_H
#define JITSCOPE_OBJECT_IMAGE_H

#include <stdbool.h>

#include <jitscope/code.h>

#include "base/buffer.h"
#include "base/error.h"
#include "object/compiler_info.h"

struct jitscope_elf;
struct jitscope_placement;

/* Takes over `fd`, also on failure. `path` leads to separate debug files, which are never fetched from a
 * network. */
int jitscope_elf_open_file(int fd, const char *path, struct jitscope_error *error,
                           struct jitscope_elf **image_out);

/* The same for a linked image in memory, such as the vDSO. Copies the bytes. */
int jitscope_elf_open_memory(const void *bytes, size_t size, struct jitscope_error *error,
                             struct jitscope_elf **image_out);

/* The same for the segments of an image that a process has loaded, each at its offset in the file. Takes over
 * the buffer, also on failure. */
int jitscope_elf_open_loaded(struct jitscope_buffer *segments, uint64_t load_bias,
                             struct jitscope_elf **image_out);

/* Opens an object that jitscope_placement_init accepted. Takes over `bytes`, which come from malloc, also on
 * failure. Its addresses are those it was loaded at; its code is as in the file, without relocations. */
int jitscope_elf_open_object(void *bytes, size_t size, const struct jitscope_placement *placement,
                             struct jitscope_error *error, struct jitscope_elf **image_out);

/* A second image of a linked one's bytes, for a thread that cannot wait for it or for DWARF: its unwind rules
 * are those of .eh_frame alone. Any thread may call. Close it before the original. */
int jitscope_elf_open_companion(const struct jitscope_elf *original, struct jitscope_elf **image_out);

void jitscope_elf_close(struct jitscope_elf *image);

/* Closes the descriptor, since an image needs one only to notice that its file has been overwritten. That is
 * then noticed only while its path leads to it. */
void jitscope_elf_close_descriptor(struct jitscope_elf *image);

/* Whether the file has been written to since it was opened. Any thread may ask. */
bool jitscope_elf_was_overwritten(const struct jitscope_elf *image);

/* Gives how many bytes of a machine's code belong to the function that starts there: from 1 to `size`. */
typedef size_t jitscope_code_measure(uint16_t machine, const uint8_t *code, size_t size);

/* Lends the image a decoder, so that a symbol with no size stops short of code that has no symbol. */
void jitscope_elf_set_measure(struct jitscope_elf *image, jitscope_code_measure *measure);

/* Why names or lines that were asked for so far are poorer than the build made them. */
enum jitscope_elf_shortfall {
    JITSCOPE_ELF_OVERWRITTEN = 1 << 0,
    JITSCOPE_ELF_EXPORTS_ONLY = 1 << 1, /* it was read from a process, and has no debug file */
    JITSCOPE_ELF_BAD_MINI_DEBUG_INFO = 1 << 2,
    JITSCOPE_ELF_BAD_COMPRESSION = 1 << 3,
    JITSCOPE_ELF_BAD_DWARF = 1 << 4,
    JITSCOPE_ELF_NO_SUPPLEMENT = 1 << 5,
    JITSCOPE_ELF_NO_SPLIT_UNIT = 1 << 6,
};

unsigned jitscope_elf_shortfalls(const struct jitscope_elf *image);

uint16_t jitscope_elf_machine(const struct jitscope_elf *image);

/* Whether it is a program, which unlike a library is never unloaded. */
bool jitscope_elf_is_program(const struct jitscope_elf *image);

/* The length of the GNU build id, or 0 if there is none. The bytes last as long as the image. */
size_t jitscope_elf_build_id(struct jitscope_elf *image, const void **bytes_out);

/* The address of a file offset. Fails outside the executable segments. */
bool jitscope_elf_address_of_offset(struct jitscope_elf *image, uint64_t file_offset, uint64_t *address_out);

/* The file offset of the code that is loaded this far from the file's start. Any thread may ask. */
bool jitscope_elf_offset_at_distance(const struct jitscope_elf *image, uint64_t distance,
                                     uint64_t *file_offset_out);

/* Describes the function that holds an address: demangled name, ranges with their bytes, definition, lines
 * and inlined calls. Code with no symbol is never given a neighbour's name: its `name` is NULL and its one
 * range is that of its unwind entry. Functions that were folded into one are named "a | b". The result is
 * lent until the next call.
 *
 * Returns 0, -ENOENT if nothing is known of the address, or -ENOMEM.
 */
int jitscope_elf_describe(struct jitscope_elf *image, uint64_t address,
                          const struct jitscope_code **code_out);

/* More about the function that was described last, lent for as long as that description. */
const struct jitscope_compiler_info *jitscope_elf_compiler_info(const struct jitscope_elf *image);

/* The demangled name of the function or PLT entry that starts at an address, lent until the next call; or
 * NULL. */
const char *jitscope_elf_symbol_at(struct jitscope_elf *image, uint64_t address);

/* Copies code from an address up to the end of its section or segment at most. Returns how much. */
size_t jitscope_elf_read_code(struct jitscope_elf *image, uint64_t address, uint8_t *bytes, size_t size);

#endif
