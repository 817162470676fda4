/* A mapped ELF file. Its functions go into the recording as samples reach them, so that a report needs no
 * binaries. Once made, it is used by the resolver's thread alone. */
#ifndef JITSCOPE_RECORD_RESOLVE_BINARY_H
#define JITSCOPE_RECORD_RESOLVE_BINARY_H

#include "recording/writer.h"

struct jitscope_binary;

/* `fd` and `bytes` are borrowed for the binary's life. */
struct jitscope_binary *jitscope_binary_from_file(int fd, const char *path);
struct jitscope_binary *jitscope_binary_from_memory(const void *bytes, size_t size, const char *name);
void jitscope_binary_destroy(struct jitscope_binary *binary);

/* Fails if the offset is not in the binary's code. The bytes of a function are saved once it is `sampled`
 * itself. */
bool jitscope_binary_frame(struct jitscope_binary *binary, struct jitscope_writer *writer,
                           uint64_t file_offset, bool sampled, struct jitscope_raw_frame *frame_out);

#endif
