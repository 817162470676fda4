/* libjitscope-rt: counters and value profiling for code that is generated at run time.
 *
 * Any thread may call any function. A signal handler may call only those that say so. Functions that can fail
 * return 0 or a negative errno, and set their last parameter on success only. Inputs are borrowed for the
 * call. Only this header's freestanding includes are needed, so kernels and firmware can include it too.
 * A forked child carries on with a private copy of every runtime, and leaves any live file to its parent.
 *
 * A struct whose `struct_size` is not set is refused with -EINVAL, and one that uses a field which this
 * release lacks with -E2BIG.
 */
#ifndef JITSCOPE_RUNTIME_H
#define JITSCOPE_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* ---- A runtime: the functions of one profile ---- */

struct jitscope_rt;

/** What the counters mean. LLVM keeps these for a whole profile, so they hold for a whole runtime. */
enum jitscope_rt_flags {
    /** LLVM's `pgo-instr-gen` pass placed the counters. Without this, a frontend did. */
    JITSCOPE_RT_IR = 1 << 0,
    /** With JITSCOPE_RT_IR: the first counter of a function counts its entries. */
    JITSCOPE_RT_ENTRY_FIRST = 1 << 1,
    /** With JITSCOPE_RT_IR: loop entries have counters of their own. */
    JITSCOPE_RT_LOOP_ENTRIES = 1 << 2,
    /** A counter is one byte that starts as 0xff. Code stores 0 there to say that it ran. */
    JITSCOPE_RT_BYTE_COUNTERS = 1 << 3,
    /** A function has one counter, at its entry. */
    JITSCOPE_RT_ENTRY_ONLY = 1 << 4,
    /** The first 8 bytes of a function's counters are for jitscope_rt_timestamp_set(). */
    JITSCOPE_RT_TIMESTAMPS = 1 << 5,
};

struct jitscope_rt_options {
    size_t struct_size; /**< `sizeof(struct jitscope_rt_options)`. Later releases only append fields. */
    /** NULL, or a file to keep counters and values in, so that they survive any death of the process. An old
        file is replaced. `jitscope profdata` reads it. */
    const char *live_path;
    uint64_t flags; /**< Any of `enum jitscope_rt_flags`. */
};

/** `options` may be NULL. Fails with -EINVAL, -E2BIG, -ENOMEM, or the errno of making the live file. */
int jitscope_rt_create(const struct jitscope_rt_options *options, struct jitscope_rt **runtime_out);

/** Frees the runtime and its functions, and writes nothing. None of their code may be running, or run later.
 * Accepts NULL. */
void jitscope_rt_destroy(struct jitscope_rt *runtime);

/** The flags that the runtime was created with. */
uint64_t jitscope_rt_get_flags(const struct jitscope_rt *runtime);

/** Returns 0, or the first reason why a value could not be recorded: -ENOMEM, or the errno of extending the
 * live file. From then on, values that a thread has not yet seen at a site are lost. Reading and writing
 * still succeed, so ask this too. */
int jitscope_rt_status(const struct jitscope_rt *runtime);

/** Sets every count back to nothing, those of unregistered functions too. Code may be running, but a thread
 * that is in the middle of a non-atomic increment can put that one counter's old count back. */
void jitscope_rt_reset(struct jitscope_rt *runtime);

/* ---- Functions ---- */

struct jitscope_rt_function;

/** The numbers are LLVM's. */
enum jitscope_rt_kind {
    JITSCOPE_RT_CALL_TARGET = 0, /**< The address that an indirect call went to. */
    /** The length of a memcpy or the like, in LLVM's classes: 0 to 8 and powers of two up to 512 are
       themselves, other sizes are the next lower power of two plus 1, and 513 stands for all above 512. */
    JITSCOPE_RT_MEMOP_SIZE = 1,
    JITSCOPE_RT_VTABLE = 2, /**< Kept as given and never named. Profiles for LLVM before 19 leave it out. */
};

enum {
    JITSCOPE_RT_KINDS = 3,
    JITSCOPE_RT_MAX_SITES = 65535,      /**< Of one kind in one function. */
    JITSCOPE_RT_MAX_COUNTERS = 1 << 24, /**< In one function; also the most bitmap bytes, and name bytes. */
    JITSCOPE_RT_MAX_VALUES = 255,       /**< Up to this many values at a site, counts are exact. */
};

