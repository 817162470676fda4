#include "profiler/store/frames.h"

#include "format/profiler/code.h"
#include "profiler/store/compilations.h"
#include "profiler/store/texts.h"

enum { MAX_INLINE_DEPTH = 1024 };

struct builder {
    struct jitscope_catalog *catalog;
    const char *none; /* the recording's own "" */
    const struct jitscope_compilation *compilation;
};

/* Where a function was, in its source. */
struct place {
    const char *file; /* or NULL */
    uint32_t line;
    uint32_t column;
    uint32_t discriminator;
};

static uint32_t inlined_function(const struct builder *builder, uint32_t call) {
    const struct jitscope_details *details = builder->compilation->details;
    const char *file = jitscope_code_definition_file(&details->code, call);
    const char *linkage_name = details->info.calls ? details->info.calls[call - 1].linkage_name : NULL;
    struct jitscope_function function =
        builder->catalog->recording->functions.items[builder->compilation->function];
    function.name = details->code.inline_calls[call - 1].name;
    function.file = file ? file : builder->none;
    function.line = details->code.inline_calls[call - 1].line;
    function.column = details->info.calls ? details->info.calls[call - 1].column : 0;
    function.linkage_name = linkage_name ? linkage_name : builder->none;
    return jitscope_compilations_find_function(builder->catalog, function);
}

static struct place place_of_call(const struct jitscope_details *details, uint32_t call) {
    const struct jitscope_inline_call *inlined = &details->code.inline_calls[call - 1];
    return (struct place){jitscope_code_call_file(&details->code, call), inlined->call_line,
                          inlined->call_column,
                          details->info.calls ? details->info.calls[call - 1].discriminator : 0};
}

/* Appends the frames from the compiled function down to inlined call `call`, which was at `place`. */
static void add_frames_down_to(const struct builder *builder, uint32_t call, struct place place,
                               unsigned depth) {
    const struct jitscope_compilation *compilation = builder->compilation;
    const struct jitscope_details *details = compilation->details;
    if (call && depth < MAX_INLINE_DEPTH)
        add_frames_down_to(builder, details->code.inline_calls[call - 1].parent, place_of_call(details, call),
                           depth + 1);
    else if (call)
        add_frames_down_to(builder, 0, (struct place){.file = details->code.file}, depth);
    struct jitscope_frame frame = {.file = place.file ? place.file : builder->none,
                                   .line = place.line,
                                   .column = place.column,
                                   .discriminator = place.discriminator,
                                   .function = call ? inlined_function(builder, call) : compilation->function,
                                   .kind = compilation->frame_kind,
                                   .owner = compilation->owner,
                                   .inlined = call != 0};
    JITSCOPE_MUST_APPEND(&builder->catalog->recording->frames, frame);
}

static uint32_t discriminator_at(const struct jitscope_compiler_info *info, uint32_t offset) {
    size_t low = 0, high = info->row_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (info->rows[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? info->rows[low - 1].discriminator : 0;
}

static void add_frames_in_code(const struct builder *builder, uint32_t offset) {
    static const struct jitscope_line no_row = {0};
    const struct jitscope_details *details = builder->compilation->details;
    const struct jitscope_line *row = jitscope_code_line_at(&details->code, offset);
    row = row ? row : &no_row;
    add_frames_down_to(builder, row->inline_call,
                       (struct place){jitscope_code_line_file(&details->code, row), row->line, row->column,
                                      discriminator_at(&details->info, offset)},
                       1);
}

static void add_frame_without_code(const struct builder *builder, uint32_t index) {
    struct jitscope_recording *recording = builder->catalog->recording;
    const struct jitscope_function *function = &recording->functions.items[index];
    struct jitscope_frame frame = {.file = builder->none, .function = index, .kind = JITSCOPE_FRAME_JIT};
    if (function->kind == JITSCOPE_FUNCTION_NATIVE) {
        frame.kind = JITSCOPE_FRAME_NATIVE;
        frame.owner = jitscope_compilations_owner_of(builder->catalog, function->module);
    }
    JITSCOPE_MUST_APPEND(&recording->frames, frame);
}

void jitscope_frames_add(struct jitscope_catalog *catalog) {
    struct jitscope_recording *recording = catalog->recording;
    struct builder builder = {catalog, jitscope_recording_text(recording, ""), NULL};
    jitscope_must_succeed(JITSCOPE_ARRAY_RESERVE(&recording->frames, recording->sites.count));
    for (size_t i = 0; i < recording->sites.count; i++) {
        struct jitscope_site *site = &recording->sites.items[i];
        site->first_frame = (uint32_t)recording->frames.count;
        if (site->compilation == JITSCOPE_NONE) {
            add_frame_without_code(&builder, site->offset);
        } else {
            builder.compilation = &recording->compilations.items[site->compilation];
            add_frames_in_code(&builder, site->offset);
        }
        site->frame_count = (uint32_t)(recording->frames.count - site->first_frame);
    }
}
