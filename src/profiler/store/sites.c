#include "profiler/store/sites.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "profiler/store/compilations.h"
#include "profiler/store/texts.h"

enum { MAX_NAMES_SHOWN = 3 };

/* A report this long after the sample no longer shows what was at the address then. */
#define LONG_AFTER ((int64_t)(250 * JITSCOPE_MILLISECOND))

/* In `sites_without_code`: the key of code that nothing described, and the value for candidates that are all
 * one function. */
#define UNNAMED_KEY UINT64_MAX
#define ONE_FUNCTION UINT64_MAX

void jitscope_namer_free(struct jitscope_namer *namer) {
    free(namer->runs.items);
    jitscope_table_free(&namer->other_sites);
    jitscope_table_free(&namer->sites_without_code);
    *namer = (struct jitscope_namer){0};
}

/* ---- The table of sites ---- */

/* Consecutive sites of one compilation, by rising offset. */
struct jitscope_site_run {
    uint32_t first;
    uint32_t count;
};

static int compare_offset_with_site(const void *offset, const void *site) {
    return JITSCOPE_COMPARE(*(const uint32_t *)offset, ((const struct jitscope_site *)site)->offset);
}

/* The site in the compilation's run, which is the next new one if the run can grow; or JITSCOPE_NONE. */
static uint32_t site_in_run(struct jitscope_namer *namer, uint32_t compilation, uint32_t offset) {
    const struct jitscope_recording *recording = namer->catalog->recording;
    const struct jitscope_site *sites = recording->sites.items;
    uint32_t next = (uint32_t)recording->sites.count;
    while (namer->runs.count <= compilation)
        JITSCOPE_MUST_APPEND(&namer->runs, (struct jitscope_site_run){0});
    struct jitscope_site_run *run = &namer->runs.items[compilation];
    if (run->count == 0 || (run->first + run->count == next && sites[next - 1].offset < offset)) {
        run->first = next - run->count++;
        return next;
    }
    const struct jitscope_site *found =
        bsearch(&offset, sites + run->first, run->count, sizeof *sites, compare_offset_with_site);
    return found ? (uint32_t)(found - sites) : JITSCOPE_NONE;
}

static uint32_t site_of(struct jitscope_namer *namer, uint32_t compilation, uint32_t offset) {
    struct jitscope_recording *recording = namer->catalog->recording;
    uint32_t site = compilation == JITSCOPE_NONE ? JITSCOPE_NONE : site_in_run(namer, compilation, offset);
    if (site == JITSCOPE_NONE) {
        uint64_t key = jitscope_table_pair(compilation, offset),
                 number = jitscope_table_get(&namer->other_sites, key);
        if (!number)
            jitscope_must_succeed(
                jitscope_table_put(&namer->other_sites, key, number = recording->sites.count + 1));
        site = (uint32_t)(number - 1);
    }
    if (site == recording->sites.count)
        JITSCOPE_MUST_APPEND(&recording->sites,
                             (struct jitscope_site){.compilation = compilation, .offset = offset});
    return site;
}

static uint32_t site_in_code(struct jitscope_namer *namer, uint32_t code, uint64_t offset) {
    return site_of(namer, jitscope_compilations_find_detailed(namer->catalog, code), (uint32_t)offset);
}

static uint32_t site_without_code(struct jitscope_namer *namer, const char *name, const char *module,
                                  enum jitscope_function_kind kind) {
    struct jitscope_recording *recording = namer->catalog->recording;
    const char *none = jitscope_recording_text(recording, "");
    struct jitscope_function function = {.name = jitscope_recording_text(recording, name),
                                         .module = jitscope_recording_text(recording, module),
                                         .file = none,
                                         .kind = kind,
                                         .linkage_name = none};
    return site_of(namer, JITSCOPE_NONE, jitscope_compilations_find_function(namer->catalog, function));
}

/* `file` is the code of a file that could not be read, or JITSCOPE_NONE. */
static uint32_t site_of_undescribed(struct jitscope_namer *namer, uint32_t file) {
    const struct jitscope_catalog *catalog = namer->catalog;
    uint64_t key = file == JITSCOPE_NONE ? UNNAMED_KEY : file;
    uint64_t known = jitscope_table_get(&namer->sites_without_code, key);
    if (known)
        return (uint32_t)(known - 1);
    uint32_t site =
        file == JITSCOPE_NONE
            ? site_without_code(namer, "[unknown]", "[unknown]", JITSCOPE_FUNCTION_UNNAMED)
            : site_without_code(namer, catalog->map.codes.items[file].name,
                                jitscope_catalog_provenance(catalog, file)->module, JITSCOPE_FUNCTION_NATIVE);
    jitscope_must_succeed(jitscope_table_put(&namer->sites_without_code, key, (uint64_t)site + 1));
    return site;
}

/* ---- Ambiguous addresses ---- */

static int compare_functions(const void *left, const void *right) {
    const struct jitscope_function *a = left, *b = right;
    int order = a->name != b->name ? strcmp(a->name, b->name) : strcmp(a->file, b->file);
    return order ? order : JITSCOPE_COMPARE(a->line, b->line);
}

