#include "profiler/vm/hotspot/interpreter.h"

#include "base/must.h"
#include "base/text.h"
#include "profiler/vm/hotspot/method.h"

enum { WORD = sizeof(uint64_t), ENTER_SIZE = 4, MAX_CODELETS = 2048, MAX_OPERANDS_SIZE = 512 * WORD };

static uint64_t bytecode_slot(const struct jitscope_hotspot_step *step) {
    return step->fp + JITSCOPE_HOTSPOT_BYTECODE_SLOT + (step->jvm->layout.version == 8 ? WORD : 0);
}

static void list_method_entries(const struct jitscope_hotspot_step *step) {
    const struct jitscope_hotspot_layout *layout = &step->jvm->layout;
    const struct jitscope_vm_memory *memory = step->jvm->memory;
    uint64_t queue = jitscope_vm_read_u64(memory, layout->statics.interpreter);
    uint64_t codelet = jitscope_vm_read_u64(memory, queue + layout->queue.buffer);
    uint64_t end = codelet + jitscope_vm_read_u32(memory, queue + layout->queue.end);
    for (size_t i = 0; i < MAX_CODELETS && codelet < end; i++) {
        char description[32];
        uint32_t size = jitscope_vm_read_u32(memory, codelet + layout->codelet.length);
        if (size == 0)
            break;
        jitscope_hotspot_text_read(memory,
                                   jitscope_vm_read_u64(memory, codelet + layout->codelet.description),
                                   description, sizeof description);
        if (jitscope_text_starts_with(description, "method entry point"))
            JITSCOPE_MUST_APPEND(&step->blob->method_entries, (struct jitscope_vm_span){codelet, size});
        if (strcmp(description, "monitorenter") == 0)
            step->blob->monitor_entry = (struct jitscope_vm_span){codelet, size};
        codelet += size;
    }
    /* An empty span shows that the list was read. */
    JITSCOPE_MUST_APPEND(&step->blob->method_entries, (struct jitscope_vm_span){0});
}

static const struct jitscope_vm_span *method_entry_of(const struct jitscope_hotspot_step *step) {
    if (step->blob->method_entries.count == 0)
        list_method_entries(step);
    for (size_t i = 0; i < step->blob->method_entries.count; i++)
        if (jitscope_vm_span_holds(step->blob->method_entries.items[i], step->pc))
            return &step->blob->method_entries.items[i];
    return NULL;
}

/* Until its frame is built, the method is in rbx. Where that has been overwritten, the frame stays the
   interpreter's own. */
static void name_entered_method(const struct jitscope_hotspot_step *step) {
    const struct jitscope_hotspot_method *method =
        jitscope_hotspot_method_find(step->jvm, jitscope_hotspot_register(step, JITSCOPE_RBX));
    if (method)
        step->level->frames[0] = jitscope_hotspot_method_frame(method, 0);
}

static bool step_from_frame(const struct jitscope_hotspot_step *step) {
    uint64_t sender_slot = step->fp + JITSCOPE_HOTSPOT_SENDER_SP_SLOT;
    uint64_t sp = sender_slot >= step->sp ? jitscope_hotspot_stack_word(step, sender_slot)
                                          : jitscope_hotspot_register(step, JITSCOPE_R13);
    return sp > step->fp &&
           jitscope_hotspot_caller_take(step, jitscope_hotspot_stack_word(step, step->fp + WORD), sp,
                                        jitscope_hotspot_stack_word(step, step->fp));
}

/* Some methods, such as Math.sqrt, are run with no frame at all. */
static bool step_before_frame(const struct jitscope_hotspot_step *step, uint64_t enter) {
    name_entered_method(step);
    if (enter && step->pc == enter + 1)
        return jitscope_hotspot_caller_try(step, jitscope_hotspot_stack_word(step, step->sp + WORD),
                                           jitscope_hotspot_register(step, JITSCOPE_R13), step->fp);
    if (jitscope_hotspot_caller_try_adapting(step))
        return true;
    /* Those make room for a call. */
    for (uint64_t words = 1; !enter && words <= 4; words++)
        if (jitscope_hotspot_caller_try_slot(step, step->sp + words * WORD))
            return true;
    return false;
}

static bool step_after_frame(const struct jitscope_hotspot_step *step,
                             const struct jitscope_hotspot_exit *exit) {
    uint64_t pc = exit->has_popped ? jitscope_hotspot_register(step, exit->return_address)
                                   : jitscope_hotspot_stack_word(step, step->sp);
    return jitscope_hotspot_caller_try(step, pc, jitscope_hotspot_register(step, exit->stack_pointer),
                                       step->fp);
}

