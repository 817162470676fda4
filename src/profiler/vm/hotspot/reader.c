#include "profiler/vm/hotspot/reader.h"

#include <errno.h>

#include "base/must.h"
#include "profiler/vm/hotspot/chunks.h"
#include "profiler/vm/hotspot/code_cache.h"
#include "profiler/vm/hotspot/flags.h"
#include "profiler/vm/hotspot/frames.h"
#include "profiler/vm/hotspot/frozen.h"

enum {
    OLDEST_VERSION = 8,
    NEWEST_VERSION = 25,
    FIRST_WITH_VIRTUAL_THREADS = 19,
    FIRST_WITH_ONE_ZGC = 24, /* the generational one */
    /* Some code is compiled before the switch can be set, even under `run`. It takes this much for a note. */
    COARSE_SAMPLES_FOR_NOTE = 50,
    COARSE_SHARE_FOR_NOTE = 4, /* one in this many */
};

struct reader {
    struct jitscope_hotspot_jvm jvm;
    struct jitscope_hotspot_flag debug_non_safepoints;
    bool switch_waits; /* until the JVM has printed its flags */
    bool has_switch;   /* the flag is on, by whoever's doing */
    uint64_t compiled_samples, coarse_samples;
};

static void note_version(const struct jitscope_hotspot_jvm *jvm, const char *consequence) {
    char *sentence =
        jitscope_must_format("This JVM is HotSpot %s, and jitscope knows those of JDK %d to %d. %s",
                             *jvm->layout.release ? jvm->layout.release : "of no known version",
                             OLDEST_VERSION, NEWEST_VERSION, consequence);
    jvm->subject->note(jvm->subject->context, sentence);
    free(sentence);
}

/* The flag makes the compilers record the scope of all code, and changes nothing in the code itself. */
static void set_switch(struct reader *reader) {
    const struct jitscope_vm_subject *subject = reader->jvm.subject;
    struct jitscope_hotspot_flag flag = reader->debug_non_safepoints;
    reader->switch_waits = false;
    reader->has_switch = flag.is_on || (flag.is_default && subject->set_switch &&
                                        subject->set_switch(subject->context, flag.address));
}

static int open_reader(const struct jitscope_vm_subject *subject, void **state_out) {
    struct reader *reader = jitscope_must_allocate(1, sizeof *reader);
    struct jitscope_hotspot_jvm *jvm = &reader->jvm;
    jvm->subject = subject;
    jvm->memory = jvm->blobs.memory = jvm->methods.memory = &subject->memory;
    int result = jitscope_hotspot_layout_read(subject, &jvm->layout);
    if (result == 0 && (jvm->layout.version < OLDEST_VERSION || !jitscope_hotspot_code_cache_open(jvm)))
        result = -ENOTSUP;
    /* A process that has exited meanwhile is of no unknown version. */
    if (result != -EAGAIN &&
        !(jvm->call_stub_return = jitscope_vm_read_u64(jvm->memory, jvm->layout.statics.call_stub_return)))
        result = -EAGAIN;
    if (result == -ENOTSUP)
        note_version(jvm,
                     "Its structures could not be read. For names, start it with -XX:+PreserveFramePointer "
                     "and jitscope's agent, libjitscope-jvm.so.");
    if (result < 0) {
        free(reader);
        return result;
    }
    if (jvm->layout.version > NEWEST_VERSION)
        note_version(jvm, "It was read as the newest of those, so some frames may be unknown or missing.");
    struct jitscope_hotspot_flags flags = jitscope_hotspot_flags_read(jvm);
    jvm->top_tier = flags.use_jvmci.is_on ? "JVMCI" : "C2";
    if (flags.compressed_oops.is_on)
        jvm->references = JITSCOPE_HOTSPOT_COMPRESSED;
    else if (flags.use_zgc.is_on &&
             (flags.generational_zgc.is_on || jvm->layout.version >= FIRST_WITH_ONE_ZGC))
        jvm->references = JITSCOPE_HOTSPOT_COLOURED;
    reader->debug_non_safepoints = flags.debug_non_safepoints;
    reader->switch_waits = flags.print_final.is_on && flags.unlock_diagnostic.is_on;
    if (!reader->switch_waits)
        set_switch(reader);
    if (jvm->layout.version >= FIRST_WITH_VIRTUAL_THREADS)
        jvm->enter_special = jitscope_vm_symbol_address(subject, "_ZN17ContinuationEntry14_enter_specialE");
    *state_out = reader;
    return 0;
}

