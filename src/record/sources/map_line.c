#include "record/sources/map_line.h"

#include "base/must.h"
#include "format/perfmap.h"

int jitscope_map_line_load(struct jitscope_recorder *recorder, const struct jitscope_occasion *occasion,
                           const char *line, size_t length, struct jitscope_error *error) {
    struct jitscope_perfmap_entry entry;
    int result = jitscope_perfmap_parse_line(line, length, error, &entry);
    if (result <= 0 || entry.size == 0 || entry.size > UINT32_MAX)
        return JITSCOPE_MIN(result, 0);
    char *name = jitscope_must_have(strndup(entry.name, entry.name_length));
    const struct jitscope_range range = {entry.address, entry.size, NULL};
    struct jitscope_code code = {.struct_size = sizeof code,
                                 .name = name,
                                 .ranges = &range,
                                 .range_count = 1,
                                 .flags = JITSCOPE_CODE_REPORTED_LATE};
    jitscope_recorder_load_code(recorder, occasion, &code);
    free(name);
    return 0;
}
