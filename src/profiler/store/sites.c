/* Names the frames of every sample by address and time. */
#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"
#include "base/text.h"
#include "profiler/store/loader.h"
#include "profiler/store/texts.h"

enum { MAX_NAMES_SHOWN = 3, LOOK_AHEAD = 8 };

/* A report this long after the sample no longer shows what was at the address then. */
#define LONG_AFTER ((int64_t)(250 * JITSCOPE_MILLISECOND))

/* An answer is kept until the code at one of its addresses changes. */
struct answer {
    int64_t valid_from;
    int64_t valid_until;
    uint32_t index;          /* of a site, or of a stack */
    bool long_before_report; /* of the innermost frame's code */
    bool in_unread_file;
};

struct answers {
    struct answer frame;
    struct answer stack;
};

/* Consecutive sites of one compilation, by rising offset. */
struct site_run {
    uint32_t first;
    uint32_t count;
};

struct namer {
    struct jitscope_loader *loader;
    struct answers *answers; /* by unnamed stack */
    /* Most sites are made in the order of addresses, so the table holds just those that fit no run. */
    JITSCOPE_ARRAY(struct site_run) site_runs; /* by compilation */
    struct jitscope_table site_indexes;
    /* Most sites are reached in only one way, so the table holds just the other stacks. */
    JITSCOPE_ARRAY(uint32_t) first_stacks; /* by site */
    struct jitscope_table stack_indexes;
};

static bool holds_at(const struct answer *answer, int64_t time) {
    return time >= answer->valid_from && time < answer->valid_until;
}

static int compare_offset_with_site(const void *offset, const void *site) {
    return JITSCOPE_COMPARE(*(const uint32_t *)offset, ((const struct jitscope_site *)site)->offset);
}

/* The site in the compilation's run, which is the next new one if the run can grow; or JITSCOPE_NONE. */
static uint32_t site_in_run(struct namer *namer, uint32_t compilation, uint32_t offset) {
    const struct jitscope_recording *recording = namer->loader->recording;
    const struct jitscope_site *sites = recording->sites.items;
    uint32_t next = (uint32_t)recording->sites.count;
    while (namer->site_runs.count <= compilation)
        JITSCOPE_MUST_APPEND(&namer->site_runs, (struct site_run){0});
    struct site_run *run = &namer->site_runs.items[compilation];
    if (run->count == 0 || (run->first + run->count == next && sites[next - 1].offset < offset)) {
        run->first = next - run->count++;
        return next;
    }
    const struct jitscope_site *found =
        bsearch(&offset, sites + run->first, run->count, sizeof *sites, compare_offset_with_site);
    return found ? (uint32_t)(found - sites) : JITSCOPE_NONE;
}

/* A site with no compilation keeps its function in `offset` until it has its frames. */
static uint32_t site_of(struct namer *namer, uint32_t compilation, uint32_t offset) {
    struct jitscope_recording *recording = namer->loader->recording;
    uint32_t site = compilation == JITSCOPE_NONE ? JITSCOPE_NONE : site_in_run(namer, compilation, offset);
    if (site == JITSCOPE_NONE)
        site = jitscope_loader_index(&namer->site_indexes, jitscope_table_pair(compilation, offset),
                                     recording->sites.count);
    if (site == recording->sites.count) {
        JITSCOPE_MUST_APPEND(&recording->sites,
                             (struct jitscope_site){.compilation = compilation, .offset = offset});
        JITSCOPE_MUST_APPEND(&namer->first_stacks, JITSCOPE_NONE);
    }
    return site;
}

static uint32_t site_in_code(struct namer *namer, uint32_t description, uint64_t offset) {
    jitscope_loader_want_details(namer->loader, description);
    return site_of(namer, jitscope_loader_compilation(namer->loader, description), (uint32_t)offset);
}

static uint32_t site_without_code(struct namer *namer, const char *name, const char *module,
                                  enum jitscope_function_kind kind) {
    struct jitscope_recording *recording = namer->loader->recording;
    struct jitscope_function function = {jitscope_recording_text(recording, name),
                                         jitscope_recording_text(recording, module),
                                         jitscope_recording_text(recording, ""), 0, kind};
    return site_of(namer, JITSCOPE_NONE, jitscope_loader_function(namer->loader, function));
}

static bool is_address(const struct jitscope_loader *loader, const struct jitscope_unnamed_stack *frame) {
    return frame->description == JITSCOPE_NONE || jitscope_loader_is_unread_file(loader, frame->description);
}

static const char *path_of_file(const struct jitscope_loader *loader, uint32_t description) {
    return jitscope_strings_text(&loader->recording->texts, loader->descriptions.items[description].module);
}