/** Zero the struct first: only the name and `counter_count` are required. */
struct jitscope_rt_layout {
    size_t struct_size; /**< `sizeof(struct jitscope_rt_layout)`. Later releases only append fields. */
    const char *name;   /**< Not empty, and without the byte 0x01, which separates names in a profile. */
    uint64_t hash;      /**< Of the function's shape. Name and hash together identify a profile record. */
    /** At least 1. As in LLVM's intrinsics, a timestamp is included: it takes 1 counter, or 8 of one byte. */
    uint32_t counter_count;
    uint32_t bitmap_size;                    /**< Bytes of MC/DC bitmap. */
    uint32_t site_counts[JITSCOPE_RT_KINDS]; /**< Value sites, by `enum jitscope_rt_kind`. */
    uint32_t reserved;                       /**< 0. */
};

/** Makes a function's counters and value sites. The runtime owns the result.
 *
 * Registering a name and hash again, before or after unregistering, gives a new handle to the same counters
 * and sites. Fails with -EINVAL, -E2BIG, -EEXIST if that name and hash have another layout, -ENOMEM, or the
 * errno of extending the live file.
 */
int jitscope_rt_function_register(struct jitscope_rt *runtime, const struct jitscope_rt_layout *layout,
                                  struct jitscope_rt_function **function_out);

/** Frees the handle, once its code is gone. What it counted stays in the profile, and so do calls to it,
 * under its name, even if other code later takes its addresses. Accepts NULL. */
void jitscope_rt_function_unregister(struct jitscope_rt_function *function);

/** Says that calls to `address` are calls to this function. It may have several, such as a stub and a body.
 * Fails as jitscope_rt_target_name() does. */
int jitscope_rt_function_add_address(struct jitscope_rt_function *function, uint64_t address);

/** The counters, for generated code to update: `uint64_t`s, or bytes with JITSCOPE_RT_BYTE_COUNTERS. They are
 * aligned to 8 bytes and stay where they are until the runtime is destroyed. */
void *jitscope_rt_function_counters(const struct jitscope_rt_function *function);

/** The MC/DC bitmap, which starts as zeros and stays where it is; NULL if there is none. */
uint8_t *jitscope_rt_function_bitmap(const struct jitscope_rt_function *function);

/** Reads a counter while code runs; 0 if there is no such counter. A one-byte one reads as 1 if it ran. */
uint64_t jitscope_rt_function_count(const struct jitscope_rt_function *function, uint32_t index);

/** Notes when a function first ran. `counters` is the start of its counters. Generated code may skip the call
 * unless those 8 bytes are all zeros or all ones. A signal handler may call. */
void jitscope_rt_timestamp_set(void *counters);

/* ---- Call targets ---- */

/** Names a call target that is not a registered function, such as one of the host's.
 *
 * Earlier calls to an address that had no name get this one. Earlier calls to an address that had another
 * name keep that. Fails with -EINVAL for the address 0 or UINT64_MAX or a name that no function may have,
 * -ENOMEM, or the errno of extending the live file.
 */
int jitscope_rt_target_name(struct jitscope_rt *runtime, uint64_t address, const char *name);

/** Says that the code at a named address is gone. Calls so far keep the name; later ones do not get it. */
void jitscope_rt_target_forget(struct jitscope_rt *runtime, uint64_t address);

/* ---- Value sites ---- */

struct jitscope_rt_site;

/** A site, which stays where it is until the runtime is destroyed; NULL if there is no such site. Sites are
 * numbered from 0 within each kind. */
struct jitscope_rt_site *jitscope_rt_function_site(const struct jitscope_rt_function *function,
                                                   enum jitscope_rt_kind kind, uint32_t index);

/** Counts one value. It takes no lock that the program can hold, never calls malloc, and keeps errno: a
 * signal handler or an allocator may call. UINT64_MAX counts towards the site's total only. */
void jitscope_rt_site_record(struct jitscope_rt_site *site, uint64_t value);

struct jitscope_rt_value {
    uint64_t value; /**< For a named call target, its latest address; 0 if it no longer has one. */
    uint64_t count;
    const char *name; /**< A call target's name, owned by the runtime; otherwise NULL. */
};

struct jitscope_rt_summary {
    uint64_t total;       /**< How many values the site has recorded. */
    uint64_t value_count; /**< How many entries of `values` were filled in. */
    uint64_t max_error;   /**< No count is too high, and none is too low by more than this. Usually 0. */
};

/** Reads a site's commonest values, by falling count, while code runs. `values` has room for `capacity` of
 * them. Fails with -ENOMEM. */
int jitscope_rt_site_read(const struct jitscope_rt_site *site, struct jitscope_rt_value *values,
                          size_t capacity, struct jitscope_rt_summary *summary_out);

