/* The formats in which JIT code is described to profilers and debuggers.
 *
 * Each module turns a `struct jitscope_code` into bytes, or bytes into records, and opens no file. The agent
 * writes with them inside a user's process and the recorder reads with them, so both ends of a format share
 * one definition.
 *
 *   jitdump.h, perfmap.h        perf's two files
 *   symbol_file.h               the ELF file that GDB takes, with DWARF from debug_info.h
 *   channel.h, packed_code.h    the shared memory between libjitscope and the recorder
 *   code_check.h, frame_copy.h  checking a description, and cutting out its unwind data
 *   spans.h                     lines and inlined calls as runs of addresses
 *
 * They need only libc and keep no global state. Writers append to the caller's buffer, so one that is reused
 * costs no allocation.
 *
 * This header answers questions about a description whose place is given as `ranges`.
 */
#ifndef JITSCOPE_FORMAT_PROFILER_CODE_H
#define JITSCOPE_FORMAT_PROFILER_CODE_H

#include <stdbool.h>

#include <jitscope/code.h>

/* The size of all ranges together. */
uint64_t jitscope_code_total_size(const struct jitscope_code *code);

/* Converts between addresses and the offsets of line rows. */
bool jitscope_code_offset_of(const struct jitscope_code *code, uint64_t address, uint32_t *offset_out);
uint64_t jitscope_code_address_of(const struct jitscope_code *code, uint32_t offset);

/* The row that covers an offset, or NULL. */
const struct jitscope_line *jitscope_code_line_at(const struct jitscope_code *code, uint32_t offset);

/* Files with their defaults filled in; NULL if nothing names one. Call 0 is the function itself. */
const char *jitscope_code_definition_file(const struct jitscope_code *code, uint32_t inline_call);
const char *jitscope_code_call_file(const struct jitscope_code *code, uint32_t inline_call);
const char *jitscope_code_line_file(const struct jitscope_code *code, const struct jitscope_line *row);

#endif