/* Puts the candidates' distinct functions in `functions`, sorted, and returns their number. */
static size_t distinct_functions(struct jitscope_catalog *catalog, const struct jitscope_occupants *occupants,
                                 struct jitscope_function *functions) {
    const struct jitscope_recording *recording = catalog->recording;
    for (size_t i = 0; i < occupants->count; i++) {
        uint32_t compilation =
            jitscope_compilations_find(catalog, catalog->map.placements.items[occupants->candidates[i]].code);
        functions[i] = recording->functions.items[recording->compilations.items[compilation].function];
    }
    qsort(functions, occupants->count, sizeof *functions, compare_functions);
    size_t count = 1;
    for (size_t i = 1; i < occupants->count; i++) {
        if (functions[i].name != functions[count - 1].name ||
            jitscope_function_places_differ(&functions[i], &functions[count - 1]))
            functions[count++] = functions[i];
        else
            functions[count - 1] = functions[i];
    }
    return count;
}

static bool has_namesake(const struct jitscope_function *functions, size_t count, size_t index) {
    return (index > 0 && functions[index - 1].name == functions[index].name) ||
           (index + 1 < count && functions[index + 1].name == functions[index].name);
}

static uint32_t ambiguous_site(struct jitscope_namer *namer, const struct jitscope_function *functions,
                               size_t count) {
    struct jitscope_buffer name = {0};
    for (size_t i = 0; i < count && i < MAX_NAMES_SHOWN; i++) {
        jitscope_buffer_printf(&name, "%s%s", i ? " | " : "[ambiguous: ", functions[i].name);
        if (has_namesake(functions, count, i))
            jitscope_buffer_printf(&name, "@%s:%" PRIu32, jitscope_text_base_name(functions[i].file),
                                   functions[i].line);
    }
    jitscope_buffer_printf(&name, count > MAX_NAMES_SHOWN ? " | ...]" : "]");
    if (name.failed)
        jitscope_must_give_up();
    uint32_t site = site_without_code(namer, (const char *)name.data, "[jit]", JITSCOPE_FUNCTION_AMBIGUOUS);
    jitscope_buffer_free(&name);
    return site;
}

/* JITSCOPE_NONE if the candidates are all one function. */
static uint32_t site_among(struct jitscope_namer *namer, const struct jitscope_occupants *occupants) {
    uint64_t key =
        jitscope_hash_bytes(occupants->candidates, occupants->count * sizeof *occupants->candidates);
    uint64_t known = jitscope_table_get(&namer->sites_without_code, key);
    if (!known) {
        struct jitscope_function functions[JITSCOPE_MAX_CANDIDATES];
        size_t count = distinct_functions(namer->catalog, occupants, functions);
        known = count > 1 ? (uint64_t)ambiguous_site(namer, functions, count) + 1 : ONE_FUNCTION;
        jitscope_must_succeed(jitscope_table_put(&namer->sites_without_code, key, known));
    }
    return known == ONE_FUNCTION ? JITSCOPE_NONE : (uint32_t)(known - 1);
}

/* ---- Frames ---- */

static const struct jitscope_occupants *
occupants_at(struct jitscope_namer *namer, struct jitscope_space *space, uint64_t address, int64_t time) {
    struct jitscope_occupants *occupants = &namer->occupants;
    if (space == namer->asked_space && address >= namer->asked_address &&
        address <= occupants->last_address && time >= occupants->valid_from && time < occupants->valid_until)
        return occupants;
    namer->asked_space = space;
    namer->asked_address = address;
    jitscope_code_map_find(&namer->catalog->map, space, address, time, occupants);
    return occupants;
}

static struct jitscope_site_answer name_address(struct jitscope_namer *namer, struct jitscope_space *space,
                                                uint64_t address, int64_t time, uint32_t unread_file) {
    const struct jitscope_code_map *map = &namer->catalog->map;
    const struct jitscope_occupants *occupants = occupants_at(namer, space, address, time);
    struct jitscope_site_answer answer = {.valid_from = occupants->valid_from,
                                          .valid_until = occupants->valid_until};
    if (occupants->count == 0) {
        answer.site = site_of_undescribed(namer, unread_file);
        answer.doubt = unread_file == JITSCOPE_NONE ? JITSCOPE_DOUBT_UNNAMED : JITSCOPE_DOUBT_UNREAD_FILE;
        return answer;
    }
    if (occupants->count > 1 && (answer.site = site_among(namer, occupants)) != JITSCOPE_NONE) {
        answer.doubt = JITSCOPE_DOUBT_AMBIGUOUS;
        return answer;
    }
    const struct jitscope_code_placement *placement = &map->placements.items[occupants->candidates[0]];
    if (time < placement->from - LONG_AFTER) {
        answer.doubt = JITSCOPE_DOUBT_LATE_REPORT;
        answer.valid_until = JITSCOPE_MIN(answer.valid_until, placement->from - LONG_AFTER);
    } else {
        answer.valid_from = JITSCOPE_MAX(answer.valid_from, placement->from - LONG_AFTER);
    }
    answer.site = site_in_code(namer, placement->code, placement->offset + address - placement->start);
    return answer;
}

struct jitscope_site_answer jitscope_namer_name(struct jitscope_namer *namer,
                                                const struct jitscope_position *position, int64_t time) {
    if (position->is_address)
        return name_address(namer, position->space, position->position, time, position->code);
    return (struct jitscope_site_answer){.valid_until = INT64_MAX,
                                         .site = site_in_code(namer, position->code, position->position)};
}
