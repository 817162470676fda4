/* Linked into a copy of jitscope, this stands between the first VM and its reader, and writes a tape to the
 * file that $TAPE names. Only a few samples reach the reader, so that the tape is quick to play. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>

#include "base/array.h"
#include "base/must.h"
#include "profiler/vm/vm.h"
#include "vm/tape.h"

enum { ONE_SAMPLE_IN = 12, MOST_SAMPLES = 40 };

/* Captures run on other threads, and are given no state. */
static const struct jitscope_vm_reader *real;
static struct jitscope_vm_reader proxy;
static const struct jitscope_vm_subject *subject;
static struct jitscope_vm_subject watched_subject;
static int tape = -1;
static bool is_open;

static void put(enum tape_kind kind, uint64_t key, const void *bytes, size_t size) {
    uint64_t zeros = 0;
    struct tape_entry entry = {kind, (uint32_t)size, key};
    struct iovec parts[] = {{&entry, sizeof entry}, {(void *)bytes, size}, {&zeros, tape_padding(size)}};
    if (writev(tape, parts, JITSCOPE_COUNT_OF(parts)) < 0)
        abort();
}

static bool is_chosen(_Atomic unsigned *count) {
    unsigned number = ++*count;
    return number % ONE_SAMPLE_IN == 0 && number <= ONE_SAMPLE_IN * MOST_SAMPLES;
}

/* ---- Questions from the reader ---- */

static size_t gather(void *context, const struct jitscope_vm_piece *pieces, size_t count) {
    const struct jitscope_vm_memory *memory = context;
    size_t total = memory->gather(memory->context, pieces, count);
    for (size_t i = 0, left = total; left > 0; i++) {
        size_t size = JITSCOPE_MIN(left, pieces[i].size);
        put(TAPE_MEMORY, pieces[i].address, pieces[i].bytes, size);
        left -= size;
    }
    return total;
}

static struct jitscope_vm_span answer(uint64_t key, struct jitscope_vm_span span) {
    if (span.address)
        put(TAPE_ANSWER, key, &span, sizeof span);
    return span;
}

static struct jitscope_vm_span find_symbol(void *context, const char *name) {
    return answer(tape_key_of_name(name), subject->find_symbol(context, name));
}

static struct jitscope_vm_span find_section(void *context, const char *name) {
    return answer(tape_key_of_name(name), subject->find_section(context, name));
}

static uint64_t find_home(void *context, uint64_t address) {
    return answer(address, (struct jitscope_vm_span){subject->find_home(context, address), 0}).address;
}

static bool step_natively(void *context, const struct jitscope_frame_state *frame,
                          struct jitscope_frame_state *caller_out) {
    const struct jitscope_vm_walk *walk = context;
    bool is_taken = walk->step_natively(walk->context, frame, caller_out);
    if (is_taken)
        put(TAPE_ANSWER, tape_key_of_frame(frame), caller_out, sizeof *caller_out);
    return is_taken;
}

static bool step_by_instructions(void *context, const struct jitscope_frame_state *frame,
                                 struct jitscope_frame_state *caller_out) {
    const struct jitscope_vm_walk *walk = context;
    bool is_taken = walk->step_by_instructions(walk->context, frame, caller_out);
    if (is_taken)
        put(TAPE_ANSWER, tape_second_key(tape_key_of_frame(frame)), caller_out, sizeof *caller_out);
    return is_taken;
}

static enum jitscope_code_origin find_origin(void *context, uint64_t address) {
    const struct jitscope_vm_walk *walk = context;
    enum jitscope_code_origin origin = walk->find_origin(walk->context, address);
    put(TAPE_ANSWER, tape_second_key(address), &origin, sizeof origin);
    return origin;
}

/* ---- Calls to the reader ---- */

