#include "profiler/samplers/timer/capture.h"

#include <string.h>

#include "profiler/process/process.h"

/* The thread waits while they are read. */
enum { MAX_WINDOWS = 8 };

static void follow_frame_pointers(struct jitscope_capture *capture, pid_t tid,
                                  struct jitscope_trace_sample *sample) {
    struct {
        uint64_t caller, return_address;
    } frame;
    const uint8_t *bytes = capture->stack;
    uint64_t start = sample->registers[JITSCOPE_REGISTER_SP], floor = start;
    size_t size = sample->stack_size, windows = 0;
    for (uint64_t place = sample->registers[JITSCOPE_REGISTER_FP]; place >= floor; place = frame.caller) {
        if (size < sizeof frame || place - start > size - sizeof frame) {
            /* A short read has reached the end of the stack. */
            if (size < JITSCOPE_STACK_COPY_SIZE || windows++ == MAX_WINDOWS)
                return;
            bytes = capture->window;
            start = place;
            size = jitscope_process_read_memory(tid, start, capture->window, sizeof capture->window);
        }
        if (size < sizeof frame || sample->chain_length == JITSCOPE_MAX_CHAIN_LENGTH)
            return;
        memcpy(&frame, bytes + (place - start), sizeof frame);
        capture->chain[sample->chain_length++] = frame.return_address;
        floor = place + sizeof frame;
    }
}

struct jitscope_trace_sample jitscope_capture_sample(struct jitscope_capture *capture, pid_t tid,
                                                     const struct jitscope_thread_state *state) {
    struct jitscope_trace_sample sample = {
        .chain = capture->chain, .chain_length = 1, .stack = capture->stack};
    memcpy(sample.registers, state->registers, sizeof sample.registers);
    capture->chain[0] = state->registers[JITSCOPE_REGISTER_IP];
    if (!state->is_native)
        return sample;
    sample.known_registers = (1U << jitscope_elf_arch_native()->register_count) - 1;
    sample.stack_size = jitscope_process_read_memory(tid, state->registers[JITSCOPE_REGISTER_SP],
                                                     capture->stack, sizeof capture->stack);
    /* The chain is of use only where the copy does not reach. */
    if (sample.stack_size == sizeof capture->stack)
        follow_frame_pointers(capture, tid, &sample);
    return sample;
}
