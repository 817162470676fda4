/* Gives every site its frames: the compiled function, and the calls that were inlined there. */
#include "format/profiler/code.h"
#include "profiler/store/loader.h"
#include "profiler/store/texts.h"

enum { MAX_INLINE_DEPTH = 1024 };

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
                               row->line, 1);
        }
        site->frame_count = (uint32_t)(recording->frames.count - site->first_frame);
    }
}
