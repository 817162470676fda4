#include "profiler/vm/v8/layout.h"

#include <errno.h>

#include "base/must.h"
#include "base/text.h"

#define MAJOR "_ZN2v88internal7Version6major_E"
#define MINOR "_ZN2v88internal7Version6minor_E"
#define VERSION(major, minor) ((major)*100U + (minor))

/* The types that follow that of a plain function: for classes, arrays, promises and so on. */
enum { CONSTRUCTOR_TYPES = 16 };

/* The versions in node 18 to 26. */
static const uint32_t known_versions[] = {VERSION(10, 1), VERSION(10, 2), VERSION(10, 7), VERSION(10, 8),
                                          VERSION(11, 3), VERSION(11, 8), VERSION(12, 4), VERSION(12, 9),
                                          VERSION(13, 6), VERSION(14, 1), VERSION(14, 6)};

static void place_functions(uint32_t version, struct jitscope_v8_offsets *at) {
    at->feedback_slot = version < VERSION(12, 4) ? 40 : 48;
    at->function_shared = version < VERSION(11, 8) ? 24 : 32;
    at->shared_scope = version < VERSION(12, 9) ? 16 : 24;
    at->shared_script = version < VERSION(12, 9) ? 32 : 40;
    at->scope_locals = version < VERSION(12, 9) ? 32 : 48;
    at->scope_position = version < VERSION(12, 9) ? 0 : 32;
    at->bytecode_positions = version < VERSION(12, 4) ? 32 : 24;
    at->position_flag_bits = version < VERSION(14, 1) ? 1 : 2;
}

static uint8_t first_exit_mode(uint32_t version) {
    if (version == VERSION(10, 8) || version == VERSION(11, 3))
        return 14;
    if (version == VERSION(10, 7) || version == VERSION(12, 9))
        return 16;
    return version < VERSION(13, 6) ? 15 : 17;
}

static void place_code(uint32_t version, struct jitscope_v8_offsets *at) {
    static const struct {
        uint32_t since;
        uint8_t instructions, data, positions, stream, flags, size;
    } rows[] = {
        {VERSION(10, 1), 128, 16, 24, 0, 48, 40}, {VERSION(11, 3), 16, 16, 24, 32, 48, 56},
        {VERSION(11, 8), 32, 8, 16, 24, 40, 44},  {VERSION(12, 4), 32, 8, 16, 32, 48, 52},
        {VERSION(13, 6), 32, 8, 16, 32, 52, 56},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(rows) && rows[i].since <= version; i++) {
        at->instructions = rows[i].instructions;
        at->code_data = rows[i].data;
        at->code_positions = rows[i].positions;
        at->code_stream = rows[i].stream;
        at->code_flags = rows[i].flags;
        at->code_size = rows[i].size;
    }
    at->deopt_literals = version < VERSION(13, 6) ? 2 : 3;
    at->deopt_id = version < VERSION(13, 6) ? 5 : 6;
    at->first_exit_mode = first_exit_mode(version);
    at->long_advance_mode = at->first_exit_mode + (version < VERSION(11, 8) ? 6 : 5);
    at->exit_to_relocation = version < VERSION(14, 6) ? 0 : 4;
    at->needs_maglev_points = version >= VERSION(12, 4) && version < VERSION(14, 1);
    at->safepoint_count = version < VERSION(13, 6) ? 0 : 4;
    at->kind_builtin = version < VERSION(14, 6) ? 2 : 3;
    at->kind_js_to_wasm = version < VERSION(14, 6) ? 7 : 8;
}

static void place_wasm(uint32_t version, struct jitscope_v8_offsets *at) {
    static const struct {
        uint32_t since;
        uint8_t size, index, flags, kind_bits;
    } rows[] = {
        {VERSION(10, 1), 32, 48, 16, 3},  {VERSION(10, 2), 32, 48, 16, 2}, {VERSION(11, 3), 24, 44, 80, 2},
        {VERSION(12, 9), 24, 48, 88, 2},  {VERSION(13, 6), 32, 56, 96, 2}, {VERSION(14, 1), 32, 56, 100, 3},
        {VERSION(14, 6), 32, 56, 120, 3},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(rows) && rows[i].since <= version; i++) {
        at->wasm_size = rows[i].size;
        at->wasm_index = rows[i].index;
        at->wasm_flags = rows[i].flags;
        at->wasm_kind_bits = rows[i].kind_bits;
    }
    at->has_wasm_inlining = version >= VERSION(12, 4);
}

static uint32_t read_number(const struct jitscope_vm_subject *subject, const char *name) {
    uint64_t address = jitscope_vm_symbol_address(subject, name);
    uint32_t number;
    return address && jitscope_vm_read(&subject->memory, address, &number, sizeof number)
               ? number
               : JITSCOPE_V8_ABSENT;
}

