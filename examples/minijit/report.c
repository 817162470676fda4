/* All that minijit does for profilers and debuggers. No failure here should stop a JIT, so none is checked:
 * the log callback tells of them. */
#include <stdio.h>

#include <jitscope/jitscope.h>

#include "minijit.h"

static struct jitscope_agent *agent;

static void print_message(void *stream, const char *message) {
    fprintf(stream, "minijit: %s\n", message);
}

void report_start(void) {
    struct jitscope_options options = {
        .struct_size = sizeof options, .module = "minijit", .log = print_message, .log_context = stderr};
    jitscope_agent_open(&options, &agent);
}

void report_function(const struct function *function, const struct compiled *compiled) {
    struct jitscope_code code = {
        .struct_size = sizeof code,
        .name = function->name,
        .start = function->code,
        .size = compiled->size,
        .file = function->place.file,
        .line = function->place.line,
        .lines = compiled->lines,
        .line_count = compiled->line_count,
        .inline_calls = compiled->inline_calls,
        .inline_call_count = compiled->inline_call_count,
    };
    jitscope_code_load(agent, &code);
}

void report_stop(void) {
    jitscope_agent_close(agent);
}
