#include "profiler/vm/hotspot/caller.h"

#include "profiler/vm/hotspot/code_cache.h"
#include "profiler/vm/hotspot/method.h"
#include "profiler/vm/hotspot/nmethod.h"
#include "profiler/vm/hotspot/stubs.h"

enum { WORD = sizeof(uint64_t), MAX_ARGUMENTS_SIZE = 256 * WORD, MAX_SAVED_SIZE = 8192 };

bool jitscope_hotspot_is_return_barrier(struct jitscope_hotspot_jvm *jvm, uint64_t address) {
    struct jitscope_hotspot_blob *blob = jitscope_hotspot_code_cache_find(jvm, address, false);
    const struct jitscope_vm_body *body =
        blob && blob->kind == JITSCOPE_HOTSPOT_STUBS ? jitscope_hotspot_stubs_find(jvm, blob, address) : NULL;
    if (!body || jitscope_hotspot_code_of(body)->address != address)
        return false;
    const char *name = body->description.code.name;
    return strcmp(name, "cont_returnBarrier") == 0 || strcmp(name, "Cont thaw return barrier") == 0;
}

static bool is_return_into(struct jitscope_hotspot_jvm *jvm, struct jitscope_hotspot_blob *blob,
                           uint64_t pc) {
    if (blob->kind == JITSCOPE_HOTSPOT_INTERPRETER || jitscope_hotspot_blob_is_deopt_handler(blob, pc) ||
        jitscope_hotspot_nmethod_has_scope(blob, pc))
        return true;
    const struct jitscope_vm_body *body = jitscope_hotspot_stubs_find(jvm, blob, pc);
    return (body && jitscope_hotspot_x86_call_before(jitscope_hotspot_code_of(body), pc)) ||
           jitscope_hotspot_is_return_barrier(jvm, pc);
}

/* The blob that an address returns to, or NULL. One that has no call there may have been replaced. */
static const struct jitscope_hotspot_blob *returns_to(struct jitscope_hotspot_jvm *jvm, uint64_t pc) {
    for (int is_doubted = 0; is_doubted <= 1; is_doubted++) {
        struct jitscope_hotspot_blob *blob = jitscope_hotspot_code_cache_find(jvm, pc, is_doubted);
        if (!blob || is_return_into(jvm, blob, pc))
            return blob;
    }
    return NULL;
}

static bool set_caller(const struct jitscope_hotspot_step *step, uint64_t pc, uint64_t sp, uint64_t fp) {
    if (sp < step->sp || (sp == step->sp && !step->frame->interrupted))
        return false;
    step->level->step = JITSCOPE_VM_STEP_TAKEN;
    step->level->caller = (struct jitscope_frame_state){
        .registers = {[JITSCOPE_RIP] = pc, [JITSCOPE_RSP] = sp, [JITSCOPE_RBP] = fp},
        .known = 1U << JITSCOPE_RIP | 1U << JITSCOPE_RSP};
    if (fp || jitscope_frame_knows(step->frame, JITSCOPE_RBP))
        step->level->caller.known |= 1U << JITSCOPE_RBP;
    return true;
}

bool jitscope_hotspot_caller_take(const struct jitscope_hotspot_step *step, uint64_t pc, uint64_t sp,
                                  uint64_t fp) {
    return returns_to(step->jvm, pc) && set_caller(step, pc, sp, fp);
}

/* Frames are not cleared, so the stack is littered with the return addresses of calls that are over. */
static bool is_sound(const struct jitscope_hotspot_step *step, uint64_t pc, uint64_t sp, uint64_t fp) {
    struct jitscope_hotspot_jvm *jvm = step->jvm;
    const struct jitscope_hotspot_blob *blob = returns_to(jvm, pc);
    if (!blob)
        return step->blob->kind == JITSCOPE_HOTSPOT_STUBS &&
               jvm->subject->find_home(jvm->subject->context, pc);
    if (pc == jvm->call_stub_return)
        return fp > sp;
    if (blob->kind == JITSCOPE_HOTSPOT_INTERPRETER)
        return fp > sp && jitscope_hotspot_method_find(
                              jvm, jitscope_hotspot_stack_word(step, fp + JITSCOPE_HOTSPOT_METHOD_SLOT));
    if (!jitscope_hotspot_blob_is_method(blob))
        return true;
    /* A method is called only at a safepoint. */
    const struct jitscope_range *code = jitscope_hotspot_code_of(blob->bodies.items[0]);
    if (step->blob->kind == JITSCOPE_HOTSPOT_COMPILED && blob->kind == JITSCOPE_HOTSPOT_COMPILED &&
        !jitscope_hotspot_blob_is_deopt_handler(blob, pc) &&
        !(jitscope_hotspot_nmethod_has_scope(blob, pc) && jitscope_hotspot_x86_follows_direct_call(code, pc)))
        return false;
    uint64_t next;
    sp += jitscope_hotspot_x86_words_popped(code, pc) * WORD;
    return !jitscope_stack_copy_read(&step->walk->stack, sp + blob->frame_size - WORD, &next) ||
           returns_to(jvm, next);
}

bool jitscope_hotspot_caller_try(const struct jitscope_hotspot_step *step, uint64_t pc, uint64_t sp,
                                 uint64_t fp) {
    return pc && sp - step->walk->stack.start <= step->walk->stack.size && is_sound(step, pc, sp, fp) &&
           set_caller(step, pc, sp, fp);
}

bool jitscope_hotspot_caller_try_slot(const struct jitscope_hotspot_step *step, uint64_t slot) {
    return jitscope_hotspot_caller_try(step, jitscope_hotspot_stack_word(step, slot), slot + WORD, step->fp);
}

bool jitscope_hotspot_caller_try_link(const struct jitscope_hotspot_step *step, uint64_t link) {
    return link >= step->sp &&
           jitscope_hotspot_caller_try(step, jitscope_hotspot_stack_word(step, link + WORD), link + 2 * WORD,
                                       jitscope_hotspot_stack_word(step, link));
}

bool jitscope_hotspot_caller_try_instructions(const struct jitscope_hotspot_step *step) {
    const struct jitscope_vm_walk *walk = step->walk;
    struct jitscope_frame_state caller;
    return walk->step_by_instructions && walk->step_by_instructions(walk->context, step->frame, &caller) &&
           jitscope_hotspot_caller_try(
               step, caller.registers[JITSCOPE_RIP], caller.registers[JITSCOPE_RSP],
               jitscope_frame_knows(&caller, JITSCOPE_RBP) ? caller.registers[JITSCOPE_RBP] : 0);
}

bool jitscope_hotspot_caller_try_adapting(const struct jitscope_hotspot_step *step) {
    uint64_t top = jitscope_hotspot_stack_word(step, step->sp),
             rax = jitscope_hotspot_register(step, JITSCOPE_RAX);
    uint64_t r13 = jitscope_hotspot_register(step, JITSCOPE_R13);
    bool has_r13 = r13 - step->sp <= MAX_ARGUMENTS_SIZE;
    return (has_r13 && r13 > step->sp && jitscope_hotspot_caller_try(step, top, r13, step->fp)) ||
           jitscope_hotspot_caller_try_slot(step, step->sp) ||
           (has_r13 && jitscope_hotspot_caller_try(step, rax, r13, step->fp)) ||
           jitscope_hotspot_caller_try(step, rax, step->sp, step->fp) ||
           /* An adapter that calls the VM to mend its caller has the place of the return address there. */
           (r13 - step->sp <= MAX_SAVED_SIZE && jitscope_hotspot_caller_try_slot(step, r13));
}
