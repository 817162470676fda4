#include "profiler/vm/hotspot/continuation.h"

#include "base/text.h"
#include "profiler/vm/hotspot/code_cache.h"
#include "profiler/vm/hotspot/method.h"

#define RUN "jdk.internal.vm.Continuation.run"

enum { WORD = sizeof(uint64_t), MAX_WORDS_TO_ENTRY = 300 };

bool jitscope_hotspot_continuation_thaws(const struct jitscope_vm_body *stub) {
    const char *name = stub->description.code.name;
    return jitscope_text_starts_with(name, "Cont thaw") || strcmp(name, "cont_thaw") == 0 ||
           jitscope_text_starts_with(name, "cont_returnBarrier");
}

static const char *innermost_name(const struct jitscope_code *code, uint64_t offset) {
    uint32_t call = 0;
    for (size_t i = 0; i < code->line_count && code->lines[i].offset <= offset; i++)
        call = code->lines[i].inline_call;
    return call ? code->inline_calls[call - 1].name : code->name;
}

/* Whether the frame pointer and return address at `link` are those of Continuation.run. */
static bool is_entry_link(const struct jitscope_hotspot_step *step, uint64_t link) {
    uint64_t pc = jitscope_hotspot_stack_word(step, link + WORD);
    const struct jitscope_hotspot_blob *blob = jitscope_hotspot_code_cache_find(step->jvm, pc, false);
    if (blob && blob->kind == JITSCOPE_HOTSPOT_COMPILED)
        return strcmp(innermost_name(&blob->bodies.items[0]->description.code, pc - 1 - blob->code.address),
                      RUN) == 0;
    if (!blob || blob->kind != JITSCOPE_HOTSPOT_INTERPRETER)
        return false;
    uint64_t slot = jitscope_hotspot_stack_word(step, link) + JITSCOPE_HOTSPOT_METHOD_SLOT;
    const struct jitscope_hotspot_method *method =
        jitscope_hotspot_method_find(step->jvm, jitscope_hotspot_stack_word(step, slot));
    return method && strcmp(method->body->description.code.name, RUN) == 0;
}

bool jitscope_hotspot_continuation_step(const struct jitscope_hotspot_step *step) {
    if (is_entry_link(step, step->fp) && jitscope_hotspot_caller_try_link(step, step->fp))
        return true;
    for (uint64_t words = 0; words < MAX_WORDS_TO_ENTRY; words++)
        if (is_entry_link(step, step->sp + words * WORD) &&
            jitscope_hotspot_caller_try_link(step, step->sp + words * WORD))
            return true;
    return false;
}
