#include <stdlib.h>

#include "format/profiler/perfmap.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is read, writing it gives one line that holds the same numbers. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct jitscope_error error;
    struct jitscope_perfmap_entry entry, again;
    if (jitscope_perfmap_parse_line((const char *)data, size, &error, &entry) != 1)
        return 0;
    char *name = strndup(entry.name, entry.name_length);
    struct jitscope_buffer line = {0};
    jitscope_perfmap_write_line(&line, entry.address, entry.size, name);
    if (memchr(line.data, '\n', line.size) != line.data + line.size - 1 ||
        jitscope_perfmap_parse_line((const char *)line.data, line.size, &error, &again) != 1 ||
        again.address != entry.address || again.size != entry.size)
        abort();
    jitscope_buffer_free(&line);
    free(name);
    return 0;
}
