#include "cli/profdata/remapping.h"

#include "base/must.h"
#include "format/pgo/proflines.h"
#include "format/pgo/profrecord.h"

enum { LONGEST_QUOTE = 80 };

static struct jitscope_profspan take_word(struct jitscope_profspan *rest) {
    struct jitscope_profspan word = {rest->text, 0};
    while (word.size < rest->size && word.text[word.size] != ' ' && word.text[word.size] != '\t')
        word.size++;
    *rest = jitscope_profspan_trim((struct jitscope_profspan){word.text + word.size, rest->size - word.size});
    return word;
}

static int add_line(struct jitscope_remapping *remapping, const struct jitscope_proflines *lines,
                    struct jitscope_error *error) {
    struct jitscope_profspan rest = lines->line, old_name = take_word(&rest), new_name = take_word(&rest);
    if (!new_name.size || rest.size)
        return jitscope_profrecord_fail(
            error, lines->offset,
            "line %zu: unexpected line in remapping file: expected 'old_symbol new_symbol', but found `%.*s`",
            lines->number, (int)JITSCOPE_MIN(lines->line.size, LONGEST_QUOTE), lines->line.text);
    uint32_t number =
        jitscope_must_have_number(jitscope_strings_add(&remapping->old_names, old_name.text, old_name.size));
    if (number <= remapping->new_names.count)
        return 0;
    const char *text =
        jitscope_must_have(jitscope_arena_copy(&remapping->arena, new_name.text, new_name.size));
    JITSCOPE_MUST_APPEND(&remapping->new_names, (struct jitscope_string){text, new_name.size});
    return 0;
}

int jitscope_remapping_parse(struct jitscope_remapping *remapping, const void *bytes, size_t size,
                             struct jitscope_error *error) {
    struct jitscope_proflines lines;
    int result = jitscope_proflines_open(bytes, size, error, &lines);
    for (; result == 0 && lines.line.size; jitscope_proflines_advance(&lines))
        result = add_line(remapping, &lines, error);
    return result;
}

void jitscope_remapping_free(struct jitscope_remapping *remapping) {
    jitscope_strings_free(&remapping->old_names);
    free(remapping->new_names.items);
    jitscope_arena_free(&remapping->arena);
}

const struct jitscope_string *jitscope_remapping_find(const struct jitscope_remapping *remapping,
                                                      const char *name, size_t size) {
    uint32_t number = jitscope_strings_find(&remapping->old_names, name, size);
    return number ? &remapping->new_names.items[number - 1] : NULL;
}
