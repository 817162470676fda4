/* Where HotSpot keeps what, from the tables that it exports for its own debugger: gHotSpotVMStructs and
 * gHotSpotVMTypes. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_LAYOUT_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_LAYOUT_H

#include "profiler/vm/subject.h"

/* For a field that this version lacks. */
#define JITSCOPE_HOTSPOT_ABSENT UINT64_MAX

/* No offset or size is larger. */
enum { JITSCOPE_HOTSPOT_LARGEST_STRUCT = 1024 };

/* Each member is a field's offset, a static field's address or, if it is called `size`, a type's size. */
struct jitscope_hotspot_layout {
    int version; /* 8, 11, ... */
    char release[64];

    struct {
        uint64_t major, security, release, heap, heaps, interpreter, call_stub_return, flags, flag_count;
        uint64_t oop_base, oop_shift;
    } statics;
    struct {
        uint64_t length, items;
    } array;
    struct {
        uint64_t memory, segment_map, segment_shift, start, end;
    } heap;
    struct {
        uint64_t size, is_used;
    } block;
    struct {
        uint64_t name, length, frame_words, oop_maps, code_begin, code_end, code_offset, data_offset;
        uint64_t mutable_data, mutable_size, relocation_size;
    } blob;
    struct {
        uint64_t size, method, id, level, entry_bci, entry, entry_offset, osr_entry, stubs, original_pc;
        uint64_t deopt_begin, deopt_offset, handle_deopt_begin, handle_deopt_offset;
        uint64_t metadata, scopes, scopes_begin, pcs, dependencies, immutable_data, immutable_size;
    } nmethod;
    struct {
        uint64_t size, offset, scope;
    } pc;
    struct {
        uint64_t count;
    } oop_maps;
    struct {
        uint64_t constant_part;
    } method;
    struct {
        uint64_t size, pool, words, flags, code_size, name;
    } const_method;
    struct {
        uint64_t size, holder, length, source;
    } pool;
    struct {
        uint64_t name, source;
    } class;
    struct {
        uint64_t length, text;
    } symbol;
    struct {
        uint64_t buffer, end;
    } queue;
    struct {
        uint64_t length, description;
    } codelet;
    struct {
        uint64_t size, name, address, origin;
    } flag;
};

/* Returns -EAGAIN until the JVM has started to generate code, and -ENOTSUP if it lacks a field that is
   needed; the version and release are then filled in as far as they could be read. */
int jitscope_hotspot_layout_read(const struct jitscope_vm_subject *subject,
                                 struct jitscope_hotspot_layout *layout);

/* Reads a C string, cut to fit. It is empty if it cannot be read. */
void jitscope_hotspot_text_read(const struct jitscope_vm_memory *memory, uint64_t address, char *text,
                                size_t size);

#endif