static int open_reader(const struct jitscope_vm_subject *given, void **state_out) {
    if (is_open)
        return -ENOTSUP;
    subject = given;
    watched_subject = *given;
    watched_subject.memory = (struct jitscope_vm_memory){(void *)&given->memory, gather};
    watched_subject.find_symbol = find_symbol;
    watched_subject.find_section = find_section;
    watched_subject.find_home = find_home;
    int result = real->open(&watched_subject, state_out);
    is_open = result == 0;
    if (is_open)
        put(TAPE_OPEN, 0, real->telltale, strlen(real->telltale) + 1);
    return result;
}

static void put_call(enum tape_kind kind, uint64_t key, const struct jitscope_stack_copy *stack,
                     const struct jitscope_frame_state *frame) {
    if (stack)
        put(TAPE_STACK, stack->start, stack->bytes, stack->size);
    put(kind, key, frame, sizeof *frame);
}

static void step(void *state, const struct jitscope_vm_walk *walk, const struct jitscope_frame_state *frame,
                 struct jitscope_vm_level *level) {
    static _Atomic unsigned sample_count;
    static bool is_in_chosen_sample;
    if (walk->depth == 0)
        is_in_chosen_sample = is_chosen(&sample_count);
    if (!is_in_chosen_sample)
        return;
    struct jitscope_vm_walk watched = *walk;
    watched.context = (void *)walk;
    watched.find_origin = find_origin;
    watched.step_natively = step_natively;
    watched.step_by_instructions = step_by_instructions;
    watched.recover_frame_pointer = NULL; /* as in the player */
    real->step(state, &watched, frame, level);
    put_call(TAPE_STEP, walk->depth, walk->depth == 0 ? &walk->stack : NULL, frame);
}

static bool needs_capture(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                          const struct jitscope_vm_moment *moment) {
    return real->needs_capture(plan, &(struct jitscope_vm_memory){(void *)memory, gather}, moment);
}

static size_t capture(struct jitscope_vm_plan *plan, const struct jitscope_vm_memory *memory,
                      const struct jitscope_vm_moment *moment, uint64_t *words) {
    static _Atomic unsigned sample_count;
    if (!is_chosen(&sample_count))
        return 0;
    size_t count = real->capture(plan, &(struct jitscope_vm_memory){(void *)memory, gather}, moment, words);
    put_call(TAPE_CAPTURE, (uint64_t)moment->tid, &moment->stack, &moment->frame);
    return count;
}

static void name(void *state, const struct jitscope_vm_moment *moment, const uint64_t *words,
                 size_t word_count, struct jitscope_vm_heap_stack *stack) {
    if (word_count == 0)
        return;
    real->name(state, moment, words, word_count, stack);
    put(TAPE_WORDS, 0, words, word_count * sizeof *words);
    put_call(TAPE_NAME, (uint64_t)moment->tid, &moment->stack, &moment->frame);
}

static void place(struct jitscope_vm_heap_stack *stack, const struct jitscope_vm_moment *moment,
                  struct jitscope_vm_native_frame *natives, size_t native_count) {
    put(TAPE_PLACE, 0, natives, native_count * sizeof *natives);
    real->place(stack, moment, natives, native_count);
}

/* The linker's --wrap chooses these two names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
__typeof__(jitscope_vm_find_reader) __real_jitscope_vm_find_reader, __wrap_jitscope_vm_find_reader;

const struct jitscope_vm_reader *__wrap_jitscope_vm_find_reader(const char *path, bool is_program,
                                                                bool (*exports)(void *, const char *),
                                                                void *binary) {
    const struct jitscope_vm_reader *found =
        __real_jitscope_vm_find_reader(path, is_program, exports, binary);
    if (found && !real) {
        real = found;
        proxy = *found;
        proxy.open = open_reader;
        proxy.step = found->step ? step : NULL;
        proxy.capture = found->capture ? capture : NULL;
        proxy.needs_capture = found->needs_capture ? needs_capture : NULL;
        proxy.name = name;
        proxy.place = place;
        tape = open(jitscope_must_have(getenv("TAPE")), O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC,
                    S_IRUSR | S_IWUSR);
    }
    return found && found == real ? &proxy : NULL;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming) */
