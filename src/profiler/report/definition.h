/* Finds a function in source text without knowing the language: by its name, brackets and indentation. */
#ifndef JITSCOPE_PROFILER_REPORT_DEFINITION_H
#define JITSCOPE_PROFILER_REPORT_DEFINITION_H

#include "base/array.h"
#include "base/file.h"

struct jitscope_word {
    const char *start;
    size_t length;
};

/* "add" of "long shop.Till.add(int)"; empty if the source does not spell the function's name. */
struct jitscope_word jitscope_definition_name(const char *function);

typedef JITSCOPE_ARRAY(size_t) jitscope_offsets;

/* Where the text defines the function: several places if it has overloads, and none if it is in doubt. Free
 * `items`. */
jitscope_offsets jitscope_definition_find(const struct jitscope_input *text, const char *function);

/* How many lines belong to what begins on the line at `start`. If `takes_rest`, so do the following ones
 * that are indented as far. */
size_t jitscope_definition_length(const struct jitscope_input *text, size_t start, bool takes_rest);

#endif
