/* libjitscope-profile: reads, merges, searches and writes LLVM's instrumentation profiles.
 *
 * A `jitscope_profile` is a sum in memory: add raw, indexed and text profiles or single records to it, then
 * read or write it. A `jitscope_profile_index` looks functions up in an indexed file without loading it.
 *
 * Threads: any number may call the `jitscope_profile_add_*` functions on one profile at once, and the sum
 * does not depend on their order. Every other call needs the profile to itself. Any number may share an
 * index.
 *
 * Failures: a function that returns int gives 0 or a negative errno, -ENOMEM among them, sets its `_out`
 * parameters on success only, and explains any other failure to the `log` of its options. Arguments are
 * borrowed for the call. Nothing here prints, exits or starts a thread.
 *
 * A struct that starts with `struct_size` may gain fields at its end. One whose size is not set is refused
 * with -EINVAL, and one that uses a field which this release lacks with -E2BIG.
 */
#ifndef JITSCOPE_PROFILE_H
#define JITSCOPE_PROFILE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct jitscope_profile;
struct jitscope_profile_index;

/** How the code was instrumented. With none of these, it was by clang's or rustc's frontend. The numbers
 * differ from those of `enum jitscope_rt_flags`. */
enum jitscope_profile_flags {
    JITSCOPE_PROFILE_LOOP_ENTRIES = 1 << 0,      /**< Loop entries have counters of their own. */
    JITSCOPE_PROFILE_IR = 1 << 1,                /**< LLVM's `pgo-instr-gen` pass placed the counters. */
    JITSCOPE_PROFILE_CONTEXT_SENSITIVE = 1 << 2, /**< Hashes with bit 60 are of code after inlining. */
    JITSCOPE_PROFILE_ENTRY_FIRST = 1 << 3,       /**< A function's first counter counts its entries. */
    JITSCOPE_PROFILE_BYTE_COVERAGE = 1 << 5,     /**< A counter says only whether its code ran. */
    JITSCOPE_PROFILE_ENTRY_ONLY = 1 << 6,        /**< A function has one counter, at its entry. */
    JITSCOPE_PROFILE_TEMPORAL = 1 << 8           /**< The order in which functions first ran is kept. */
};

/** What a site's values are. The numbers are LLVM's, as in `enum jitscope_rt_kind`. */
enum jitscope_profile_value_kind {
    JITSCOPE_PROFILE_CALL_TARGETS, /**< jitscope_profile_name_hash() of a function; 0 if unknown. */
    JITSCOPE_PROFILE_MEMOP_SIZES,  /**< Sizes in bytes; UINT64_MAX stands for "any other". */
    JITSCOPE_PROFILE_VTABLES,      /**< jitscope_profile_name_hash() of a vtable; 0 if unknown. */
    JITSCOPE_PROFILE_VALUE_KINDS
};

struct jitscope_profile_value {
    uint64_t value;
    uint64_t count;
};

/** The values seen at one place. The library gives them by falling count, and at most 255: the rarest are
 * summed into one unknown value, so the counts always add up to the site's total. */
struct jitscope_profile_site {
    const struct jitscope_profile_value *values;
    size_t value_count;
};

/** A function's sites of one kind, in the order of their instrumentation. */
struct jitscope_profile_sites {
    const struct jitscope_profile_site *sites;
    size_t site_count;
};

/** What one function did. Its name and hash together identify it. */
struct jitscope_profile_record {
    size_t struct_size; /**< sizeof(struct jitscope_profile_record) */
    const char *name;   /**< As LLVM spells it: a local function is "file;name" or "file:name". */
    uint64_t hash;      /**< The compiler's hash of the function's control flow. */
    const uint64_t *counters;
    size_t counter_count;  /**< At least 1. */
    const uint8_t *bitmap; /**< MC/DC test vectors. */
    size_t bitmap_size;
    struct jitscope_profile_sites kinds[JITSCOPE_PROFILE_VALUE_KINDS];
};

enum jitscope_profile_severity {
    JITSCOPE_PROFILE_ERROR,  /**< Why a call is about to fail. */
    JITSCOPE_PROFILE_WARNING /**< Such as a saturated count. The call goes on. */
};

/** Zero means the default in every field, and NULL in place of the struct means all defaults. */
struct jitscope_profile_options {
    size_t struct_size; /**< sizeof(struct jitscope_profile_options) */
    /** Gets each message, lent for the call, on the thread that caused it, so several at once if threads add
     * or look up. It must not use the profile. A message may hold any bytes of a function's name. Kept, with
     * its context, until the profile is destroyed or the index closed. */
    void (*log)(void *context, enum jitscope_profile_severity severity, const char *message);
    void *log_context;
    size_t max_traces;       /**< How many temporal traces to keep; 100. */
    size_t max_trace_length; /**< How many functions of each; 10,000. */
};

/** The hash by which value sites refer to a name. Any thread may call. */
uint64_t jitscope_profile_name_hash(const char *name);

/* Summing */

/** Makes an empty profile. */
int jitscope_profile_create(const struct jitscope_profile_options *options,
                            struct jitscope_profile **profile_out);

/** Accepts NULL. */
void jitscope_profile_destroy(struct jitscope_profile *profile);

