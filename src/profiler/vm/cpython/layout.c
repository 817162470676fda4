#include "profiler/vm/cpython/layout.h"

#include <errno.h>
#include <stdio.h>

#include "base/array.h"

enum { OLDEST = 9, FIRST_WITH_TABLE = 13, NEWEST = 15 };

/* ---- Releases that do not describe themselves ---- */

/* These are the same in every 64-bit build and patch release. The two addresses are still offsets. */
static const struct jitscope_cpython_layout fixed_layouts[FIRST_WITH_TABLE - OLDEST] = {
    {.minor = 9,
     .interpreters = 32,
     .gil_holder = 568,
     .interpreter = {.next = 0, .threads = 8},
     .thread = {.next = 8, .interpreter = 16, .pthread = 176, .frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {.name = 112, .file = 104, .first_line = 40, .line_table = 120},
     .object = {.type = 8, .size = 16, .type_name = 24, .bytes = 32},
     .string = {.length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2}},
    {.minor = 10,
     .interpreters = 32,
     .gil_holder = 568,
     .interpreter = {.next = 0, .threads = 8},
     .thread = {.next = 8, .interpreter = 16, .pthread = 176, .frame = 24, .cframe = 48},
     .cframe = {.previous = 8},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {.name = 112, .file = 104, .first_line = 40, .line_table = 120},
     .object = {.type = 8, .size = 16, .type_name = 24, .bytes = 32},
     .string = {.length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2}},
    {.minor = 11,
     .interpreters = 40,
     .gil_holder = 576,
     .interpreter = {.next = 0, .threads = 16},
     .thread = {.next = 8, .interpreter = 16, .pthread = 152, .tid = 160, .cframe = 56},
     .cframe = {.frame = 8, .previous = 16},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .is_entry = 68},
     .code = {.name = 128, .file = 112, .first_line = 72, .line_table = 136, .bytecode = 184},
     .object = {.type = 8, .size = 16, .type_name = 24, .bytes = 32},
     .string = {.length = 16, .state = 32, .ascii_data = 48, .wide_data = 72, .kind_shift = 2}},
    {.minor = 12,
     .interpreters = 40,
     .interpreter = {.next = 0, .threads = 72, .gil_holder = 1048},
     .thread = {.next = 8, .interpreter = 16, .pthread = 136, .tid = 144, .cframe = 56},
     .cframe = {.frame = 0, .previous = 8},
     .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70},
     .code = {.name = 128, .file = 112, .first_line = 68, .line_table = 136, .bytecode = 192},
     .object = {.type = 8, .size = 16, .type_name = 24, .bytes = 32},
     .string = {.length = 16, .state = 32, .ascii_data = 40, .wide_data = 56, .kind_shift = 2}},
};

/* ---- _Py_DebugOffsets, at the start of _PyRuntime ---- */

enum { COOKIE_WORD, VERSION_WORD, FREE_THREADED_WORD, INTERPRETERS_WORD = 5, TABLE_WORDS = 128 };
enum { LARGEST_STRUCTURE = 1 << 20 };

/* One offset: its word in the table of 3.13, 3.14 and 3.15, or 0; and the size that it must lie within. */
struct table_entry {
    size_t member;
    uint8_t words[NEWEST - FIRST_WITH_TABLE + 1];
    uint32_t limit;
};

#define MEMBER(name) offsetof(struct jitscope_cpython_layout, name)

static const struct table_entry table_entries[] = {
    {MEMBER(interpreter.next), {8, 8, 8}, LARGEST_STRUCTURE},
    {MEMBER(interpreter.threads), {9, 9, 9}, LARGEST_STRUCTURE},
    {MEMBER(interpreter.gil_holder), {18, 19, 19}, LARGEST_STRUCTURE},
    {MEMBER(thread.next), {21, 24, 24}, JITSCOPE_CPYTHON_THREAD_SIZE},
    {MEMBER(thread.interpreter), {22, 25, 25}, JITSCOPE_CPYTHON_THREAD_SIZE},
    {MEMBER(thread.pthread), {24, 27, 30}, JITSCOPE_CPYTHON_THREAD_SIZE},
    {MEMBER(thread.tid), {25, 28, 31}, JITSCOPE_CPYTHON_THREAD_SIZE},
    {MEMBER(thread.frame), {23, 26, 26}, JITSCOPE_CPYTHON_THREAD_SIZE},
    {MEMBER(frame.previous), {29, 32, 40}, JITSCOPE_CPYTHON_FRAME_SIZE},
    {MEMBER(frame.code), {30, 33, 41}, JITSCOPE_CPYTHON_FRAME_SIZE},
    {MEMBER(frame.instruction), {31, 34, 42}, JITSCOPE_CPYTHON_FRAME_SIZE},
    {MEMBER(frame.owner), {33, 36, 44}, JITSCOPE_CPYTHON_FRAME_SIZE},
    {MEMBER(frame.copy_index), {0, 38, 46}, JITSCOPE_CPYTHON_FRAME_SIZE},
    {MEMBER(code.name), {37, 42, 50}, JITSCOPE_CPYTHON_CODE_SIZE},
    {MEMBER(code.file), {35, 40, 48}, JITSCOPE_CPYTHON_CODE_SIZE},
    {MEMBER(code.first_line), {39, 44, 52}, JITSCOPE_CPYTHON_CODE_SIZE},
    {MEMBER(code.line_table), {38, 43, 51}, JITSCOPE_CPYTHON_CODE_SIZE},
    {MEMBER(code.bytecode), {43, 48, 56}, LARGEST_STRUCTURE},
    {MEMBER(code.copies), {0, 49, 57}, JITSCOPE_CPYTHON_CODE_SIZE},
    {MEMBER(object.type), {45, 51, 59}, JITSCOPE_CPYTHON_CODE_SIZE},
    {MEMBER(object.size), {65, 75, 87}, JITSCOPE_CPYTHON_CODE_SIZE},
    {MEMBER(object.type_name), {47, 53, 61}, LARGEST_STRUCTURE},
    {MEMBER(object.bytes), {66, 76, 88}, LARGEST_STRUCTURE},
    {MEMBER(string.length), {69, 79, 91}, JITSCOPE_CPYTHON_STRING_HEADER_SIZE},
    {MEMBER(string.state), {68, 78, 90}, JITSCOPE_CPYTHON_STRING_HEADER_SIZE},
    {MEMBER(string.ascii_data), {70, 80, 92}, JITSCOPE_CPYTHON_STRING_HEADER_SIZE},
};

