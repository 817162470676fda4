#include "profiler/vm/v8/function.h"

#include "base/must.h"
#include "profiler/vm/v8/symbol.h"
#include "profiler/vm/v8/text.h"

enum {
    WORD = sizeof(uint64_t),
    INTERPRETER_DATA_BYTECODE = 8,
    DEBUG_INFO_SCRIPT = 24,
    SCOPE_LOCAL_COUNT = 24
};

/* With more locals than this, a scope keeps their names in one hash table. */
enum { MAX_LISTED_LOCALS = 74 };

/* What follows the locals in the scope of a function, a script, a module or an eval. Only a function's has an
   inferred name. */
struct scope_tail {
    uint64_t name, name_slot, inferred_name, start, end;
};

bool jitscope_v8_function_of_closure(struct jitscope_v8_heap *heap, uint64_t closure,
                                     struct jitscope_v8_object *shared_out) {
    struct jitscope_v8_object object;
    return jitscope_v8_heap_read(heap, closure, &object) && object.type >= heap->is.first_function &&
           object.type <= heap->is.last_function &&
           jitscope_v8_heap_read_as(heap, jitscope_v8_object_word(&object, heap->at.function_shared),
                                    heap->is.shared, shared_out);
}

bool jitscope_v8_function_find_bytecode(struct jitscope_v8_heap *heap, uint64_t data,
                                        struct jitscope_v8_object *bytecode_out) {
    for (int links = 0; links < 3 && jitscope_v8_heap_read(heap, data, bytecode_out); links++) {
        if (bytecode_out->type == heap->is.code)
            data = jitscope_v8_object_word(bytecode_out, heap->at.code_data);
        else if (bytecode_out->type == heap->is.interpreter_data)
            data = jitscope_v8_object_word(bytecode_out, INTERPRETER_DATA_BYTECODE);
        else
            return bytecode_out->type == heap->is.bytecode;
    }
    return false;
}

static bool runs(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *shared,
                 const struct jitscope_v8_object *bytecode) {
    struct jitscope_v8_object own;
    return jitscope_v8_function_find_bytecode(heap, jitscope_v8_object_word(shared, JITSCOPE_V8_SHARED_DATA),
                                              &own) &&
           own.address == bytecode->address;
}

bool jitscope_v8_function_of_bytecode(struct jitscope_v8_heap *heap,
                                      const struct jitscope_v8_object *bytecode,
                                      struct jitscope_v8_sighting sighting,
                                      struct jitscope_v8_object *shared_out) {
    struct jitscope_v8_object feedback;
    if (jitscope_v8_function_of_closure(heap, sighting.closure, shared_out) &&
        runs(heap, shared_out, bytecode))
        return true;
    if (jitscope_v8_heap_read_as(heap, sighting.feedback, heap->is.feedback, &feedback) &&
        jitscope_v8_heap_read_as(heap, jitscope_v8_object_word(&feedback, JITSCOPE_V8_FEEDBACK_SHARED),
                                 heap->is.shared, shared_out) &&
        runs(heap, shared_out, bytecode))
        return true;
    return sighting.closure_slot &&
           jitscope_v8_function_of_closure(heap, jitscope_vm_read_u64(heap->memory, sighting.closure_slot),
                                           shared_out) &&
           runs(heap, shared_out, bytecode);
}

static bool read_tail(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *scope,
                      struct scope_tail *tail) {
    uint64_t locals = (uint32_t)jitscope_v8_integer(jitscope_v8_object_word(scope, SCOPE_LOCAL_COUNT));
    uint64_t words = locals + (locals <= MAX_LISTED_LOCALS ? locals : 1);
    *tail = (struct scope_tail){0};
    if (jitscope_vm_read_some(heap->memory, scope->address + heap->at.scope_locals + words * WORD, tail,
                              sizeof *tail) < offsetof(struct scope_tail, inferred_name))
        return false;
    if (heap->at.scope_position) {
        tail->start = jitscope_v8_object_word(scope, heap->at.scope_position);
        tail->end = jitscope_v8_object_word(scope, heap->at.scope_position + WORD);
    } else if (jitscope_v8_is_integer(tail->inferred_name)) {
        tail->end = tail->start;
        tail->start = tail->inferred_name;
    }
    return jitscope_v8_is_integer(tail->start);
}

static char *read_name(struct jitscope_v8_heap *heap, const struct scope_tail *tail) {
    const uint64_t fields[] = {tail->name, tail->inferred_name};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(fields); i++) {
        char *name = jitscope_v8_text_copy_optional(heap, fields[i]);
        if (!name || *name)
            return name;
        free(name);
    }
    return jitscope_must_have(strdup(JITSCOPE_V8_ANONYMOUS));
}

static bool read_script(struct jitscope_v8_heap *heap, const struct jitscope_v8_object *shared,
                        struct jitscope_v8_object *script) {
    if (!jitscope_v8_heap_read(heap, jitscope_v8_object_word(shared, heap->at.shared_script), script))
        return false;
    if (script->type == heap->is.debug_info &&
        !jitscope_v8_heap_read(heap, jitscope_v8_object_word(script, DEBUG_INFO_SCRIPT), script))
        return false;
    return script->type == heap->is.script;
}

bool jitscope_v8_function_read(struct jitscope_v8_heap *heap, struct jitscope_v8_scripts *scripts,
                               const struct jitscope_v8_object *shared,
                               struct jitscope_v8_function *function_out) {
    uint64_t name_or_scope = jitscope_v8_object_word(shared, heap->at.shared_scope);
    struct jitscope_v8_object scope, script;
    struct scope_tail tail;
    *function_out = (struct jitscope_v8_function){0};
    /* An export of WebAssembly, which can be inlined, has only a name. */
    if (jitscope_v8_text_length(heap, name_or_scope) > 0)
        return (function_out->name = jitscope_v8_text_copy(heap, name_or_scope)) != NULL;
    if (!jitscope_v8_heap_read_as(heap, name_or_scope, heap->is.scope, &scope) ||
        !read_tail(heap, &scope, &tail) || !read_script(heap, shared, &script))
        return false;
    function_out->script = jitscope_v8_scripts_find(scripts, heap, &script);
    function_out->script_address = script.address;
    function_out->script_id = jitscope_v8_object_word(&script, JITSCOPE_V8_SCRIPT_ID);
    function_out->place = jitscope_v8_script_place(function_out->script, jitscope_v8_integer(tail.start));
    if (function_out->place.line)
        function_out->origin = (struct jitscope_vm_origin){function_out->script->with_map,
                                                           (uint32_t)jitscope_v8_integer(tail.start),
                                                           (uint32_t)jitscope_v8_integer(tail.end)};
    function_out->name = function_out->script ? read_name(heap, &tail) : NULL;
    return function_out->name != NULL;
}
