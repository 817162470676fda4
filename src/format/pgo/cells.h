/* How the runtime lays out what it counts: chunks of cells. They are the same in memory and in a live file,
 * so every update leaves them readable. docs/formats/live-profile.md describes them. */
#ifndef JITSCOPE_FORMAT_PGO_CELLS_H
#define JITSCOPE_FORMAT_PGO_CELLS_H

#include "format/pgo/site_values.h"

#define JITSCOPE_CHUNK_MAGIC UINT64_C(0x6b6e756863736a81) /* "\x81jschunk" */

enum { JITSCOPE_CHUNK_VERSION = 1, JITSCOPE_CELL_ALIGNMENT = 64 };

enum jitscope_cell_chunk_owner {
    JITSCOPE_CHUNK_OF_NOBODY, /* room that a reader skips */
    JITSCOPE_CHUNK_OF_JIT,
    JITSCOPE_CHUNK_OF_MODULE, /* values of a compiled module, whose raw profile is earlier in the file */
};

struct jitscope_cell_chunk {
    uint64_t magic;
    uint32_t version;
    uint32_t owner;
    uint64_t size;            /* this header included */
    uint64_t used;            /* likewise; above `size` once the chunk is full */
    uint64_t flags;           /* a JIT's: those of the version word */
    uint64_t profile_offset;  /* a module's: where its raw profile starts in the file */
    uint64_t records_address; /* a module's: where its records were loaded */
    struct jitscope_cell_chunk *previous;
};

static inline struct jitscope_cell_chunk jitscope_cell_chunk_to_skip(uint64_t size) {
    return (struct jitscope_cell_chunk){.magic = JITSCOPE_CHUNK_MAGIC,
                                        .version = JITSCOPE_CHUNK_VERSION,
                                        .owner = JITSCOPE_CHUNK_OF_NOBODY,
                                        .size = size};
}

enum jitscope_cell_type {
    JITSCOPE_CELL_PRIVATE, /* unfinished, or of use only to the running process */
    JITSCOPE_CELL_VALUE,
    JITSCOPE_CELL_SKETCH,
    JITSCOPE_CELL_FUNCTION,
    JITSCOPE_CELL_ADDRESS,
};

/* A cell's size is stored before anything else in it, and its type after everything else. */
struct jitscope_cell {
    uint32_t size;
    uint32_t type;
};

/* One thread's count of one value at one site. It starts like `struct jitscope_rt_entry`. */
struct jitscope_value_cell {
    struct jitscope_cell head;
    uint64_t value;
    uint64_t key;
    uint64_t count;
    uint64_t count_at_reset; /* only the owning thread may write `count` */
    struct jitscope_value_cell *next_at_site, *next_unindexed, *next_with_value;
};

enum { JITSCOPE_SKETCH_SLOTS = JITSCOPE_RT_MAX_VALUES };

/* One thread's summary of the values that a site saw after running out of value cells. */
struct jitscope_sketch_cell {
    struct jitscope_value_cell whole; /* `count` is the total of all those values */
    uint64_t is_reset;                /* the cell counts as empty until its thread has emptied it */
    uint64_t generation;              /* rises between freeing a slot and using it again */
    uint64_t max_error;
    struct jitscope_sketch_slot {
        uint64_t value;
        uint64_t count; /* 0 in a free slot */
    } slots[JITSCOPE_SKETCH_SLOTS];
};

/* Followed by the counters, the bitmap, the name and a NUL. With no counters, it only names a call target. */
struct jitscope_function_cell {
    struct jitscope_cell head;
    uint64_t name_hash;
    uint64_t hash;
    uint64_t id; /* what the keys of its sites are made from */
    uint32_t name_size;
    uint32_t counter_count;
    uint32_t bitmap_size;
    uint32_t site_counts[JITSCOPE_RT_KINDS];
};

struct jitscope_address_cell {
    struct jitscope_cell head;
    uint64_t address; /* 0 while the cell is unused */
    uint64_t name_hash;
    struct jitscope_address_cell *previous_of_name, *next_of_name;
};

/* Cells are shared with other threads and processes. */
#define JITSCOPE_LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define JITSCOPE_STORE(place, value) __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

/* ---- Keys ----
 *
 * A key tells sites apart, and is added to a value before hashing. Keys therefore lie far apart, or two sites
 * would always collide on values that lie as close as they do. The lowest bit is set in a JIT's keys alone,
 * and the next in none.
 */

enum { JITSCOPE_KEY_OF_JIT = 1, JITSCOPE_KEY_SPARE_BIT = 2, JITSCOPE_KEY_FLAG_BITS = 2 };
enum { JITSCOPE_KEY_RECORD_SHIFT = 32, JITSCOPE_KEY_INDEX_SHIFT = 17 };

#define JITSCOPE_KEY_SCRAMBLE UINT64_C(0x9e3779b97f4a7c15)
#define JITSCOPE_KEY_UNSCRAMBLE UINT64_C(0xf1de83e19937733d) /* its inverse, modulo 2^64 */

/* `site` is a site's number, with its function's `id` for the record. */
static inline uint64_t jitscope_key_of_jit_site(uint64_t site) {
    return site * JITSCOPE_KEY_SCRAMBLE << JITSCOPE_KEY_FLAG_BITS | JITSCOPE_KEY_OF_JIT;
}

static inline uint64_t jitscope_key_to_jit_site(uint64_t key) {
    return (key - JITSCOPE_KEY_OF_JIT) * JITSCOPE_KEY_UNSCRAMBLE >> JITSCOPE_KEY_FLAG_BITS;
}

/* `index` runs through all kinds. A record's address is a multiple of 8, which leaves it 18 bits. */
static inline uint64_t jitscope_key_of_module_site(uint64_t record_address, uint64_t index) {
    return (record_address << JITSCOPE_KEY_RECORD_SHIFT) + (index << JITSCOPE_KEY_INDEX_SHIFT);
}

/* ---- Reading ---- */

struct jitscope_cell_walk {
    const struct jitscope_cell_chunk *chunk;
    size_t position; /* 0 to start */
    bool failed;     /* the cell at `position` is malformed */
};

/* The next finished cell, which is as large as its type needs; NULL at the end. Code may be adding cells. */
const struct jitscope_cell *jitscope_cell_next(struct jitscope_cell_walk *walk);

/* Adds what a value cell or a sketch has counted. Returns how much too low any count may be. */
uint64_t jitscope_cell_read_values(const struct jitscope_value_cell *cell, uint64_t site,
                                   struct jitscope_site_values *site_values);

uint64_t jitscope_function_cell_size(const struct jitscope_function_cell *cell, uint64_t flags);

/* A record that points into the cell. */
struct jitscope_rt_record jitscope_function_cell_record(const struct jitscope_function_cell *cell,
                                                        uint64_t flags);

#endif