/** Adds a raw, indexed or text profile, with every count multiplied by `weight`. Counts saturate. It also
 * takes what libjitscope-rt writes: a live file, a lightweight map, and that map's dumps once the map has
 * been added.
 *
 * Returns the errno of a file that cannot be read, -EBADMSG for a damaged one, -ENOTSUP for an unknown
 * version or another sort of profile, -ESRCH for counters whose records are elsewhere (in a map or a binary),
 * and -EINVAL for a weight of 0 or instrumentation that cannot be mixed with what is there. All of these
 * leave the profile as it was. After -ENOMEM it can only be destroyed.
 */
int jitscope_profile_add_file(struct jitscope_profile *profile, const char *path, uint64_t weight);

/** The same for a file's contents. Messages call them `label`. */
int jitscope_profile_add_bytes(struct jitscope_profile *profile, const void *bytes, size_t size,
                               const char *label, uint64_t weight);

/** The same for one record, instrumented as `flags` (any of `enum jitscope_profile_flags`) says. Its sites
 * may be in any order and of any length. Returns -EINVAL also for a record with no name or no counters. */
int jitscope_profile_add_record(struct jitscope_profile *profile,
                                const struct jitscope_profile_record *record, uint64_t flags,
                                uint64_t weight);

/* Reading. What these give belongs to the profile, and lasts until it is added to or destroyed. The first of
 * them after an addition sorts the profile, and warns of saturated counts and of records that disagree. */

/** The `enum jitscope_profile_flags` of all that was added. */
uint64_t jitscope_profile_get_flags(const struct jitscope_profile *profile);

/** Gives every record, ordered by name and then hash. */
int jitscope_profile_list(struct jitscope_profile *profile,
                          const struct jitscope_profile_record *const **records_out, size_t *count_out);

/** Gives one function's counters and value sites. Returns -ENOENT for an unknown function, and -ESTALE if the
 * name is there but only with other hashes. Neither sends a message. */
int jitscope_profile_find(struct jitscope_profile *profile, const char *name, uint64_t hash,
                          const struct jitscope_profile_record **record_out);

/** Gives the name of the function or vtable that a site's value stands for, or returns -ENOENT. */
int jitscope_profile_find_name(struct jitscope_profile *profile, uint64_t name_hash, const char **name_out);

/* Writing */

enum jitscope_profile_write_flags {
    JITSCOPE_PROFILE_WRITE_TEXT = 1 << 0,        /**< The text format instead of the indexed one. */
    JITSCOPE_PROFILE_WRITE_SPARSE = 1 << 1,      /**< Leave out functions that never ran. */
    JITSCOPE_PROFILE_WRITE_VTABLE_NAMES = 1 << 2 /**< Keep the names of vtables in an indexed file. */
};

/** Zero means the default in every field, and NULL in place of the struct means all defaults.
 *
 * By default the indexed version is the oldest that keeps the meaning of what was added. A chosen version
 * that changes the meaning draws a warning; an unknown one is -EINVAL. */
struct jitscope_profile_write_options {
    size_t struct_size;       /**< sizeof(struct jitscope_profile_write_options) */
    uint64_t flags;           /**< Any of `enum jitscope_profile_write_flags`. */
    unsigned llvm_release;    /**< Write the indexed version of this LLVM release, from 9. */
    unsigned indexed_version; /**< Or write this indexed version, 4 to 14. */
    /** If set, only the functions for whose names it returns nonzero are written. */
    int (*keep)(void *context, const char *name);
    void *keep_context;
};

/** Replaces the file only once the new one is whole. "-" is standard output. Fails with the errno of writing,
 * -EINVAL, or -EFBIG for a function that is too large for the format. */
int jitscope_profile_write_file(struct jitscope_profile *profile,
                                const struct jitscope_profile_write_options *options, const char *path);

/** Writes at the descriptor's position and leaves it open. It may be a pipe. */
int jitscope_profile_write_fd(struct jitscope_profile *profile,
                              const struct jitscope_profile_write_options *options, int fd);

/** Gives the file's contents, which the caller passes to free(). */
int jitscope_profile_write_memory(struct jitscope_profile *profile,
                                  const struct jitscope_profile_write_options *options, void **bytes_out,
                                  size_t *size_out);

/* Looking up without loading */

/** Maps an indexed file and checks its header. While it is open the file may be replaced, but not written
 * over or cut. Fails as jitscope_profile_add_file() does. */
int jitscope_profile_index_open(const char *path, const struct jitscope_profile_options *options,
                                struct jitscope_profile_index **index_out);

/** Accepts NULL. */
void jitscope_profile_index_close(struct jitscope_profile_index *index);

/** The file's `enum jitscope_profile_flags`. */
uint64_t jitscope_profile_index_get_flags(const struct jitscope_profile_index *index);

/** As jitscope_profile_find(), reading only that name's part of the file; -EBADMSG if that part is damaged.
 * The record is the caller's, outlives the index, and is passed to free(). */
int jitscope_profile_index_find(const struct jitscope_profile_index *index, const char *name, uint64_t hash,
                                struct jitscope_profile_record **record_out);

#ifdef __cplusplus
}
#endif

#endif