static uint32_t site_in_unread_file(struct namer *namer, uint32_t description) {
    const struct jitscope_loader *loader = namer->loader;
    const char *name =
        jitscope_strings_text(&loader->recording->texts, loader->descriptions.items[description].name);
    return site_without_code(namer, name, path_of_file(loader, description), JITSCOPE_FUNCTION_NATIVE);
}

static int compare_functions(const void *left, const void *right) {
    const struct jitscope_function *a = left, *b = right;
    int order = a->name != b->name ? strcmp(a->name, b->name) : strcmp(a->file, b->file);
    return order ? order : JITSCOPE_COMPARE(a->line, b->line);
}

/* Puts the candidates' distinct functions in `functions`, sorted, and returns their number. */
static size_t distinct_functions(struct jitscope_loader *loader, const struct jitscope_occupants *occupants,
                                 struct jitscope_function *functions) {
    const struct jitscope_recording *recording = loader->recording;
    for (size_t i = 0; i < occupants->count; i++) {
        uint32_t compilation = jitscope_loader_compilation(
            loader, loader->map.placements.items[occupants->candidates[i]].description);
        functions[i] = recording->functions.items[recording->compilations.items[compilation].function];
    }
    qsort(functions, occupants->count, sizeof *functions, compare_functions);
    size_t count = 1;
    for (size_t i = 1; i < occupants->count; i++) {
        if (functions[i].name != functions[count - 1].name ||
            jitscope_loader_places_differ(&functions[i], &functions[count - 1]))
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

static uint32_t ambiguous_site(struct namer *namer, const struct jitscope_function *functions, size_t count) {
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

static struct answer name_address(struct namer *namer, const struct jitscope_unnamed_stack *frame,
                                  int64_t time) {
    struct jitscope_loader *loader = namer->loader;
    struct jitscope_occupants occupants;
    jitscope_code_map_find(&loader->map, frame->space, frame->position, time, &occupants);
    struct answer answer = {.valid_from = time, .valid_until = occupants.valid_until};
    if (occupants.count == 0) {
        answer.in_unread_file = frame->description != JITSCOPE_NONE;
        answer.index = answer.in_unread_file
                           ? site_in_unread_file(namer, frame->description)
                           : site_without_code(namer, "[unknown]", "[unknown]", JITSCOPE_FUNCTION_UNNAMED);
        return answer;
    }
    struct jitscope_function functions[JITSCOPE_MAX_CANDIDATES];
    size_t function_count = occupants.count > 1 ? distinct_functions(loader, &occupants, functions) : 1;
    if (function_count > 1) {
        answer.index = ambiguous_site(namer, functions, function_count);
        return answer;
    }
    const struct jitscope_placement *placement = &loader->map.placements.items[occupants.candidates[0]];
    answer.long_before_report = time < placement->from - LONG_AFTER;
    if (answer.long_before_report)
        answer.valid_until = JITSCOPE_MIN(answer.valid_until, placement->from - LONG_AFTER);
    answer.index =
        site_in_code(namer, placement->description, placement->offset + frame->position - placement->start);
    return answer;
}

static struct answer name_frame(struct namer *namer, uint32_t index, int64_t time) {
    struct answer *answer = &namer->answers[index].frame;
    if (holds_at(answer, time))
        return *answer;
    const struct jitscope_unnamed_stack *frame = &namer->loader->unnamed_stacks.items[index];
    if (is_address(namer->loader, frame))
        *answer = name_address(namer, frame, time);
    else
        *answer = (struct answer){.valid_until = INT64_MAX,
                                  .index = site_in_code(namer, frame->description, frame->position)};
    return *answer;
}

static uint32_t stack_of(struct namer *namer, uint32_t caller, uint32_t site) {
    struct jitscope_recording *recording = namer->loader->recording;
    uint32_t *first = &namer->first_stacks.items[site];
    uint32_t stack = *first;
    if (stack == JITSCOPE_NONE)
        stack = *first = (uint32_t)recording->stacks.count;
    else if (recording->stacks.items[stack].caller != caller)
        stack = jitscope_loader_index(&namer->stack_indexes, jitscope_table_pair(caller, site),
                                      recording->stacks.count);
    if (stack == recording->stacks.count)
        JITSCOPE_MUST_APPEND(&recording->stacks, (struct jitscope_stack){caller, site});
    return stack;
}

static struct answer name_stack(struct namer *namer, uint32_t index, int64_t time) {
    if (index == JITSCOPE_NONE)
        return (struct answer){.valid_until = INT64_MAX, .index = JITSCOPE_NONE};
    struct answer *answer = &namer->answers[index].stack;
    if (holds_at(answer, time))
        return *answer;

    struct answer caller = name_stack(namer, namer->loader->unnamed_stacks.items[index].caller, time);
    struct answer frame = name_frame(namer, index, time);
    uint32_t stack = stack_of(namer, caller.index, frame.index);
    *answer = (struct answer){time, JITSCOPE_MIN(caller.valid_until, frame.valid_until), stack,
                              frame.long_before_report, frame.in_unread_file};
    return *answer;
}

static void prefetch_stack(const struct namer *namer, uint32_t index) {
    __builtin_prefetch(&namer->answers[index].frame);
    __builtin_prefetch(&namer->answers[index].stack.index);
    __builtin_prefetch(&namer->loader->unnamed_stacks.items[index]);
}

struct sampled_address {
    uint64_t address;
    uint32_t stack;
};

/* A radix sort, over just the bytes in which the addresses differ. With qsort, this is a tenth of a large
 * report's time. */
static void sort_by_address(struct sampled_address *items, size_t count) {
    uint64_t differing = 0;
    for (size_t i = 0; i < count; i++)
        differing |= items[i].address ^ items[0].address;
    struct sampled_address *sorted = jitscope_must_allocate(count, sizeof *sorted);
    for (unsigned shift = 0; shift < sizeof differing * CHAR_BIT; shift += CHAR_BIT) {
        if (!(uint8_t)(differing >> shift))
            continue;
        size_t starts[UINT8_MAX + 2] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(uint8_t)(items[i].address >> shift) + 1]++;
        for (size_t byte = 1; byte <= UINT8_MAX; byte++)
            starts[byte] += starts[byte - 1];
        for (size_t i = 0; i < count; i++)
            sorted[starts[(uint8_t)(items[i].address >> shift)]++] = items[i];
        memcpy(items, sorted, count * sizeof *items);
    }
    free(sorted);
}

/* Gives every address its first answer in the order of addresses, in which the code map stays in the cache.
 */
static void name_addresses(struct namer *namer) {
    struct jitscope_loader *loader = namer->loader;
    JITSCOPE_ARRAY(struct sampled_address) sampled = {0};
    for (uint32_t i = 0; i < loader->unnamed_stacks.count; i++)
        if (is_address(loader, &loader->unnamed_stacks.items[i]))
            JITSCOPE_MUST_APPEND(&sampled,
                                 (struct sampled_address){loader->unnamed_stacks.items[i].position, i});
    sort_by_address(sampled.items, sampled.count);

    JITSCOPE_ARRAY(uint64_t) distinct = {0};
    for (size_t i = 0; i < sampled.count; i++)
        if (i == 0 || sampled.items[i].address != sampled.items[i - 1].address)
            JITSCOPE_MUST_APPEND(&distinct, sampled.items[i].address);
    jitscope_code_map_index(&loader->map, distinct.items, distinct.count);

    for (size_t i = 0; i < sampled.count; i++) {
        if (i + LOOK_AHEAD < sampled.count)
            prefetch_stack(namer, sampled.items[i + LOOK_AHEAD].stack);
        uint32_t stack = sampled.items[i].stack;
        name_frame(namer, stack, loader->unnamed_stacks.items[stack].first_time);
    }
    free(sampled.items);
}

static int compare_samples(const void *left, const void *right) {
    return JITSCOPE_COMPARE(((const struct jitscope_sample *)left)->time,
                            ((const struct jitscope_sample *)right)->time);
}

static void sort_samples(struct jitscope_recording *recording) {
    for (size_t i = 1; i < recording->samples.count; i++) {
        if (recording->samples.items[i].time < recording->samples.items[i - 1].time) {
            JITSCOPE_ARRAY_SORT(&recording->samples, compare_samples);
            return;
        }
    }
}

static void count_unread(struct jitscope_loader *loader, uint32_t description, uint32_t weight) {
    uint64_t path = (uintptr_t)path_of_file(loader, description);
    jitscope_must_succeed(jitscope_table_put(&loader->unread_weights, path,
                                             jitscope_table_get(&loader->unread_weights, path) + weight));
}

void jitscope_loader_name_samples(struct jitscope_loader *loader) {
    struct jitscope_recording *recording = loader->recording;
    struct namer namer = {.loader = loader,
                          .answers =
                              jitscope_must_allocate(loader->unnamed_stacks.count, sizeof *namer.answers)};
    name_addresses(&namer);
    sort_samples(recording);
    for (size_t i = 0; i < recording->samples.count; i++) {
        struct jitscope_sample *sample = &recording->samples.items[i];
        if (i + LOOK_AHEAD < recording->samples.count)
            prefetch_stack(&namer, sample[LOOK_AHEAD].stack);
        struct answer answer = name_stack(&namer, sample->stack, (int64_t)sample->time);
        if (answer.in_unread_file)
            count_unread(loader, loader->unnamed_stacks.items[sample->stack].description, sample->weight);
        sample->stack = answer.index;
        if (answer.long_before_report)
            loader->weight_named_long_after += sample->weight;
    }
    free(namer.answers);
    free(namer.site_runs.items);
    free(namer.first_stacks.items);
    jitscope_table_free(&namer.site_indexes);
    jitscope_table_free(&namer.stack_indexes);
}
