#include "collector/java_method.h"

#include <errno.h>
#include <jvmticmlr.h>
#include <string.h>

#include "format/profiler/java_name.h"

/* What the class file says of a method. */
struct source {
    const char *name; /* java.util.HashMap.get */
    const char *file; /* java/util/HashMap.java, or NULL */
    const jvmtiLineNumberEntry *lines;
    jint line_count;
    uint32_t first_line;
};

void jitscope_java_method_free(struct jitscope_java_method *description) {
    jitscope_table_free(&description->sources);
    jitscope_java_rows_free(&description->rows);
    jitscope_arena_free(&description->arena);
}

static void give_back(jvmtiEnv *jvmti, void *memory) {
    (*jvmti)->Deallocate(jvmti, memory);
}

/* `signature` is a class's, as in "Ljava/util/HashMap;". It is overwritten. */
static void spell(struct jitscope_arena *arena, char *signature, const char *method, const char *file,
                  struct source *source) {
    char *class = signature + (*signature == 'L');
    class[strcspn(class, ";")] = '\0';
    source->name = jitscope_java_name_method(arena, class, method);
    source->file = jitscope_java_name_file(arena, class, file);
}

static void read_names(struct jitscope_java_method *description, jmethodID method, struct source *source) {
    jvmtiEnv *jvmti = description->jvmti;
    jclass class;
    char *name = NULL, *signature = NULL, *file = NULL;
    if ((*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) == JVMTI_ERROR_NONE &&
        (*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) == JVMTI_ERROR_NONE) {
        (*jvmti)->GetSourceFileName(jvmti, class, &file);
        spell(&description->arena, signature, name, file, source);
    }
    give_back(jvmti, name);
    give_back(jvmti, signature);
    give_back(jvmti, file);
}

static int compare_entries(const void *left, const void *right) {
    const jvmtiLineNumberEntry *a = left, *b = right;
    return JITSCOPE_COMPARE(a->start_location, b->start_location);
}

static void read_lines(struct jitscope_java_method *description, jmethodID method, struct source *source) {
    jvmtiEnv *jvmti = description->jvmti;
    jvmtiLineNumberEntry *lines = NULL;
    jint count = 0;
    if ((*jvmti)->GetLineNumberTable(jvmti, method, &count, &lines) == JVMTI_ERROR_NONE && count > 0) {
        qsort(lines, (size_t)count, sizeof *lines, compare_entries);
        source->lines = jitscope_arena_copy(&description->arena, lines, (size_t)count * sizeof *lines);
        source->line_count = source->lines ? count : 0;
        source->first_line = (uint32_t)lines[0].line_number;
    }
    give_back(jvmti, lines);
}

/* NULL if the method cannot be named. Nothing is kept from one compilation to the next, since classes may be
   unloaded or redefined. */
static const struct source *source_of(struct jitscope_java_method *description, jmethodID method) {
    struct source *source = jitscope_table_get_pointer(&description->sources, (uintptr_t)method);
    if (!source) {
        source = jitscope_arena_allocate(&description->arena, 1, sizeof *source);
        if (!source || jitscope_table_put(&description->sources, (uintptr_t)method, (uintptr_t)source) < 0)
            return NULL;
        read_names(description, method, source);
        read_lines(description, method, source);
    }
    return source->name ? source : NULL;
}

