#include "collector/java_method.h"

#include <errno.h>
#include <jvmticmlr.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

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
    jitscope_table_free(&description->call_numbers);
    free(description->rows.items);
    free(description->calls.items);
    jitscope_arena_free(&description->arena);
}

static void give_back(jvmtiEnv *jvmti, void *memory) {
    (*jvmti)->Deallocate(jvmti, memory);
}

static char *join(struct jitscope_arena *arena, const char *head, size_t head_length, const char *separator,
                  const char *tail) {
    size_t size = head_length + strlen(separator) + strlen(tail) + 1;
    char *text = jitscope_arena_allocate(arena, size, 1);
    if (text) {
        snprintf(text, size, "%.*s%s%s", (int)head_length, head, separator, tail);
        jitscope_text_join_surrogates(text);
    }
    return text;
}

/* `signature` is a class's, as in "Ljava/util/HashMap;". */
static void spell(struct jitscope_arena *arena, const char *signature, const char *method, const char *file,
                  struct source *source) {
    const char *class = signature + (*signature == 'L'), *last_slash = strrchr(class, '/');
    char *name = join(arena, class, strcspn(class, ";"), ".", method);
    for (char *slash = name; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    source->name = name;
    /* A class with no file would be shown in that of the method that it is inlined into. */
    if (file)
        source->file = join(arena, class, last_slash ? (size_t)(last_slash + 1 - class) : 0, "", file);
    else
        source->file = join(arena, class, strcspn(class, ";."), "", ".class");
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

/* Returns the number of the call that `row` makes, or 0 when memory runs out. */
static uint32_t call_from(struct jitscope_java_method *description, const struct jitscope_line *row,
                          const struct source *callee) {
    const uint64_t identity[] = {row->inline_call, row->line, (uintptr_t)callee};
    uint64_t key = jitscope_hash_bytes(identity, sizeof identity);
    uint32_t number = (uint32_t)jitscope_table_get(&description->call_numbers, key);
    if (number)
        return number;
    struct jitscope_inline_call *call = JITSCOPE_ARRAY_PUSH(&description->calls);
    if (!call)
        return 0;
    *call = (struct jitscope_inline_call){.name = callee->name,
                                          .file = callee->file,
                                          .line = callee->first_line,
                                          .parent = row->inline_call,
                                          .call_line = row->line};
    number = (uint32_t)description->calls.count;
    return jitscope_table_put(&description->call_numbers, key, number) < 0 ? 0 : number;
}

static int add_row(struct jitscope_java_method *description, struct jitscope_line row) {
    const struct jitscope_line *last =
        description->rows.count ? &description->rows.items[description->rows.count - 1] : NULL;
    if (last && last->line == row.line && last->inline_call == row.inline_call)
        return 0;
    struct jitscope_line *added = JITSCOPE_ARRAY_PUSH(&description->rows);
    if (!added)
        return -ENOMEM;
    *added = row;
    return 0;
}

/* The stack's innermost method comes first. */
static int add_stack(struct jitscope_java_method *description, uint32_t offset, const PCStackInfo *stack) {
    struct jitscope_line row = {.offset = offset};
    for (jint frame = stack->numstackframes - 1; frame >= 0; frame--) {
        const struct source *source = source_of(description, stack->methods[frame]);
        if (!source)
            break;
        bool is_inlined = frame < stack->numstackframes - 1;
        if (is_inlined && !(row.inline_call = call_from(description, &row, source)))
            return -ENOMEM;
        row.line = line_at(source, stack->bcis[frame]);
    }
    return add_row(description, row);
}

/* HotSpot notes a stack at the end of the code that it describes, as a call's return address is. */
static int add_stacks(struct jitscope_java_method *description,
                      const jvmtiCompiledMethodLoadInlineRecord *record) {
    const struct jitscope_code *code = &description->code;
    uint64_t start = 0;
    for (jint i = 0; i < record->numpcs; i++) {
        uint64_t end = (uintptr_t)record->pcinfo[i].pc - (uintptr_t)code->start;
        if (end <= start || end > code->size)
            continue;
        int result = add_stack(description, (uint32_t)start, &record->pcinfo[i]);
        if (result < 0)
            return result;
        start = end;
    }
    return start && start < code->size
               ? add_row(description, (struct jitscope_line){.offset = (uint32_t)start})
               : 0;
}

/* For a JVM that tells nothing of inlining. By the specification, these give the start of their code. */
static int add_locations(struct jitscope_java_method *description, const struct source *source,
                         const struct jitscope_java_compilation *compilation) {
    uint64_t previous = 0;
    int result = 0;
    for (jint i = 0; compilation->locations && i < compilation->location_count && result == 0; i++) {
        const jvmtiAddrLocationMap *location = &compilation->locations[i];
        uint64_t offset = (uintptr_t)location->start_address - (uintptr_t)compilation->start;
        if (offset < previous || offset >= description->code.size)
            continue;
        result = add_row(description, (struct jitscope_line){.offset = (uint32_t)offset,
                                                             .line = line_at(source, location->location)});
        previous = offset;
    }
    return result;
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
    int result = stacks ? add_stacks(description, stacks) : add_locations(description, source, compilation);
    code->lines = description->rows.items;
    code->line_count = description->rows.count;
    code->inline_calls = description->calls.items;
    code->inline_call_count = description->calls.count;
    return result;
}