static bool read_numbers(const struct jitscope_vm_subject *subject, struct jitscope_v8_numbers *numbers) {
    const struct {
        uint32_t *number;
        bool is_needed;
        const char *name;
    } wanted[] = {
        {&numbers->map, true, "v8dbg_type_Map__MAP_TYPE"},
        {&numbers->script, true, JITSCOPE_V8_TELLTALE},
        {&numbers->scope, true, "v8dbg_type_ScopeInfo__SCOPE_INFO_TYPE"},
        {&numbers->shared, true, "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE"},
        {&numbers->shared_wrapper, false,
         "v8dbg_type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE"},
        {&numbers->debug_info, false, "v8dbg_type_DebugInfo__DEBUG_INFO_TYPE"},
        {&numbers->feedback, false, "v8dbg_type_FeedbackVector__FEEDBACK_VECTOR_TYPE"},
        {&numbers->bytecode, true, "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE"},
        {&numbers->interpreter_data, false, "v8dbg_type_InterpreterData__INTERPRETER_DATA_TYPE"},
        {&numbers->code, true, "v8dbg_type_Code__CODE_TYPE"},
        {&numbers->stream, false, "v8dbg_type_InstructionStream__INSTRUCTION_STREAM_TYPE"},
        {&numbers->first_function, true, "v8dbg_type_JSFunction__JS_FUNCTION_TYPE"},
        {&numbers->regexp, false, "v8dbg_type_JSRegExp__JS_REG_EXP_TYPE"},
        {&numbers->regexp_data, false, "v8dbg_type_IrRegExpData__IR_REG_EXP_DATA_TYPE"},
        {&numbers->fixed_array, true, "v8dbg_type_FixedArray__FIXED_ARRAY_TYPE"},
        {&numbers->weak_array, true, "v8dbg_type_WeakFixedArray__WEAK_FIXED_ARRAY_TYPE"},
        {&numbers->trusted_array, false, "v8dbg_type_TrustedFixedArray__TRUSTED_FIXED_ARRAY_TYPE"},
        {&numbers->trusted_weak_array, false,
         "v8dbg_type_TrustedWeakFixedArray__TRUSTED_WEAK_FIXED_ARRAY_TYPE"},
        {&numbers->protected_array, false, "v8dbg_type_ProtectedFixedArray__PROTECTED_FIXED_ARRAY_TYPE"},
        {&numbers->byte_array, true, "v8dbg_type_ByteArray__BYTE_ARRAY_TYPE"},
        {&numbers->trusted_byte_array, false, "v8dbg_type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE"},
        {&numbers->kind_baseline, true, "v8dbg_CodeKindBaseline"},
        {&numbers->frame_wasm, false, "v8dbg_frametype_WasmFrame"},
        {&numbers->frame_js_to_wasm, false, "v8dbg_frametype_JsToWasmFrame"},
        {&numbers->frame_wasm_to_js, false, "v8dbg_frametype_WasmToJsFrame"},
    };
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(wanted); i++) {
        *wanted[i].number = read_number(subject, wanted[i].name);
        if (wanted[i].is_needed && *wanted[i].number == JITSCOPE_V8_ABSENT)
            return false;
    }
    numbers->last_function = numbers->first_function + CONSTRUCTOR_TYPES;
    return true;
}

int jitscope_v8_layout_refuse(const struct jitscope_vm_subject *subject, const char *why) {
    if (read_number(subject, JITSCOPE_V8_TELLTALE) == JITSCOPE_V8_ABSENT) /* it has merely ended */
        return -EAGAIN;
    char *sentence = jitscope_must_format(
        "%s has V8 %d.%d, %s, so its JavaScript is unnamed. To name it, start it with --perf-prof "
        "--interpreted-frames-native-stack, which writes files into its working folder.",
        jitscope_text_base_name(subject->path), (int)read_number(subject, MAJOR),
        (int)read_number(subject, MINOR), why);
    subject->note(subject->context, sentence);
    free(sentence);
    return -ENOTSUP;
}

int jitscope_v8_layout_read(const struct jitscope_vm_subject *subject,
                            struct jitscope_v8_layout *layout_out) {
    uint32_t major = read_number(subject, MAJOR), minor = read_number(subject, MINOR);
    if (major == 0) /* the loader has yet to map its data */
        return -EAGAIN;
    uint32_t version = VERSION(major, minor);
    bool is_known = false;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(known_versions); i++)
        is_known |= known_versions[i] == version;
    if (!is_known)
        return jitscope_v8_layout_refuse(subject, "which this release of jitscope cannot read");
    if (read_number(subject, "v8dbg_TaggedSize") != sizeof(uint64_t))
        return jitscope_v8_layout_refuse(subject, "built with pointer compression");

    struct jitscope_v8_layout layout = {.offsets.bytecode_start = (uint8_t)read_number(
                                            subject, "v8dbg_class_BytecodeArray__data__uintptr_t")};
    if (!read_numbers(subject, &layout.numbers))
        return jitscope_v8_layout_refuse(subject, "built without some of its v8dbg_ constants");
    place_functions(version, &layout.offsets);
    place_code(version, &layout.offsets);
    place_wasm(version, &layout.offsets);
    *layout_out = layout;
    return 0;
}