/* A negative bytecode index stands for the method's entry. */
static uint32_t line_at(const struct source *source, jlocation index) {
    jint low = 0, high = source->line_count;
    while (low < high) {
        jint middle = low + (high - low) / 2;
        if (source->lines[middle].start_location <= index)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (uint32_t)source->lines[low - 1].line_number : source->first_line;
}

/* The stack's innermost method comes first. */
static struct jitscope_java_position position_of(struct jitscope_java_method *description,
                                                 const PCStackInfo *stack) {
    struct jitscope_java_position position = {0};
    for (jint frame = stack->numstackframes - 1; frame >= 0; frame--) {
        const struct source *source = source_of(description, stack->methods[frame]);
        if (!source)
            break;
        if (frame < stack->numstackframes - 1)
            position.call = jitscope_java_rows_call(
                &description->rows, position,
                (struct jitscope_inline_call){
                    .name = source->name, .file = source->file, .line = source->first_line});
        position.line = line_at(source, stack->bcis[frame]);
    }
    return position;
}

/* The size of the call that ends at an offset, or 0. */
static uint32_t call_before(const struct jitscope_code *code, uint64_t offset) {
    const uint8_t *end = (const uint8_t *)code->start + offset;
#if defined(__x86_64__)
    enum { SIZE = 5, CALL = 0xe8, NEAR = 16 }; /* in units of 16 MB: such a call stays in the code cache */
    return offset >= SIZE && end[-SIZE] == CALL && abs((int8_t)end[-1]) <= NEAR ? SIZE : 0;
#elif defined(__aarch64__)
    enum { SIZE = 4, CALL = 0x94, MASK = 0xfc };
    return offset >= SIZE && (end[-1] & MASK) == CALL ? SIZE : 0;
#else
    (void)end;
    return 0;
#endif
}

/* An agent makes the JVM record all scopes from then on, of which the first is that of the method's entry. */
static bool is_coarse(const struct jitscope_java_compilation *compilation,
                      const jvmtiCompiledMethodLoadInlineRecord *record) {
    return compilation->precedes_agent && record->numpcs > 0 &&
           (record->pcinfo[0].numstackframes != 1 || record->pcinfo[0].bcis[0] > 0);
}

static uint8_t read_opcode(void *context, const void *method, uint32_t bytecode_index) {
    jvmtiEnv *jvmti = context;
    unsigned char *bytecode = NULL;
    jint size = 0;
    (*jvmti)->GetBytecodes(jvmti, (jmethodID)method, &size, &bytecode);
    uint8_t opcode = bytecode && bytecode_index < (uint32_t)size ? bytecode[bytecode_index] : 0;
    give_back(jvmti, bytecode);
    return opcode;
}

static void add_stacks(struct jitscope_java_method *description,
                       const jvmtiCompiledMethodLoadInlineRecord *record) {
    const struct jitscope_code *code = &description->code;
    for (const PCStackInfo *stack = record->pcinfo; stack < record->pcinfo + record->numpcs; stack++) {
        uint64_t end = (uintptr_t)stack->pc - (uintptr_t)code->start;
        if (end > description->rows.end && end <= code->size && stack->numstackframes > 0)
            jitscope_java_rows_add(&description->rows,
                                   (struct jitscope_java_scope){
                                       (uint32_t)end, call_before(code, end), position_of(description, stack),
                                       stack->methods[0], (uint32_t)JITSCOPE_MAX(stack->bcis[0], 0)});
    }
}

/* For a JVM that tells nothing of inlining. By the specification, these give the start of their code. */
static void add_locations(struct jitscope_java_method *description, const struct source *source,
                          const struct jitscope_java_compilation *compilation) {
    struct jitscope_java_position position = {0, source->first_line};
    for (jint i = 0; compilation->locations && i < compilation->location_count; i++) {
        const jvmtiAddrLocationMap *location = &compilation->locations[i];
        uint64_t offset = (uintptr_t)location->start_address - (uintptr_t)compilation->start;
        if (offset < description->rows.end || offset >= description->code.size)
            continue;
        if (offset > description->rows.end)
            jitscope_java_rows_add(&description->rows, (struct jitscope_java_scope){.end = (uint32_t)offset,
                                                                                    .position = position});
        position.line = line_at(source, location->location);
    }
    if (compilation->locations && compilation->location_count > 0)
        jitscope_java_rows_add(
            &description->rows,
            (struct jitscope_java_scope){.end = (uint32_t)description->code.size, .position = position});
}

static const jvmtiCompiledMethodLoadInlineRecord *
find_stacks(const jvmtiCompiledMethodLoadRecordHeader *record) {
    while (record && record->kind != JVMTI_CMLR_INLINE_INFO)
        record = record->next;
    return (const void *)record;
}

int jitscope_java_method_describe(struct jitscope_java_method *description, jvmtiEnv *jvmti,
                                  const struct jitscope_java_compilation *compilation, bool wants_lines) {
    description->jvmti = jvmti;
    const struct source *source = source_of(description, compilation->method);
    if (!source)
        return -ENOENT;
    struct jitscope_code *code = &description->code;
    *code = (struct jitscope_code){.struct_size = sizeof *code,
                                   .name = source->name,
                                   .start = compilation->start,
                                   .size = (size_t)compilation->size,
                                   .file = source->file,
                                   .line = source->first_line};
    if (!wants_lines)
        return 0;
    const jvmtiCompiledMethodLoadInlineRecord *stacks = find_stacks(compilation->records);
    description->rows = (struct jitscope_java_rows){
        .is_coarse = stacks && is_coarse(compilation, stacks), .context = jvmti, .read_opcode = read_opcode};
    if (stacks)
        add_stacks(description, stacks);
    else
        add_locations(description, source, compilation);
    return jitscope_java_rows_finish(&description->rows, code->size, code);
}