/* ---- Recording a value without a call ----
 *
 * Generated code may do this in place of jitscope_rt_site_record(site, value). Every release will keep it
 * valid.
 *
 *     table = *(struct jitscope_rt_table **)(thread_pointer + jitscope_rt_table_offset());
 *     entries = (struct jitscope_rt_entry **)(table + 1);
 *     entry = entries[(value + key) * table->multiplier >> table->shift];    // in uint64_t
 *     if (entry->value == value && entry->key == key)
 *         entry->count++;
 *     else
 *         jitscope_rt_site_record(site, value);
 *
 * `key` is jitscope_rt_site_key(site). It and the offset are constants that code may embed. Neither pointer
 * is ever NULL. Load `table` and `entry` once each, and afresh for every value. The entry belongs to this
 * thread, so the increment needs no lock; if signal handlers run instrumented code, it must be one
 * instruction. A memory size needs no rounding first.
 */

struct jitscope_rt_table {
    uint64_t multiplier;
    uint64_t shift; /**< From 1 to 63. */
};

struct jitscope_rt_entry {
    uint64_t reserved;
    uint64_t value;
    uint64_t key;
    uint64_t count;
};

/** Where every thread keeps its table, from its thread pointer: the base of %fs on x86-64, TPIDR_EL0 on
 * AArch64. */
ptrdiff_t jitscope_rt_table_offset(void);

/** The number that stands for a site in a table. */
uint64_t jitscope_rt_site_key(const struct jitscope_rt_site *site);

/* ---- Writing ----
 *
 * Code may be running; a profile's counters are then read before its values. Each writer fails with -ENOMEM,
 * or with what the callback returned.
 */

/** Takes the next bytes of the output. Returns 0, or a negative errno that ends the writing. It may not call
 * into the runtime that is being written. */
typedef int jitscope_rt_write_fn(void *context, const void *bytes, size_t size);

/** Writes a .profraw that release `llvm_release` of LLVM reads, such as 19. Fails with -ENOTSUP for a release
 * before 14 or after 23, or one that cannot express the runtime's flags or bitmaps; with -EFBIG for more than
 * 2^26 value sites in all. */
int jitscope_rt_write(struct jitscope_rt *runtime, unsigned llvm_release, jitscope_rt_write_fn *write,
                      void *context);

/** The same into memory, which the caller releases with free(). */
int jitscope_rt_write_memory(struct jitscope_rt *runtime, unsigned llvm_release, void **bytes_out,
                             size_t *size_out);

/** The same into a file, which is replaced only by a whole profile. "-" is standard output. */
int jitscope_rt_write_file(struct jitscope_rt *runtime, unsigned llvm_release, const char *path);

/** Lightweight mode: writes the names and layout of every function so far. The map serves every dump that
 * holds no later function. */
int jitscope_rt_write_map(struct jitscope_rt *runtime, jitscope_rt_write_fn *write, void *context);

/** Lightweight mode: writes counters and bitmaps alone. `jitscope profdata merge` joins them to the map. */
int jitscope_rt_write_dump(struct jitscope_rt *runtime, jitscope_rt_write_fn *write, void *context);

/* ---- Writing without libc ----
 *
 * These allocate nothing, and need at most memcpy and memset, as all compiled C may.
 */

/** A function whose counters the caller keeps. This struct will not grow. */
struct jitscope_rt_record {
    const char *name;   /**< `name_size` bytes; no NUL is needed. */
    uint64_t name_hash; /**< The first 8 bytes of the name's MD5, as a little-endian number. */
    uint64_t hash;
    const void *counters;
    const uint8_t *bitmap;
    uint32_t name_size;
    uint32_t counter_count;
    uint32_t bitmap_size;
    uint32_t site_counts[JITSCOPE_RT_KINDS];
};

/** Writes a .profraw of `records`, with empty value sites. `flags` are any of `enum jitscope_rt_flags`. Fails
 * with -EINVAL for a record that jitscope_rt_function_register() would refuse, with -ENOTSUP as
 * jitscope_rt_write() does, or with what the callback returned. */
int jitscope_rt_write_records(const struct jitscope_rt_record *records, size_t count, uint64_t flags,
                              unsigned llvm_release, jitscope_rt_write_fn *write, void *context);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

/** Writes a .profraw of the code that clang or rustc instrumented in the caller's own executable or library,
 * in that compiler's version. It has values only if the link lacks the part of the library that writes files.
 * One thread at a time may call. Fails with -ENOTSUP if that is unknown, or with what the callback returned.
 */
int jitscope_rt_write_sections(jitscope_rt_write_fn *write, void *context);

#ifdef __cplusplus
}
#endif

#endif
