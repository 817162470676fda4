/* CPython 3.9 to 3.15, read from its own memory. docs/runtimes/python.md says what is shown.
 *
 * Its frames are on the heap and change within microseconds, so the work is in three steps:
 *
 *   capture.h      while the sampled thread is held up: finds its state (threads.h), follows its frames
 *                  (frames.h), and reads their code objects (code.h, strings.h)
 *   functions.h    a little later: makes a body for each code object, with its lines.h
 *   placement.h    once the machine's stack is unwound: puts the frames among the native ones
 *
 * layout.h has all the offsets. A capture costs about a microsecond for each distinct function on the stack.
 */
#include "base/must.h"
#include "profiler/model/terms.h"
#include "profiler/vm/cpython/capture.h"
#include "profiler/vm/cpython/functions.h"
#include "profiler/vm/cpython/placement.h"
#include "profiler/vm/cpython/purposes.h"
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

struct cpython {
    struct jitscope_cpython_layout layout;
    struct jitscope_cpython_functions functions;
};

static int open_reader(const struct jitscope_vm_subject *subject, void **state_out) {
    struct jitscope_cpython_layout layout;
    int result = jitscope_cpython_layout_read(subject, &layout);
    if (result < 0)
        return result;
    struct cpython *python = jitscope_must_allocate(1, sizeof *python);
    python->layout = layout;
    python->functions =
        (struct jitscope_cpython_functions){.layout = &python->layout, .memory = &subject->memory};
    *state_out = python;
    return 0;
}

static void close_reader(void *state) {
    struct cpython *python = state;
    jitscope_cpython_functions_clear(&python->functions);
    free(python);
}

static void make_plan(void *state, struct jitscope_vm_plan *plan) {
    ((struct jitscope_cpython_plan *)plan)->layout = ((const struct cpython *)state)->layout;
}

static void name_frames(struct cpython *python, const struct jitscope_cpython_capture *capture,
                        struct jitscope_vm_heap_stack *stack) {
    stack->is_cut = capture->is_cut;
    for (size_t i = 0; i < capture->frame_count; i++) {
        const struct jitscope_cpython_frame *frame = &capture->frames[i];
        if (frame->identity == JITSCOPE_CPYTHON_SHIM)
            continue;
        stack->frames[stack->count++] = (struct jitscope_vm_heap_frame){
            .frame = {jitscope_cpython_functions_find(&python->functions, frame->identity, frame->code),
                      frame->offset},
            .anchor = frame->anchor};
        if (frame->identity == JITSCOPE_CPYTHON_NOT_CODE) {
            stack->is_cut = true;
            return;
        }
    }
}

static void name_capture(void *state, const struct jitscope_vm_moment *moment, const uint64_t *words,
                         size_t word_count, struct jitscope_vm_heap_stack *stack) {
    (void)moment;
    struct cpython *python = state;
    struct jitscope_cpython_hints hints = {.eval_loop = python->layout.eval_loop,
                                           .text = python->layout.text,
                                           .has_call_for_each_frame = python->layout.minor <= 10};
    const struct jitscope_cpython_capture *capture = (const void *)words;
    size_t used =
        word_count * sizeof *words < sizeof *capture || capture->frame_count > JITSCOPE_MAX_STACK_DEPTH
            ? SIZE_MAX
            : (sizeof *capture + capture->frame_count * sizeof *capture->frames) / sizeof *words;
    stack->count = 0;
    if (used <= word_count) {
        jitscope_cpython_functions_trim(&python->functions);
        jitscope_cpython_functions_add(&python->functions, words + used, word_count - used);
        name_frames(python, capture, stack);
        hints.has_jit_code = capture->has_jit_code;
    }
    hints.found_nothing = stack->count == 0;
    if (hints.found_nothing)
        stack->frames[stack->count++] = (struct jitscope_vm_heap_frame){0};
    memcpy(stack->hints, &hints, sizeof hints);
}

static const struct jitscope_vm_reader reader = {
    .libraries = "*[Pp]ython*",
    .telltale = "PyEval_EvalFrameEx",
    .open = open_reader,
    .close = close_reader,
    .plan = make_plan,
    .capture = jitscope_cpython_capture_take,
    .name = name_capture,
    .place = jitscope_cpython_frames_place,
};

/* From 3.12, -X perf names a trampoline for each function: "py::Class.method:/path/app.py". */
static bool parse_symbol(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    (void)module;
    const char *name = jitscope_spelling_after(symbol, "py::"), *colon = name ? strchr(name, ':') : NULL;
    if (!colon || colon == name)
        return false;
    jitscope_spelling_set_name(parsed, name, colon);
    jitscope_spelling_set_file(parsed, colon + 1, colon + strlen(colon));
    parsed->is_interpreted = true;
    return true;
}

#define STANDARD(file) JITSCOPE_CPYTHON_STANDARD file ".py"

/* Before 3.11 a name lacks its class. */
static const struct jitscope_vm_rule roles[] = {
    {JITSCOPE_ROLE_IDLES, .file = STANDARD("concurrent/futures/@(thread|process)"),
     .name = "_?(process_)worker"},
    {JITSCOPE_ROLE_WORKS, .file = STANDARD("concurrent/futures/thread"), .name = "?(*.)run"},
    {JITSCOPE_ROLE_IDLES, .file = STANDARD("multiprocessing/pool"), .name = "@(worker|?(Pool.)_handle_*)"},
    {JITSCOPE_ROLE_WORKS, .file = STANDARD("multiprocessing/pool"), .name = "?(star)mapstar"},
    {JITSCOPE_ROLE_IDLES, .file = STANDARD("threading"), .name = "_shutdown"},
    {JITSCOPE_ROLE_LIBRARY, .file = STANDARD("!(@(site|dist)-packages/*)")},
    {JITSCOPE_ROLE_LIBRARY, .file = "<frozen *>"},
    {JITSCOPE_ROLE_LIBRARY, .file = "<string>", .name = JITSCOPE_CPYTHON_GENERATED},
    {JITSCOPE_ROLE_LIBRARY, .module = "*/lib-dynload/*"},
    {0},
};

const struct jitscope_vm jitscope_vm_cpython = {
    .binaries = "@(python|python[23]|?(lib)python[23].[0-9]*|libpython3.so)",
    .entry = "Py_RunMain",
    .reader = &reader,
    .roles = roles,
    .purposes = jitscope_cpython_purposes,
    .package_folder = "-packages/",
    .parse_symbol = parse_symbol,
};