static bool apply_table(const uint64_t *table, struct jitscope_cpython_layout *layout) {
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(table_entries); i++) {
        const struct table_entry *entry = &table_entries[i];
        size_t word = entry->words[layout->minor - FIRST_WITH_TABLE];
        uint64_t offset = word ? table[word] : 0;
        if (offset > entry->limit - sizeof(uint64_t))
            return false;
        memcpy((char *)layout + entry->member, &(uint32_t){(uint32_t)offset}, sizeof(uint32_t));
    }
    layout->interpreters = table[INTERPRETERS_WORD];
    layout->string.wide_data = layout->string.ascii_data + 2 * sizeof(uint64_t);
    /* There, `interned` has a byte to itself, so that it can be changed atomically. */
    layout->string.kind_shift = table[FREE_THREADED_WORD] && layout->minor >= 14 ? 8 : 2;
    /* The table lacks this one, which follows co_linetable and co_weakreflist. */
    layout->code.executors = layout->code.line_table + 2 * sizeof(uint64_t);
    return layout->code.executors <= JITSCOPE_CPYTHON_CODE_SIZE - sizeof(uint64_t);
}

/* ---- Versions, encoded as in PY_VERSION_HEX ---- */

enum { RELEASE_CANDIDATE = 0xc, FINAL_RELEASE = 0xf };

static unsigned major_of(uint32_t version) {
    return version >> 24;
}

static unsigned minor_of(uint32_t version) {
    return version >> 16 & 0xff;
}

static bool is_prerelease(uint32_t version) {
    return (version >> 4 & 0xf) < RELEASE_CANDIDATE;
}

/* Before 3.11 the version is kept only as text, but each release has added to the C API. */
static uint32_t infer_version(const struct jitscope_vm_subject *subject) {
    static const struct {
        const char *symbol;
        uint32_t version;
    } additions[] = {{"PyIter_Send", 0x030a},     {"PyCMethod_New", 0x0309},
                     {"PyConfig_Read", 0x0308},   {"PyContext_New", 0x0307},
                     {"PyOS_FSPath", 0x0306},     {"PyModuleDef_Init", 0x0305},
                     {"PyMem_RawMalloc", 0x0304}, {"PyString_FromString", 0x0207}};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(additions); i++)
        if (jitscope_vm_symbol_address(subject, additions[i].symbol))
            return additions[i].version << 16 | FINAL_RELEASE << 4;
    return 0x0303 << 16 | FINAL_RELEASE << 4;
}

static int refuse(const struct jitscope_vm_subject *subject, uint32_t version, const char *kind) {
    char sentence[200];
    snprintf(
        sentence, sizeof sentence,
        "The functions of %sPython %u.%u are unnamed: jitscope reads the releases of CPython 3.%d to 3.%d.%s",
        kind, major_of(version), minor_of(version), OLDEST, NEWEST,
        version >= 0x030c0000 ? " For names without lines, run `python -X perf`." : "");
    subject->note(subject->context, sentence);
    return -ENOTSUP;
}

int jitscope_cpython_layout_read(const struct jitscope_vm_subject *subject,
                                 struct jitscope_cpython_layout *layout_out) {
    uint64_t version_address = jitscope_vm_symbol_address(subject, "Py_Version");
    uint32_t version =
        version_address ? jitscope_vm_read_u32(&subject->memory, version_address) : infer_version(subject);
    if (version == 0)
        return -EAGAIN;
    struct jitscope_cpython_layout layout = {.minor = minor_of(version)};
    if (major_of(version) != 3 || layout.minor < OLDEST || layout.minor > NEWEST)
        return refuse(subject, version, "");
    if (is_prerelease(version))
        return refuse(subject, version, "an alpha or beta of ");
    uint64_t runtime = jitscope_vm_symbol_address(subject, "_PyRuntime");
    if (!runtime)
        return refuse(subject, version, "a build that hides _PyRuntime of ");

    uint64_t table[TABLE_WORDS];
    if (layout.minor < FIRST_WITH_TABLE)
        layout = fixed_layouts[layout.minor - OLDEST];
    else if (!jitscope_vm_read(&subject->memory, runtime, table, sizeof table) ||
             memcmp(&table[COOKIE_WORD], "xdebugpy", sizeof *table) != 0)
        return -EAGAIN;
    else if (table[VERSION_WORD] != version || !apply_table(table, &layout))
        return refuse(subject, version, "a modified ");
    layout.interpreters += runtime;
    layout.gil_holder += layout.gil_holder ? runtime : 0;
    layout.eval_loop = subject->find_symbol(subject->context, "_PyEval_EvalFrameDefault");
    layout.text = subject->find_section(subject->context, ".text");
    *layout_out = layout;
    return 0;
}
