#include "profiler/sources/map_line.h"

#include <inttypes.h>

#include "base/must.h"
#include "format/profiler/perfmap.h"

static void complain(struct jitscope_map_lines *lines, uint64_t offset, const char *cause) {
    if (!lines->complained)
        jitscope_recorder_note(lines->recorder,
                               "The perf map %s has a bad line at offset %" PRIu64
                               ": %s. Its good lines were kept.",
                               lines->path, offset, cause);
    lines->complained = true;
}

void jitscope_map_line_load(struct jitscope_map_lines *lines, const struct jitscope_stamp *stamp,
                            const char *line, size_t length, uint64_t offset) {
    if (length >= JITSCOPE_MAP_LINE_LIMIT) {
        complain(lines, offset, "expected a line of less than 256 KB");
        return;
    }
    struct jitscope_error error;
    struct jitscope_perfmap_entry entry;
    int result = jitscope_perfmap_parse_line(line, length, &error, &entry);
    if (result < 0)
        complain(lines, offset, error.message);
    if (result <= 0 || entry.size == 0 || entry.size > UINT32_MAX)
        return;
    char *name = jitscope_must_have(strndup(entry.name, entry.name_length));
    const struct jitscope_range range = {entry.address, entry.size, NULL};
    struct jitscope_code code = {.struct_size = sizeof code,
                                 .name = name,
                                 .ranges = &range,
                                 .range_count = 1,
                                 .flags = JITSCOPE_CODE_REPORTED_LATE};
    jitscope_recorder_load_code(lines->recorder, stamp, &code, NULL);
    free(name);
}
