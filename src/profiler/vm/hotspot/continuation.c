#include "profiler/vm/hotspot/continuation.h"

#include "base/text.h"
#include "format/profiler/code.h"
#include "profiler/vm/hotspot/code_cache.h"
#include "profiler/vm/hotspot/method.h"

#define RUN JITSCOPE_HOTSPOT_CONTINUATION "run"

enum { WORD = sizeof(uint64_t), MAX_WORDS_TO_ENTRY = 300 };

bool jitscope_hotspot_continuation_thaws(const struct jitscope_vm_body *stub) {
    const char *name = stub->description.code.name;
    return jitscope_text_starts_with(name, "Cont thaw") || strcmp(name, "cont_thaw") == 0 ||
           jitscope_text_starts_with(name, "cont_returnBarrier");
}

const char *jitscope_hotspot_innermost_name(struct jitscope_vm_frame frame) {
    const struct jitscope_code *code = &frame.body->description.code;
    const struct jitscope_line *row = jitscope_code_line_at(code, frame.offset);
    return row && row->inline_call ? code->inline_calls[row->inline_call - 1].name : code->name;
}

/* Whether the frame pointer and return address at `link` are those of Continuation.run. */
static bool is_entry_link(const struct jitscope_hotspot_step *step, uint64_t link) {
    uint64_t pc = jitscope_hotspot_stack_word(step, link + WORD);
    const struct jitscope_hotspot_blob *blob = jitscope_hotspot_code_cache_find(step->jvm, pc, false);
    if (blob && blob->kind == JITSCOPE_HOTSPOT_COMPILED)
        return strcmp(jitscope_hotspot_innermost_name((struct jitscope_vm_frame){
                          blob->bodies.items[0], (uint32_t)(pc - 1 - blob->code.address)}),
                      RUN) == 0;
    if (!blob || blob->kind != JITSCOPE_HOTSPOT_INTERPRETER)
        return false;
    uint64_t slot = jitscope_hotspot_stack_word(step, link) + JITSCOPE_HOTSPOT_METHOD_SLOT;
    const struct jitscope_hotspot_method *method =
        jitscope_hotspot_method_find(step->jvm, jitscope_hotspot_stack_word(step, slot));
    return method && strcmp(method->body->description.code.name, RUN) == 0;
}

static bool find_carrier(const struct jitscope_hotspot_step *step) {
    if (is_entry_link(step, step->fp) && jitscope_hotspot_caller_try_link(step, step->fp))
        return true;
    for (uint64_t words = 0; words < MAX_WORDS_TO_ENTRY; words++)
        if (is_entry_link(step, step->sp + words * WORD) &&
            jitscope_hotspot_caller_try_link(step, step->sp + words * WORD))
            return true;
    return false;
}

static struct jitscope_vm_body *find_enter_special(struct jitscope_hotspot_jvm *jvm) {
    if (!jvm->enter_special_code) {
        uint64_t header = jvm->enter_special ? jitscope_vm_read_u64(jvm->memory, jvm->enter_special) : 0;
        jvm->enter_special_code = header ? jitscope_hotspot_code_cache_code_of(jvm, header) : 0;
    }
    const struct jitscope_hotspot_blob *blob =
        jitscope_hotspot_code_cache_find(jvm, jvm->enter_special_code, false);
    return blob && blob->kind == JITSCOPE_HOTSPOT_NATIVE_WRAPPER ? blob->bodies.items[0] : NULL;
}

/* The stub stands where enterSpecial would, and a stack should look the same however much of it is frozen. */
bool jitscope_hotspot_continuation_step(const struct jitscope_hotspot_step *step) {
    struct jitscope_vm_level *level = step->level;
    if (!find_carrier(step))
        return false;
    if (!step->frame->interrupted && jitscope_hotspot_is_return_barrier(step->jvm, step->pc)) {
        level->frames[0] = (struct jitscope_vm_frame){0};
        level->frame_count = level->caller.registers[JITSCOPE_RSP] != step->jvm->frozen.carrier_sp;
        if (!step->jvm->enter_special)
            step->jvm->subject->note(
                step->jvm->subject->context,
                "A virtual thread that has yielded keeps its outer frames on the heap. They are shown as "
                "[unknown], since this libjvm.so has been stripped of its symbols.");
    }
    struct jitscope_vm_body *enter_special = find_enter_special(step->jvm);
    if (enter_special || level->frame_count == 0)
        level->frames[level->frame_count++] = (struct jitscope_vm_frame){enter_special, 0};
    return true;
}
