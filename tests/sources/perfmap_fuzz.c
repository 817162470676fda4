/* Any bytes as the lines of a perf map, and any name as a runtime's spelling. */
#include <stdlib.h>

#include "format/profiler/perfmap.h"
#include "profiler/vm/vm.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take_line(const char *line, size_t length) {
    struct jitscope_error error;
    struct jitscope_perfmap_entry entry;
    if (jitscope_perfmap_parse_line(line, length, &error, &entry) != 1)
        return;
    char *name = strndup(entry.name, entry.name_length);
    struct jitscope_vm_symbol spelling = jitscope_vm_symbol_parse(name, "");
    if (strlen(name) != entry.name_length || entry.address + entry.size < entry.address ||
        strlen(spelling.name) < spelling.name_length ||
        (spelling.file && strlen(spelling.file) < spelling.file_length))
        abort();
    jitscope_vm_symbol_free(&spelling);
    free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (const char *line = (const char *)data, *end = line + size, *next; line < end; line = next) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        next = newline ? newline + 1 : end;
        take_line(line, (size_t)(next - line));
    }
    return 0;
}
