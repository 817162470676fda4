/* Names the frames of every sample by address and time. */
#include "base/clock.h"
#include "format/code.h"
#include "recording/loader.h"
#include "recording/texts.h"

enum { MAX_NAMES_SHOWN = 3, MAX_INLINE_DEPTH = 256 };

/* A report this long after the sample no longer shows what was at the address then. */
#define LONG_AFTER ((int64_t)(250 * JITSCOPE_MILLISECOND))

/* Samples come by time, so an answer is kept until the code at one of its addresses changes. */
struct answer {
    int64_t valid_until;
    int64_t reported; /* when the innermost frame's code was reported */
    uint32_t index;   /* of a site, or of a stack */
};

struct namer {
    struct jitscope_loader *loader;
    struct answer *frames; /* by unnamed frame */
    struct answer *stacks; /* by unnamed stack */
    struct jitscope_table site_indexes;
    struct jitscope_table stack_indexes;
};

/* A site with no compilation keeps its function in `offset` until it has its frames. */
static uint32_t site_of(struct namer *namer, uint32_t compilation, uint32_t offset) {
    struct jitscope_recording *recording = namer->loader->recording;
    uint32_t site = jitscope_loader_index(&namer->site_indexes, jitscope_table_pair(compilation, offset),
                                          recording->sites.count);
    if (site == recording->sites.count)
        JITSCOPE_MUST_APPEND(&recording->sites,
                             (struct jitscope_site){.compilation = compilation, .offset = offset});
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

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Puts the candidates' distinct function names in `names`, sorted, and returns their number. */
static size_t distinct_names(struct jitscope_loader *loader, const struct jitscope_occupants *occupants,
                             const char **names) {
    const struct jitscope_recording *recording = loader->recording;
    for (size_t i = 0; i < occupants->count; i++) {
        uint32_t compilation = jitscope_loader_compilation(
            loader, loader->map.placements.items[occupants->candidates[i]].description);
        names[i] = recording->functions.items[recording->compilations.items[compilation].function].name;
    }
    qsort(names, occupants->count, sizeof *names, compare_names);
    size_t count = 1;
    for (size_t i = 1; i < occupants->count; i++)
        if (names[i] != names[count - 1])
            names[count++] = names[i];
    return count;
}

static uint32_t ambiguous_site(struct namer *namer, const char *const *names, size_t count) {
    struct jitscope_buffer name = {0};
    for (size_t i = 0; i < count && i < MAX_NAMES_SHOWN; i++)
        jitscope_buffer_printf(&name, "%s%s", i ? " | " : "[ambiguous: ", names[i]);
    jitscope_buffer_printf(&name, count > MAX_NAMES_SHOWN ? " | ...]" : "]");
    if (name.failed)
        jitscope_must_give_up();
    uint32_t site = site_without_code(namer, (const char *)name.data, "[jit]", JITSCOPE_FUNCTION_AMBIGUOUS);
    jitscope_buffer_free(&name);
    return site;
}

static struct answer name_address(struct namer *namer, const struct jitscope_unnamed_frame *frame,
                                  int64_t time) {
    struct jitscope_loader *loader = namer->loader;
    struct jitscope_occupants occupants;
    jitscope_code_map_find(&loader->map, frame->space, frame->position, time, &occupants);
    struct answer answer = {.valid_until = occupants.valid_until};
    if (occupants.count == 0) {
        answer.index = site_without_code(namer, "[unknown]", "[unknown]", JITSCOPE_FUNCTION_UNNAMED);
        return answer;
    }
    const char *names[JITSCOPE_MAX_CANDIDATES];
    size_t name_count = distinct_names(loader, &occupants, names);
    if (name_count > 1) {
        answer.index = ambiguous_site(namer, names, name_count);
        return answer;
    }
    const struct jitscope_placement *placement = &loader->map.placements.items[occupants.candidates[0]];
    answer.reported = placement->from;
    answer.index =
        site_in_code(namer, placement->description, placement->offset + frame->position - placement->start);
    return answer;
}

static struct answer name_frame(struct namer *namer, uint32_t index, int64_t time) {
    const struct jitscope_unnamed_frame *frame = &namer->loader->unnamed_frames.items[index];
    struct answer *answer = &namer->frames[index];
    if (time < answer->valid_until)
        return *answer;
    if (frame->description == JITSCOPE_NONE)
        *answer = name_address(namer, frame, time);
    else
        *answer = (struct answer){INT64_MAX, 0, site_in_code(namer, frame->description, frame->position)};
    return *answer;
}

static struct answer name_stack(struct namer *namer, uint32_t index, int64_t time) {
    if (index == JITSCOPE_NONE)
        return (struct answer){INT64_MAX, 0, JITSCOPE_NONE};
    if (time < namer->stacks[index].valid_until)
        return namer->stacks[index];

    struct jitscope_recording *recording = namer->loader->recording;
    struct jitscope_stack unnamed = namer->loader->unnamed_stacks.items[index];
    struct answer caller = name_stack(namer, unnamed.caller, time);
    struct answer frame = name_frame(namer, unnamed.site, time);
    uint32_t stack = jitscope_loader_index(
        &namer->stack_indexes, jitscope_table_pair(caller.index, frame.index), recording->stacks.count);
    if (stack == recording->stacks.count)
        JITSCOPE_MUST_APPEND(&recording->stacks, (struct jitscope_stack){caller.index, frame.index});
    namer->stacks[index] =
        (struct answer){JITSCOPE_MIN(caller.valid_until, frame.valid_until), frame.reported, stack};
    return namer->stacks[index];
}

void jitscope_loader_name_samples(struct jitscope_loader *loader) {
    struct namer namer = {
        .loader = loader,
        .frames = jitscope_must_allocate(loader->unnamed_frames.count, sizeof *namer.frames),
        .stacks = jitscope_must_allocate(loader->unnamed_stacks.count, sizeof *namer.stacks)};
    for (size_t i = 0; i < loader->recording->samples.count; i++) {
        struct jitscope_sample *sample = &loader->recording->samples.items[i];
        struct answer answer = name_stack(&namer, sample->stack, (int64_t)sample->time);
        sample->stack = answer.index;
        if (answer.reported - LONG_AFTER > (int64_t)sample->time)
            loader->weight_named_long_after += sample->weight;
    }
    free(namer.frames);
    free(namer.stacks);
    jitscope_table_free(&namer.site_indexes);
    jitscope_table_free(&namer.stack_indexes);
}

static const char *known_or_empty(struct jitscope_recording *recording, const char *file) {
    return file ? file : jitscope_recording_text(recording, "");
}

/* Appends the frames from the compiled function down to inlined call `call`, which was at `file` and `line`.
 */
static void add_frames_down_to(struct jitscope_loader *loader, const struct jitscope_compilation *compilation,
                               uint32_t call, const char *file, uint32_t line, unsigned depth) {
    struct jitscope_recording *recording = loader->recording;
    const struct jitscope_code *code = &compilation->details->code;
    struct jitscope_frame frame = {known_or_empty(recording, file), line, compilation->function, call != 0};
    if (call) {
        const struct jitscope_inline_call *inlined = &code->inline_calls[call - 1];
        if (depth < MAX_INLINE_DEPTH)
            add_frames_down_to(loader, compilation, inlined->parent, jitscope_code_call_file(code, call),
                               inlined->call_line, depth + 1);
        else
            add_frames_down_to(loader, compilation, 0, code->file, 0, depth);
        struct jitscope_function function = recording->functions.items[compilation->function];
        function.name = inlined->name;
        function.file = known_or_empty(recording, jitscope_code_definition_file(code, call));
        function.line = inlined->line;
        frame.function = jitscope_loader_function(loader, function);
    }
    JITSCOPE_MUST_APPEND(&recording->frames, frame);
}

void jitscope_loader_add_frames(struct jitscope_loader *loader) {
    struct jitscope_recording *recording = loader->recording;
    for (size_t i = 0; i < recording->sites.count; i++) {
        struct jitscope_site *site = &recording->sites.items[i];
        site->first_frame = (uint32_t)recording->frames.count;
        if (site->compilation == JITSCOPE_NONE) {
            JITSCOPE_MUST_APPEND(
                &recording->frames,
                (struct jitscope_frame){.file = known_or_empty(recording, NULL), .function = site->offset});
            site->offset = 0;
        } else {
            const struct jitscope_compilation *compilation =
                &recording->compilations.items[site->compilation];
            const struct jitscope_code *code = &compilation->details->code;
            static const struct jitscope_line no_row = {0};
            const struct jitscope_line *row = jitscope_code_line_at(code, site->offset);
            row = row ? row : &no_row;
            add_frames_down_to(loader, compilation, row->inline_call, jitscope_code_line_file(code, row),
                               row->line, 0);
        }
        site->frame_count = (uint32_t)(recording->frames.count - site->first_frame);
    }
}
