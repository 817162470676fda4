/* Remembers what was read of a JVM, by its address there.
 *
 * The JVM frees code and unloads classes without a word, and uses their memory again. So each entry keeps the
 * places that it was read from and a hash of what they held, and is dropped once they hold something else.
 */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_CACHE_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_CACHE_H

#include "base/array.h"
#include "base/table.h"
#include "profiler/vm/subject.h"

enum { JITSCOPE_HOTSPOT_MAX_WITNESSES = 14 };

/* The first member of what is kept. */
struct jitscope_hotspot_entry {
    void (*destroy)(struct jitscope_hotspot_entry *entry);
    size_t footprint;
    uint64_t checked_at; /* it is right for any sample up to then */
    uint64_t hash;
    size_t witness_count;
    struct jitscope_vm_span witnesses[JITSCOPE_HOTSPOT_MAX_WITNESSES];
};

/* Set `memory`, and zero the rest. */
struct jitscope_hotspot_cache {
    const struct jitscope_vm_memory *memory;
    uint64_t time, delay; /* of the present sample, as in a walk */
    uint64_t wary_until;  /* after an entry was found to have changed */
    size_t footprint;
    struct jitscope_table entries;
    JITSCOPE_ARRAY(struct jitscope_hotspot_entry *) dropped;
};

/* Says that the entry holds only while these bytes lie at that address. */
void jitscope_hotspot_entry_rely(struct jitscope_hotspot_entry *entry, uint64_t address, const void *bytes,
                                 size_t size);

void jitscope_hotspot_cache_free(struct jitscope_hotspot_cache *cache);

/* Entries that were found or added stay valid until this is called, even if they are dropped. */
void jitscope_hotspot_cache_advance(struct jitscope_hotspot_cache *cache, uint64_t time);

/* An entry that was checked in the last few milliseconds is trusted, unless `is_doubted`. */
void *jitscope_hotspot_cache_find(struct jitscope_hotspot_cache *cache, uint64_t address, bool is_doubted);

/* Takes the entry. Returns false if it changed while it was being read, or may have come after the sample. */
bool jitscope_hotspot_cache_add(struct jitscope_hotspot_cache *cache, uint64_t address,
                                struct jitscope_hotspot_entry *entry);

/* For an entry that has grown since it was added. */
void jitscope_hotspot_cache_charge(struct jitscope_hotspot_cache *cache, struct jitscope_hotspot_entry *entry,
                                   size_t size);

#endif
