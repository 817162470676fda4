#include "profiler/inspect/snapshot.h"

#include "profiler/arch/arch.h"
#include "profiler/inspect/live_memory.h"
#include "profiler/process/process.h"

enum {
    READ_AT_ONCE = 32 * 1024,
    /* If this much at the outer end of the copy is as it was, the thread has not returned that far since. */
    COMPARED_SIZE = 1024,
};

struct jitscope_vm_moment jitscope_snapshot_moment(const struct jitscope_trace_sample *sample) {
    struct jitscope_vm_moment moment = {.tid = sample->capture.tid,
                                        .frame = {.known = sample->known_registers, .interrupted = true},
                                        .stack = {sample->registers[JITSCOPE_REGISTER_SP], sample->stack,
                                                  sample->stack_size,
                                                  jitscope_elf_arch_native()->callee_saved}};
    memcpy(moment.frame.registers, sample->registers, sizeof sample->registers);
    return moment;
}

/* A copy also ends early at a page that has never been touched, so its size says nothing. */
static void extend_stack(const struct jitscope_vm_memory *memory, uint8_t *room,
                         struct jitscope_trace_sample *sample) {
    const struct jitscope_arch *arch = jitscope_arch_native();
    uint64_t start = sample->registers[JITSCOPE_REGISTER_SP];
    size_t known = sample->stack_size, compared = JITSCOPE_MIN(known, COMPARED_SIZE), size = known - compared;
    if (known == 0 || arch->holds_stack_end(&(struct jitscope_stack_copy){start, sample->stack, known, 0}))
        return;
    for (bool goes_on = true; goes_on && size < JITSCOPE_DEEPEST_STACK_COPY;) {
        size_t wanted = JITSCOPE_MIN(READ_AT_ONCE, JITSCOPE_DEEPEST_STACK_COPY - size);
        struct jitscope_stack_copy part = {
            start + size, room + size, jitscope_vm_read_some(memory, start + size, room + size, wanted), 0};
        if (size < known &&
            (part.size <= compared || memcmp(part.bytes, sample->stack + size, compared) != 0))
            return;
        size += part.size;
        goes_on = part.size == wanted && !arch->holds_stack_end(&part);
    }
    sample->stack = memcpy(room, sample->stack, known - compared);
    sample->stack_size = size;
}

static pid_t inner_tid(struct jitscope_snapshotter *snapshotter, pid_t tid) {
    size_t index = (uint32_t)tid % JITSCOPE_REMEMBERED_TIDS;
    if (snapshotter->tids[index].outer != tid) {
        struct jitscope_process thread = {.pid = tid, .inner_pid = tid};
        jitscope_process_refresh(&thread);
        snapshotter->tids[index].outer = tid;
        snapshotter->tids[index].inner = thread.inner_pid;
    }
    return snapshotter->tids[index].inner;
}

/* Within microseconds, nearly any code changes something near the stack pointer. A loop that does not is
   still the one that was sampled. */
static bool has_run_since(const struct jitscope_vm_memory *memory,
                          const struct jitscope_trace_sample *sample) {
    uint8_t now[COMPARED_SIZE];
    size_t size = JITSCOPE_MIN(sample->stack_size, sizeof now);
    return size > 0 && (!jitscope_vm_read(memory, sample->registers[JITSCOPE_REGISTER_SP], now, size) ||
                        memcmp(now, sample->stack, size) != 0);
}

bool jitscope_snapshotter_take(struct jitscope_snapshotter *snapshotter, struct jitscope_process_plan *plan,
                               bool is_stopped, struct jitscope_snapshot_room *room,
                               struct jitscope_trace_event *event) {
    struct jitscope_trace_sample *sample = &event->sample;
    if (!(sample->known_registers & 1U << JITSCOPE_REGISTER_SP))
        return true;
    struct jitscope_live_memory live = {event->pid, event->tid};
    struct jitscope_vm_memory memory = jitscope_live_memory_lend(&live);
    extend_stack(&memory, room->stack, sample);
    struct jitscope_vm_moment moment = jitscope_snapshot_moment(sample);
    if (!plan->reader ||
        (plan->reader->needs_capture && !plan->reader->needs_capture(&plan->plan, &memory, &moment)))
        return true;
    if (!is_stopped && has_run_since(&memory, sample))
        return false;
    sample->capture = (struct jitscope_trace_capture){
        .words = room->words, .tid = plan->has_own_pids ? inner_tid(snapshotter, event->tid) : event->tid};
    moment = jitscope_snapshot_moment(sample);
    size_t word_count = plan->reader->capture(&plan->plan, &memory, &moment, room->words);
    if (!is_stopped && has_run_since(&memory, sample))
        return false;
    sample->capture.word_count = word_count;
    return true;
}
