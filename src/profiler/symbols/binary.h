/* An ELF image: a mapped file, or an object that a JIT handed over. It is read when a sample first reaches
 * it, and its functions go into the recording one by one in the same way, so that a report needs no binaries.
 *
 * Once made, it is used by the resolver's thread alone, except where a function says otherwise.
 */
#ifndef JITSCOPE_PROFILER_SYMBOLS_BINARY_H
#define JITSCOPE_PROFILER_SYMBOLS_BINARY_H

#include "object/image.h"
#include "object/placement.h"
#include "profiler/process/memory.h"
#include "profiler/process/process.h"
#include "profiler/store/writer.h"

struct jitscope_binary;

/* Each of these gives the first reference. This one takes over `image`; `serial` is never used again. */
struct jitscope_binary *jitscope_binary_from_image(struct jitscope_elf *image, const char *path,
                                                   uint64_t serial);

/* Stands for one mapping of a file that cannot be read, so that its samples keep their module. */
struct jitscope_binary *jitscope_binary_unread(const struct jitscope_mapping *mapping);

/* Copies the object, and takes over the placement. `id` is the object's in the recording. */
struct jitscope_binary *jitscope_binary_from_object(const struct jitscope_object *object,
                                                    struct jitscope_placement *placement,
                                                    const struct jitscope_stamp *stamp, uint64_t id);

/* The same mapped file with an image of its own, from jitscope_elf_open_companion; or NULL. Any thread may
 * call.
 */
struct jitscope_binary *jitscope_binary_companion(struct jitscope_binary *original);

/* Any thread may call these six. The first two accept NULL. */
struct jitscope_binary *jitscope_binary_retain(struct jitscope_binary *binary);
void jitscope_binary_release(struct jitscope_binary *binary);
bool jitscope_binary_is_shared(const struct jitscope_binary *binary);
uint64_t jitscope_binary_serial(const struct jitscope_binary *binary);
const char *jitscope_binary_module(const struct jitscope_binary *binary);
/* NULL if the file cannot be read. Not for an object. */
struct jitscope_elf *jitscope_binary_mapped_image(const struct jitscope_binary *binary);

/* For an object. NULL, after one note, if it cannot be read. */
struct jitscope_elf *jitscope_binary_object_image(struct jitscope_binary *object,
                                                  struct jitscope_writer *writer);

/* For a mapped file. Fails if the offset is not in its code. The bytes of a function are saved once it is
 * `sampled` itself. */
bool jitscope_binary_frame(struct jitscope_binary *binary, struct jitscope_writer *writer,
                           uint64_t file_offset, bool sampled, struct jitscope_raw_frame *frame_out);

/* The frame at an address that no function of the file holds. Unless the file is unread, it is the address.
 */
struct jitscope_raw_frame jitscope_binary_unread_frame(struct jitscope_binary *binary,
                                                       struct jitscope_writer *writer, uint64_t address);

/* For an object, whose frames stay addresses: sees to it that the function at one has been written as a code
 * event. */
void jitscope_binary_report(struct jitscope_binary *object, struct jitscope_writer *writer, uint64_t address,
                            bool sampled, struct jitscope_memory *memory);

#endif
