#include "cli/jit/events.h"

#include <elf.h>
#include <inttypes.h>

#include "cli/command/messages.h"

static int print_module(void *context, const struct jitscope_event *event) {
    (void)context;
    const struct jitscope_image *image = event->image;
    jitscope_cli_say("module  %" PRIu64 ": %zu bytes, md5 %s", event->id, image->size, image->digest);
    for (size_t i = 0; i < image->section_count; i++) {
        const struct jitscope_image_section *section = &image->sections[i];
        jitscope_cli_say("section %#" PRIx64 " %7" PRIu64 " r%c%c %s", section->address, section->size,
                         section->flags & SHF_WRITE ? 'w' : '-', section->flags & SHF_EXECINSTR ? 'x' : '-',
                         section->name);
    }
    return 0;
}

static int print_unload(void *context, const struct jitscope_event *event) {
    (void)context;
    jitscope_cli_say("unload  module %" PRIu64, event->id);
    return 0;
}

static int print_method(void *context, const struct jitscope_event *event) {
    (void)context;
    const struct jitscope_code *code = event->code;
    jitscope_cli_say("method  %#" PRIx64 " %7" PRIu64 " %s%s%s%s, %zu lines, %zu inlined calls",
                     code->ranges[0].address, code->ranges[0].size, code->name, code->tier ? " [" : "",
                     code->tier ? code->tier : "", code->tier ? "]" : "", code->line_count,
                     code->inline_call_count);
    return 0;
}

/* A listener is given an object either whole or as functions, so there are two. */
int jitscope_jit_print_events(struct jitscope_agent *agent) {
    static const struct jitscope_listener modules = {sizeof modules, "modules", .image_load = print_module,
                                                     .image_unload = print_unload};
    static const struct jitscope_listener methods = {sizeof methods, "methods", .code_load = print_method,
                                                     .wants = JITSCOPE_WANT_LINES | JITSCOPE_WANT_INLINES};
    int result = jitscope_listener_add(agent, &modules, NULL);
    return result < 0 ? result : jitscope_listener_add(agent, &methods, NULL);
}
