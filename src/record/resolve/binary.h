/* An ELF image: a mapped file, or an object that a JIT handed over. It is opened when a sample first reaches
 * it, and its functions go into the recording one by one in the same way, so that a report needs no binaries.
 *
 * Once made, it is used by the resolver's thread alone.
 */
#ifndef JITSCOPE_RECORD_RESOLVE_BINARY_H
#define JITSCOPE_RECORD_RESOLVE_BINARY_H

#include "object/image.h"
#include "object/placement.h"
#include "record/resolve/memory.h"
#include "record/source.h"
#include "recording/writer.h"

struct jitscope_binary;

/* `fd` and `bytes` are borrowed for the binary's life. */
struct jitscope_binary *jitscope_binary_from_file(int fd, const char *path);
struct jitscope_binary *jitscope_binary_from_memory(const void *bytes, size_t size, const char *name);

/* Copies the object, and takes over the placement. `id` is the object's in the recording. */
struct jitscope_binary *jitscope_binary_from_object(const struct jitscope_object *object,
                                                    struct jitscope_placement *placement,
                                                    const struct jitscope_occasion *occasion, uint64_t id);
void jitscope_binary_destroy(struct jitscope_binary *binary);

/* Whether its file has been written to since. Any thread may ask. */
bool jitscope_binary_was_overwritten(const struct jitscope_binary *binary);

/* NULL, after one note, if it cannot be read. */
struct jitscope_elf *jitscope_binary_image(struct jitscope_binary *binary, struct jitscope_writer *writer);

/* For a mapped file. Fails if the offset is not in its code. The bytes of a function are saved once it is
 * `sampled` itself. */
bool jitscope_binary_frame(struct jitscope_binary *binary, struct jitscope_writer *writer,
                           uint64_t file_offset, bool sampled, struct jitscope_raw_frame *frame_out);

/* For an object, whose frames stay addresses: sees to it that the function at one has been written as a code
 * event. */
void jitscope_binary_report(struct jitscope_binary *object, struct jitscope_writer *writer, uint64_t address,
                            bool sampled, struct jitscope_memory *memory);

#endif