static void close_reader(void *state) {
    struct reader *reader = state;
    jitscope_hotspot_frozen_forget(&reader->jvm);
    free(reader->jvm.frozen.bodies.items);
    jitscope_hotspot_cache_free(&reader->jvm.blobs);
    jitscope_hotspot_cache_free(&reader->jvm.methods);
    jitscope_table_free(&reader->jvm.blob_hints);
    free(reader);
}

static void count_compiled_sample(struct reader *reader, const struct jitscope_hotspot_blob *blob) {
#define COARSE                                                                                               \
    "lines and inlined calls only at its calls and loops. Time between those may go to a nearby line, "      \
    "or to the method that another was inlined into. For exact ones, start the JVM "
#define FLAGS "with -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints."
    const struct jitscope_vm_subject *subject = reader->jvm.subject;
    reader->compiled_samples++;
    if (!blob->is_coarse || ++reader->coarse_samples % COARSE_SAMPLES_FOR_NOTE != 0 ||
        reader->coarse_samples < reader->compiled_samples / COARSE_SHARE_FOR_NOTE)
        return;
    subject->note(subject->context, reader->has_switch
                                        ? "Java code that was compiled before jitscope came has " COARSE
                                          "under `jitscope run`, or " FLAGS
                                        : "The JVM's compiled code has " COARSE FLAGS);
}

static void step(void *state, const struct jitscope_vm_walk *walk, const struct jitscope_frame_state *frame,
                 struct jitscope_vm_level *level) {
    struct reader *reader = state;
    struct jitscope_hotspot_jvm *jvm = &reader->jvm;
    if (!jitscope_hotspot_heap_of(jvm, frame->registers[JITSCOPE_REGISTER_IP]))
        return;
    jvm->blobs.delay = jvm->methods.delay = walk->delay;
    jitscope_hotspot_cache_advance(&jvm->blobs, walk->time);
    jitscope_hotspot_cache_advance(&jvm->methods, walk->time);
    const struct jitscope_hotspot_blob *blob = jitscope_hotspot_frames_step(jvm, walk, frame, level);
    if (blob && blob->kind == JITSCOPE_HOTSPOT_INTERPRETER && reader->switch_waits)
        set_switch(reader);
    if (blob && blob->kind == JITSCOPE_HOTSPOT_COMPILED && walk->depth == 0)
        count_compiled_sample(reader, blob);
}

static void make_plan(void *state, struct jitscope_vm_plan *plan) {
    const struct reader *reader = state;
    if (reader->jvm.enter_special)
        jitscope_hotspot_chunks_plan(&reader->jvm, plan);
}

static void name_frozen(void *state, const struct jitscope_vm_moment *moment, const uint64_t *words,
                        size_t word_count, struct jitscope_vm_heap_stack *stack) {
    jitscope_hotspot_frozen_name(&((struct reader *)state)->jvm, moment->time, words, word_count, stack);
}

const struct jitscope_vm_reader jitscope_hotspot_reader = {
    .libraries = "libjvm.so",
    .telltale = "gHotSpotVMStructs",
    .open = open_reader,
    .close = close_reader,
    .step = step,
    .plan = make_plan,
    .needs_capture = jitscope_hotspot_chunks_are_in_use,
    .capture = jitscope_hotspot_chunks_capture,
    .name = name_frozen,
    .place = jitscope_hotspot_frozen_place,
};