bool jitscope_hotspot_interpreter_step(const struct jitscope_hotspot_step *step) {
    const struct jitscope_range *code = jitscope_hotspot_code_of(step->body);
    struct jitscope_hotspot_exit exit;
    if (step->frame->interrupted && jitscope_hotspot_x86_find_exit(code, step->pc, &exit))
        return step_after_frame(step, &exit);
    const struct jitscope_vm_span *entry = method_entry_of(step);
    if (entry) {
        uint64_t enter =
            jitscope_hotspot_x86_find_enter(code, entry->address, JITSCOPE_MIN(entry->size, code->size));
        if (!enter || step->pc < enter + ENTER_SIZE)
            return step_before_frame(step, enter);
    }
    if (step->fp < step->sp)
        return false;
    uint64_t method_slot = step->fp + JITSCOPE_HOTSPOT_METHOD_SLOT;
    if (method_slot < step->sp) {
        if (entry)
            name_entered_method(step);
        return step_from_frame(step);
    }
    const struct jitscope_hotspot_method *method =
        jitscope_hotspot_method_find(step->jvm, jitscope_hotspot_stack_word(step, method_slot));
    step->level->frames[0] = (struct jitscope_vm_frame){0};
    if (method) {
        /* The frame's slot is brought up to date from r13 only for a call. */
        uint64_t bytecode = jitscope_hotspot_register(step, JITSCOPE_R13);
        if (!jitscope_vm_span_holds(method->bytecode, bytecode))
            bytecode = jitscope_hotspot_stack_word(step, bytecode_slot(step));
        /* The interpreter moves on to the next bytecode, and so the next line, before it waits for a monitor.
         */
        bytecode -= jitscope_vm_span_holds(step->blob->monitor_entry, step->pc);
        step->level->frames[0] = jitscope_hotspot_method_frame(method, entry ? 0 : bytecode);
    }
    return step_from_frame(step);
}

/* A frame's lowest fixed slot says where its monitors end: by an address, or in newer JDKs by a count of
 * words. */
static bool has_sound_monitors(const struct jitscope_hotspot_step *step) {
    uint64_t slot = bytecode_slot(step) - WORD, end = jitscope_hotspot_stack_word(step, slot);
    if ((int64_t)end < 0)
        end = step->fp + end * WORD;
    return end >= step->sp && end <= slot;
}

static bool is_whole_frame(const struct jitscope_hotspot_step *step) {
    uint64_t sender_sp = jitscope_hotspot_stack_word(step, step->fp + JITSCOPE_HOTSPOT_SENDER_SP_SLOT);
    return sender_sp > step->fp && has_sound_monitors(step) &&
           jitscope_hotspot_method_find(
               step->jvm, jitscope_hotspot_stack_word(step, step->fp + JITSCOPE_HOTSPOT_METHOD_SLOT));
}

/* Only operands and arguments lie below the frame, so the first that is whole is this one. But a thread that
   stopped as it entered or left a method has part of a frame, or none, and the first would be a caller's. */
uint64_t jitscope_hotspot_interpreter_find_rbp(const struct jitscope_hotspot_step *step) {
    struct jitscope_hotspot_exit exit;
    if (step->frame->interrupted &&
        (method_entry_of(step) ||
         jitscope_hotspot_x86_find_exit(jitscope_hotspot_code_of(step->body), step->pc, &exit)))
        return 0;
    struct jitscope_hotspot_step trial = *step;
    for (trial.fp = step->sp; trial.fp - step->sp < MAX_OPERANDS_SIZE; trial.fp += WORD)
        if (is_whole_frame(&trial))
            return trial.fp;
    return 0;
}

bool jitscope_hotspot_interpreter_owns_rbp(const struct jitscope_hotspot_step *step) {
    uint64_t sender_sp = jitscope_hotspot_stack_word(step, step->fp + JITSCOPE_HOTSPOT_SENDER_SP_SLOT);
    if (bytecode_slot(step) < step->sp || sender_sp - step->fp > step->walk->stack.size)
        return false;
    const struct jitscope_hotspot_method *method = jitscope_hotspot_method_find(
        step->jvm, jitscope_hotspot_stack_word(step, step->fp + JITSCOPE_HOTSPOT_METHOD_SLOT));
    return method &&
           jitscope_vm_span_holds(method->bytecode, jitscope_hotspot_stack_word(step, bytecode_slot(step)));
}
