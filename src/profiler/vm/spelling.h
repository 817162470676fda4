/* Helpers for taking a VM's symbols apart. */
#ifndef JITSCOPE_PROFILER_VM_SPELLING_H
#define JITSCOPE_PROFILER_VM_SPELLING_H

#include "base/text.h"
#include "profiler/vm/vm.h"

/* What follows the prefix, or NULL. Most texts are refused without a call. */
static inline const char *jitscope_spelling_after(const char *text, const char *prefix) {
    return *text == *prefix && jitscope_text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static inline void jitscope_spelling_set_name(struct jitscope_vm_symbol *parsed, const char *start,
                                              const char *end) {
    parsed->name = start;
    parsed->name_length = (size_t)(end - start);
}

static inline void jitscope_spelling_set_file(struct jitscope_vm_symbol *parsed, const char *start,
                                              const char *end) {
    parsed->file = start;
    parsed->file_length = (size_t)(end - start);
}

/* Whether the name, as parsed so far, ends so. */
static inline bool jitscope_spelling_name_ends_with(const struct jitscope_vm_symbol *parsed,
                                                    const char *suffix) {
    size_t length = strlen(suffix);
    return parsed->name_length >= length &&
           memcmp(parsed->name + parsed->name_length - length, suffix, length) == 0;
}

/* Takes "SEPARATOR digits" off the end of [start, *end). */
bool jitscope_spelling_take_number(const char *start, const char **end, char separator, uint32_t *number_out);

/* The path of a script that is named by its URL, to be freed; or NULL if it is no file: URL. */
char *jitscope_spelling_url_path(const char *script, size_t length);

#endif
