#include "pgo/profile/raw_values.h"

#include <errno.h>

struct jitscope_raw_site {
    const uint8_t *values;
    size_t index; /* among the layout's */
    uint8_t value_count, kind;
};

static int list_sites(jitscope_raw_sites *sites, const struct jitscope_profvalues_kind *data, unsigned kind,
                      size_t first_site) {
    if (JITSCOPE_ARRAY_RESERVE(sites, sites->count + data->site_count) < 0)
        return -ENOMEM;
    struct jitscope_reader words = jitscope_profvalues_words(data, false);
    for (size_t i = 0; i < data->site_count; i++) {
        uint8_t count = data->value_counts[i];
        const uint8_t *values = jitscope_reader_bytes(&words, count * (size_t)JITSCOPE_PROFRAW_VALUE_SIZE);
        sites->items[sites->count] = (struct jitscope_raw_site){values, first_site + i, count, kind};
        sites->count += count && values;
    }
    return 0;
}

static int read_function(jitscope_raw_sites *sites, struct jitscope_reader *file,
                         const struct jitscope_valued_function *function, struct jitscope_error *error) {
    size_t offset = file->position, first_site = function->first_site;
    struct jitscope_profvalues values;
    int result = jitscope_profvalues_read(file, error, &values);
    for (unsigned kind = 0; result == 0 && kind < JITSCOPE_PROFILE_VALUE_KINDS;
         first_site += function->site_counts[kind++]) {
        const struct jitscope_profvalues_kind *data = &values.kinds[kind];
        if (data->site_count != function->site_counts[kind])
            return jitscope_profrecord_fail(error, offset,
                                            "expected values for %u sites of kind %u, but found %zu",
                                            function->site_counts[kind], kind, data->site_count);
        if (data->value_count)
            result = list_sites(sites, data, kind, first_site);
    }
    return result;
}

/* Returns how many bytes are the same from here on, in whole words. */
static size_t agreement(const struct jitscope_reader *file, const struct jitscope_buffer *blank,
                        size_t blank_offset) {
    size_t size = 0,
           most = file->swapped ? 0 : JITSCOPE_MIN(jitscope_reader_left(file), blank->size - blank_offset);
    for (; size + sizeof(uint64_t) <= most; size += sizeof(uint64_t)) {
        const uint8_t *given = file->data + file->position + size, *kept = blank->data + blank_offset + size;
        jitscope_profraw_read_ahead(given);
        jitscope_profraw_read_ahead(kept);
        if (memcmp(given, kept, sizeof(uint64_t)) != 0)
            break;
    }
    return size;
}

/* Most functions do not run, and their data need only be compared with the blank. */
int jitscope_raw_sites_read(jitscope_raw_sites *sites, struct jitscope_reader *file,
                            const struct jitscope_module_layout *layout, struct jitscope_error *error) {
    const struct jitscope_valued_function *functions = layout->with_sites.items;
    size_t count = layout->with_sites.count, blank_offset = 0;
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        size_t same = agreement(file, &layout->blank_values, blank_offset), skipped = 0;
        while (i < count && functions[i].blank_size && skipped + functions[i].blank_size <= same)
            skipped += functions[i++].blank_size;
        file->position += skipped;
        if (i == count)
            break;
        blank_offset += skipped + functions[i].blank_size;
        result = read_function(sites, file, &functions[i], error);
    }
    return result;
}

static inline uint64_t word_at(const struct jitscope_raw_site *site, size_t index, bool swapped) {
    return jitscope_profraw_load(site->values + index * sizeof(uint64_t), sizeof(uint64_t), swapped);
}

static int add_site(const struct jitscope_raw_site *site, const struct jitscope_raw_values_source *source,
                    struct jitscope_totals *totals) {
    struct jitscope_profile_value values[JITSCOPE_PROFRAW_MAX_SITE_VALUES];
    size_t count = 0;
    do {
        uint64_t value = word_at(site, 2 * count, source->swapped);
        if (site->kind != JITSCOPE_PROFILE_MEMOP_SIZES)
            value = jitscope_targets_name(source->targets, source->neighbours, site->kind, value);
        values[count] = (struct jitscope_profile_value){value, word_at(site, 2 * count + 1, source->swapped)};
    } while (++count < site->value_count);
    return jitscope_site_sum_add(&totals->sites[site->index], site->kind, values, count, source->weight,
                                 &totals->values);
}

int jitscope_raw_sites_add(const jitscope_raw_sites *sites, const struct jitscope_raw_values_source *source,
                           struct jitscope_totals *totals) {
    const struct jitscope_function_map *map = jitscope_targets_functions(source->targets);
    int result = 0;
    for (size_t i = 0; result == 0 && i < sites->count; i++) {
        /* The files in between have pushed all of this out of the cache. */
        if (i + 2 * JITSCOPE_PREFETCH_DISTANCE < sites->count) {
            const struct jitscope_raw_site *soon = &sites->items[i + JITSCOPE_PREFETCH_DISTANCE];
            const struct jitscope_raw_site *later = soon + JITSCOPE_PREFETCH_DISTANCE;
            jitscope_profraw_read_ahead(later->values);
            __builtin_prefetch(&totals->sites[later->index]);
            __builtin_prefetch(
                jitscope_function_map_chain(map, word_at(later, 0, false) - source->targets->slide));
            jitscope_site_sum_prefetch(&totals->sites[soon->index]);
            __builtin_prefetch(&map->functions[*jitscope_function_map_chain(
                map, word_at(soon, 0, false) - source->targets->slide)]);
        }
        result = add_site(&sites->items[i], source, totals);
    }
    return result;
}
