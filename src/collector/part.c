#include "collector/part.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

static const char *copy_text(char **next, const char *text) {
    char *copy = *next;
    if (!text)
        return NULL;
    *next = stpcpy(copy, text) + 1;
    return copy;
}

static bool repeats_file(const struct jitscope_part *part, size_t row) {
    return row > 0 && part->lines[row].file == part->lines[row - 1].file;
}

void *jitscope_part_copy(const struct jitscope_part *part, size_t header_size) {
    size_t size = header_size + sizeof *part + part->line_count * sizeof *part->lines +
                  jitscope_text_size(part->name) + jitscope_text_size(part->module) +
                  jitscope_text_size(part->file);
    for (size_t i = 0; i < part->line_count; i++)
        size += repeats_file(part, i) ? 0 : jitscope_text_size(part->lines[i].file);
    char *block = calloc(1, size);
    if (!block)
        return NULL;

    struct jitscope_part *copy = (void *)(block + header_size);
    struct jitscope_line *lines = (void *)(copy + 1);
    char *texts = (char *)(lines + part->line_count);
    *copy = *part;
    copy->name = copy_text(&texts, part->name);
    copy->module = copy_text(&texts, part->module);
    copy->file = copy_text(&texts, part->file);
    copy->lines = lines;
    for (size_t i = 0; i < part->line_count; i++) {
        lines[i] = part->lines[i];
        lines[i].file = repeats_file(part, i) ? lines[i - 1].file : copy_text(&texts, part->lines[i].file);
    }
    return block;
}
