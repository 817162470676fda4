/* Where one version of V8 keeps things.
 *
 * V8 exports constants named v8dbg_*, which give the numbers of its types. They leave out many fields and get
 * some wrong, so offsets come from a row for each version that node has shipped. All are in bytes from the
 * untagged start of an object, in a 64-bit build without pointer compression.
 */
#ifndef JITSCOPE_PROFILER_VM_V8_LAYOUT_H
#define JITSCOPE_PROFILER_VM_V8_LAYOUT_H

#include "profiler/vm/subject.h"

#define JITSCOPE_V8_TELLTALE "v8dbg_type_Script__SCRIPT_TYPE"

/* Slots of a JavaScript frame, in bytes below the frame pointer. */
enum {
    JITSCOPE_V8_SLOT_MARKER = 8, /* a context, or the type of a frame that is not JavaScript's */
    JITSCOPE_V8_SLOT_FUNCTION = 16,
    JITSCOPE_V8_SLOT_BYTECODE = 32,
    JITSCOPE_V8_SLOT_BYTECODE_OFFSET = 40,
};

struct jitscope_v8_offsets {
    uint8_t feedback_slot; /* in baseline frames, and from V8 12 in interpreted ones */
    uint8_t function_shared;
    uint8_t shared_scope, shared_script;
    uint8_t scope_locals;
    uint8_t scope_position; /* 0 where it follows the names */
    uint8_t bytecode_positions, bytecode_start;

    /* Up to V8 10 the instructions follow the Code itself, and later an InstructionStream that points to it.
     */
    uint8_t instructions;
    uint8_t code_data, code_positions, code_stream, code_flags, code_size;
    uint8_t deopt_literals, deopt_id; /* indexes; the function and the inlining positions follow the id */
    uint8_t position_flag_bits;       /* beneath the code offset, in a table of positions */
    uint8_t kind_builtin, kind_js_to_wasm;
    uint8_t first_exit_mode, long_advance_mode; /* of relocations */
    uint8_t exit_to_relocation;                 /* which is at the start of an exit, or at its end */
    bool needs_maglev_points;
    uint8_t safepoint_count;

    uint8_t wasm_size, wasm_index, wasm_flags, wasm_kind_bits;
    bool has_wasm_inlining;
};

/* Instance types and other numbers from v8dbg_*. One that this version lacks is JITSCOPE_V8_ABSENT. */
#define JITSCOPE_V8_ABSENT UINT32_MAX

struct jitscope_v8_numbers {
    uint32_t map, script, scope, shared, shared_wrapper, debug_info, feedback, bytecode, interpreter_data,
        code, stream;
    uint32_t first_function, last_function, regexp, regexp_data;
    uint32_t fixed_array, weak_array, trusted_array, trusted_weak_array, protected_array;
    uint32_t byte_array, trusted_byte_array;
    uint32_t kind_baseline; /* Maglev and TurboFan follow it */
    uint32_t frame_wasm, frame_js_to_wasm, frame_wasm_to_js;
};

struct jitscope_v8_layout {
    struct jitscope_v8_offsets offsets;
    struct jitscope_v8_numbers numbers;
};

/* Returns 0, -EAGAIN while the binary cannot be read, or -ENOTSUP after a note. */
int jitscope_v8_layout_read(const struct jitscope_vm_subject *subject, struct jitscope_v8_layout *layout_out);

/* Notes that this V8 cannot be read, with a clause that says why. Returns -ENOTSUP, or -EAGAIN with no note
 * if nothing at all can be read. */
int jitscope_v8_layout_refuse(const struct jitscope_vm_subject *subject, const char *why);

#endif
