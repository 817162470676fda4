/* All that a recording's events say of its processes and code. events.h fills it in, and compilations.h makes
 * the recording's tables from it as they are needed. */
#ifndef JITSCOPE_PROFILER_STORE_CATALOG_H
#define JITSCOPE_PROFILER_STORE_CATALOG_H

#include "profiler/store/code_records.h"
#include "profiler/store/recording.h"

/* Where a function came from. A JIT's neighbouring reports mostly share one. Texts are the recording's. */
struct jitscope_provenance {
    const char *module;
    const char *tier;
    const char *file;
    const char *linkage_name;
    const char *build_id;
    uint32_t first_range; /* in `binary_ranges`, for a function that samples refer to by id */
    uint32_t column;
    uint32_t isolate;
    unsigned flags;
    uint64_t time; /* of the first sample, for code from a VM's memory */
};

/* What the code map does not keep of a code or object record. An object has only a subject. */
struct jitscope_catalog_entry {
    uint32_t provenance;
    uint32_t line;
    uint32_t size;
    uint32_t subject; /* its compilation or its recorded object, or JITSCOPE_NONE */
};

/* Set `recording`, `flags` and the reader's version, and zero the rest. */
struct jitscope_catalog {
    struct jitscope_recording *recording;
    unsigned flags; /* of `enum jitscope_load_flags` */
    struct jitscope_code_record_reader reader;

    /* A code's number is its index in both of these. Nothing is forgotten, since a report may name samples
       that are far older than itself. */
    struct jitscope_code_map map;
    JITSCOPE_ARRAY(struct jitscope_catalog_entry) entries;
    JITSCOPE_ARRAY(struct jitscope_provenance) provenances;
    JITSCOPE_ARRAY(struct jitscope_range) binary_ranges;

    struct jitscope_table thread_names; /* by pid and tid */
    struct jitscope_table advice;       /* by pid */
    double old_weight_unit;             /* what each of version 1's counts weighs */

    struct jitscope_hash_index functions_by_name;
    struct jitscope_hash_index functions_by_place;
    struct jitscope_table module_owners; /* `enum jitscope_frame_owner` plus one, by path */
};

static inline void jitscope_catalog_free(struct jitscope_catalog *catalog) {
    jitscope_code_record_reader_free(&catalog->reader);
    jitscope_code_map_free(&catalog->map, NULL);
    free(catalog->entries.items);
    free(catalog->provenances.items);
    free(catalog->binary_ranges.items);
    jitscope_table_free(&catalog->thread_names);
    jitscope_table_free(&catalog->advice);
    jitscope_hash_index_free(&catalog->functions_by_name);
    jitscope_hash_index_free(&catalog->functions_by_place);
    jitscope_table_free(&catalog->module_owners);
}

static inline bool jitscope_catalog_wants_state(const struct jitscope_catalog *catalog,
                                                enum jitscope_sample_state state) {
    return jitscope_state_is_on_cpu(state) || !(catalog->flags & JITSCOPE_LOAD_CPU_TIME);
}

static inline const struct jitscope_provenance *
jitscope_catalog_provenance(const struct jitscope_catalog *catalog, uint32_t code) {
    return &catalog->provenances.items[catalog->entries.items[code].provenance];
}

/* One of a function's ranges, as it was first loaded. */
static inline struct jitscope_range jitscope_catalog_range(const struct jitscope_catalog *catalog,
                                                           uint32_t code, uint32_t index) {
    uint32_t first = catalog->map.codes.items[code].first;
    if (first == JITSCOPE_NONE)
        return catalog->binary_ranges.items[jitscope_catalog_provenance(catalog, code)->first_range + index];
    const struct jitscope_code_placement *placement = &catalog->map.placements.items[first + index];
    return (struct jitscope_range){placement->start, placement->size, NULL};
}

#endif
