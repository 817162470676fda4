/* Folded stacks, as flame graph tools read them: root;...;leaf COUNT. */
#include <inttypes.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/report/branches.h"
#include "profiler/report/describe.h"
#include "profiler/report/rounding.h"
#include "profiler/report/views.h"

struct folder {
    FILE *stream;
    const struct jitscope_recording *recording;
    struct jitscope_buffer path;
    JITSCOPE_ARRAY(size_t) ends; /* of each frame in `path` */
    struct jitscope_rounding rounding;
};

/* The format has no quoting, so a semicolon is spelled like an unprintable byte. */
static void append_name(struct jitscope_buffer *path, const char *name) {
    char *copy = jitscope_must_format("%s", name), *rest = copy;
    while (rest) {
        jitscope_text_append_printable(path, strsep(&rest, ";"));
        if (rest)
            jitscope_buffer_printf(path, "\\x%02x", ';');
    }
    free(copy);
}

/* The format has only whole numbers, so samples of unequal numbers of events are counted in events, as perf's
 * own scripts do. */
static uint64_t count_of(struct folder *folder, uint64_t weight) {
    const struct jitscope_recording *recording = folder->recording;
    return recording->has_unequal_periods && !jitscope_recording_is_timed(recording)
               ? weight
               : jitscope_rounding_next(&folder->rounding, recording, weight);
}

static void fold(void *context, const struct jitscope_row *row, uint32_t depth) {
    struct folder *folder = context;
    folder->ends.count = depth;
    folder->path.size = depth ? folder->ends.items[depth - 1] : 0;
    if (depth)
        jitscope_buffer_u8(&folder->path, ';');
    append_name(&folder->path, row->name);
    if (folder->path.failed)
        jitscope_must_give_up();
    JITSCOPE_MUST_APPEND(&folder->ends, folder->path.size);
    uint64_t count = count_of(folder, row->self);
    if (count)
        fprintf(folder->stream, "%s %" PRIu64 "\n", (const char *)folder->path.data, count);
}

void jitscope_view_folded(const struct jitscope_view *view) {
    struct folder folder = {.stream = view->stream, .recording = view->selection->recording};
    jitscope_branches_walk(&(struct jitscope_walk){.selection = view->selection,
                                                   .root = JITSCOPE_NONE,
                                                   .by_name = true,
                                                   .visit = fold,
                                                   .context = &folder});
    jitscope_buffer_free(&folder.path);
    free(folder.ends.items);
}
