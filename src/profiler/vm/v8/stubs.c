#include "profiler/vm/v8/stubs.h"

#include "base/must.h"
#include "profiler/vm/v8/text.h"

enum { WORD = sizeof(uint64_t), KIND_MASK = 15, TRAMPOLINE_BUILTIN = 52, SEARCHED_WORDS = 96 };
enum {
    REGEXP_DATA = 24,
    REGEXP_SOURCE = 32,
    DATA_SOURCE = 16,
    FIRST_CODE = 40,
    LAST_CODE = 80,
    WRAPPER_CODE = 8
};

/* Among its fields are the code for one-byte and for two-byte strings, or wrappers around those. */
static bool has_code(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *data, uint64_t code) {
    for (size_t offset = FIRST_CODE; offset <= LAST_CODE; offset += WORD) {
        uint64_t field = jitscope_v8_object_word(data, offset);
        if (field == code || (data->type == heap->is.fixed_array && offset < FIRST_CODE + 2 * WORD &&
                              jitscope_v8_is_pointer(field) &&
                              jitscope_vm_read_u64(heap->memory, field - 1 + WRAPPER_CODE) == code))
            return true;
    }
    return false;
}

/* Returns the pattern's string if the word is a regular expression that has this code; otherwise 0. */
static uint64_t pattern_of(struct jitscope_v8_heap *heap, uint64_t word, uint64_t code) {
    struct jitscope_v8_object object, data;
    if (!jitscope_v8_heap_read(heap, word, &object))
        return 0;
    if (object.type == heap->is.regexp_data)
        return has_code(heap, &object, code) ? jitscope_v8_object_word(&object, DATA_SOURCE) : 0;
    return object.type == heap->is.regexp &&
                   jitscope_v8_heap_read(heap, jitscope_v8_object_word(&object, REGEXP_DATA), &data) &&
                   has_code(heap, &data, code)
               ? jitscope_v8_object_word(&object, REGEXP_SOURCE)
               : 0;
}

/* The code does not point to its regular expression, but is given it as an argument. */
bool jitscope_v8_stubs_describe_regexp(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *object,
                                       const struct jitscope_buffer *bytes,
                                       const struct jitscope_stack_copy *stack, uint64_t stack_pointer,
                                       struct jitscope_v8_code *code) {
    uint64_t word, string = 0;
    for (size_t i = 0;
         !string && i < SEARCHED_WORDS && jitscope_stack_copy_read(stack, stack_pointer + i * WORD, &word);
         i++)
        string = pattern_of(heap, word, jitscope_v8_object_pointer(object));
    char *pattern = jitscope_v8_text_copy(heap, string);
    /* Spelled as in V8's own logs, by which reports know to redact it and its code. */
    char *name = jitscope_must_format("RegExp:%s", pattern ? pattern : "[unknown]");
    code->is_provisional = !pattern;
    struct jitscope_v8_object source;
    if (jitscope_v8_heap_read(heap, string, &source))
        jitscope_v8_code_add_fields(code, &source, 0, 2 * WORD); /* with its hash */
    bool is_described =
        jitscope_v8_code_describe(code, bytes, (struct jitscope_vm_description){.code.name = name});
    free(name);
    free(pattern);
    return is_described;
}

bool jitscope_v8_stubs_describe(struct jitscope_v8_heap *heap, const struct jitscope_v8_builtins *builtins,
                                const struct jitscope_v8_object *object, const struct jitscope_buffer *bytes,
                                struct jitscope_v8_code *code) {
    uint32_t kind = jitscope_v8_object_u32(object, heap->at.code_flags) & KIND_MASK;
    const char *name = "[V8 stub]";
    char *builtin = NULL;
    if (code->kind == JITSCOPE_V8_CODE_INTERPRETER)
        name = "Builtins_InterpreterEntryTrampoline";
    else if (kind == heap->at.kind_js_to_wasm)
        name = "js-to-wasm";
    else if (kind == heap->at.kind_js_to_wasm - 1U)
        name = "wasm-to-js";
    else if (kind == heap->at.kind_builtin && !heap->at.code_stream) /* a jump into the blob */
        builtin = jitscope_v8_builtins_name(builtins, jitscope_v8_object_u32(object, TRAMPOLINE_BUILTIN));
    bool is_described = jitscope_v8_code_describe(
        code, bytes,
        (struct jitscope_vm_description){.code.name = builtin ? builtin : name, .is_runtime = true});
    free(builtin);
    return is_described;
}
