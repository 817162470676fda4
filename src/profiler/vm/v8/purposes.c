#include "profiler/vm/v8/purposes.h"

#include <ctype.h>

#include "base/must.h"
#include "base/text.h"
#include "profiler/vm/purpose.h"

/* As the binary, a perf map and the C++ part of the engine spell a builtin's name. */
#define BUILTIN(names) "@(Builtins_|Builtin:|v8::internal::Builtin_)@(" names ")?(\\(*)"
#define INTERNAL(names) "?(void |bool )v8::internal::@(" names ")"

/* "Array.join" for ArrayPrototypeJoin, and "Object.keys" for ObjectKeys. */
static char *spell_builtin(const struct jitscope_function *function) {
    const char *class = strstr(function->name, "Builtin");
    class += strcspn(class, "_:") + 1;
    const char *prototype = memmem(class, strcspn(class, "("), "Prototype", strlen("Prototype"));
    prototype = prototype && isupper((unsigned char)prototype[strlen("Prototype")]) ? prototype : NULL;
    const char *end = prototype ? prototype : class + 1;
    while (!prototype && islower((unsigned char)*end))
        end++;
    const char *method = prototype ? prototype + strlen("Prototype") : end;
    return jitscope_must_format("%.*s.%c%.*s", (int)(end - class), class, tolower((unsigned char)*method),
                                (int)strcspn(method + 1, "(_"), method + 1);
}

/* What V8 calls it, such as NumberToString. */
static char *spell_stem(const struct jitscope_function *function) {
    const char *stem = function->name + strcspn(function->name, "_") + 1;
    return jitscope_must_format("%.*s", (int)strcspn(stem, "("), stem);
}

/* "fs.readFileSync" for that function of node:fs or node:internal/fs/utils. */
static char *spell_library(const struct jitscope_function *function) {
    const char *script = strchr(function->file, ':') + 1;
    while (jitscope_text_starts_with(script, "internal/") || jitscope_text_starts_with(script, "deps/"))
        script = strchr(script, '/') + 1;
    int length = (int)strcspn(script, "./");
    if (*function->name == '(')
        return jitscope_must_format("%.*s", length, script);
    if (strchr(function->name, '.') || isupper((unsigned char)*function->name))
        return jitscope_must_format("%s", function->name);
    return jitscope_must_format("%.*s.%s", length, script, function->name);
}

const struct jitscope_vm_rule jitscope_v8_purposes[] = {
    {JITSCOPE_PURPOSE_STARTS, .file = "node:internal/@(modules|bootstrap|main|per_context)/*",
     .label = "loading modules"},
    {JITSCOPE_PURPOSE_STARTS, .file = "node:internal/process/pre_execution"},
    {JITSCOPE_PURPOSE_RELAYS, .file = "node:internal/@(process/task_queues|timers)"},
    {JITSCOPE_PURPOSE_OPERATION, .file = JITSCOPE_V8_LIBRARY, .spell = spell_library},
    {JITSCOPE_PURPOSE_OPERATION, .file = "", .name = JITSCOPE_V8_PATTERN, .label = "RegExp"},

    /* Optimised code calls one lookup for both methods. */
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("FindOrderedHashMapEntry|MapPrototype@(Get|Has)"),
     .label = "Map.get/has"},
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("FindOrderedHashSetEntry"), .label = "Set.has"},
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("JsonParse"), .label = "JSON.parse"},
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("JsonStringify"), .label = "JSON.stringify"},
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("RegExp*"), .label = "RegExp"},
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("BigInt*"), .label = "BigInt"},
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("ArrayIndexOf*"), .label = "Array.indexOf"},
    {JITSCOPE_PURPOSE_OPERATION, .name = BUILTIN("ArrayIncludes*"), .label = "Array.includes"},
    {JITSCOPE_PURPOSE_OPERATION, .name = "v8::@(base::ieee754|internal::math)::*", .label = "Math"},
    {JITSCOPE_PURPOSE_RELAYS,
     .name =
         BUILTIN("CEntry*|Adaptor*|@(Call|Construct)?([A-Z_]*)|JS@(Entry|Construct|BuiltinsConstruct|Run)*|"
                 "HandleApi*|Interpreter*|Baseline*|FunctionPrototype@(Call|Apply)|*Trampoline")},
    {JITSCOPE_PURPOSE_OPERATION,
     .name = BUILTIN("+([A-Za-z])Prototype[A-Z]*|@(Math|Reflect|Atomics|Object)[A-Z]*([a-zA-Z0-9])|"
                     "Array@(ForEach|Map|Filter|Reduce|Some|Every|From|Concat|Push|Shift|Unshift)|"
                     "String@(IndexOf|Substring|FromCharCode)|Date@(Now|Parse)|Promise@(All|Race|Any)"),
     .spell = spell_builtin},
    {JITSCOPE_PURPOSE_CHORE, .name = BUILTIN("*@(Load|Store|Has|Define*)*IC*|@(Get|Set|Delete|Has)Property*"),
     .label = "property access"},
    {JITSCOPE_PURPOSE_CHORE, .name = BUILTIN("StringAdd*"), .label = "string concatenation"},
    {JITSCOPE_PURPOSE_CHORE, .name = BUILTIN("@(String|Strict)Equal*|String@(Less|Greater|Compare)*"),
     .label = "comparison"},
    {JITSCOPE_PURPOSE_CHORE, .name = BUILTIN("@(FastNew|Create|Allocate|Grow|RecordWrite)*"),
     .label = "allocation"},
    {JITSCOPE_PURPOSE_COMPILES, .name = BUILTIN("CompileLazy*")},
    {JITSCOPE_PURPOSE_RELAYS, .name = "@(Builtins_*Handler|BytecodeHandler:*)"},

    {JITSCOPE_PURPOSE_COLLECTS,
     .name = INTERNAL("Heap::@(Collect|PerformGarbage|Finalize|StartIncremental)*|*Scavenge*::*|"
                      "@(Concurrent|Incremental)Marking*|*Sweeper*::*|@(MarkCompact|Minor@(Mark|GC))*|"
                      "@(PageEvacuation|PointersUpdating|ParallelClearing|YoungGenerationMarking)Job::*|"
                      "MemoryAllocator::Unmapper*|Memory@(Pool|Reducer)::*Task*")},
    {JITSCOPE_PURPOSE_COMPILES,
     .name = INTERNAL("@(Compiler|compiler|maglev|baseline|Deoptimizer|Parser|parsing)::*|"
                      "*Compil@(eDispatcher|ationJob|eTask)::*|wasm::*Compil*|RegExpImpl::Compile*")},
    {JITSCOPE_PURPOSE_CHORE, .name = INTERNAL("Runtime_Allocate*"), .label = "allocation"},
    {JITSCOPE_PURPOSE_RELAYS, .name = INTERNAL("Runtime_@(StackGuard|BytecodeBudget|Handle*Interrupts)*|"
                                               "StackGuard::*|Execution::*|*::@(Invoke|HandleApiCall)*")},
    {JITSCOPE_PURPOSE_STARTS,
     .name = "node::@(InitializeOncePerProcess|NodeMainInstance::@(NodeMainInstance|CreateMainEnvironment)|"
             "@(Create|Load)Environment|worker::WorkerThreadData::WorkerThreadData)*"},
    {JITSCOPE_PURPOSE_CHORE, .name = "node::@(TearDownOncePerProcess|FreeEnvironment|DisposePlatform)*",
     .label = "shut-down"},
    {JITSCOPE_PURPOSE_OPERATION, .name = "uv__fs_work", .label = "fs"},
    {JITSCOPE_PURPOSE_OPERATION, .name = "node::crypto::*DoThreadPoolWork*", .label = "crypto"},
    {JITSCOPE_PURPOSE_OPERATION, .name = "node::*CompressionStream*DoThreadPoolWork*", .label = "zlib"},
    {JITSCOPE_PURPOSE_CHORE, .name = "uv_run", .label = "event loop"},
    {JITSCOPE_PURPOSE_CHORE, .name = "@(Builtins|v8::internal::@(Builtin|Runtime))_*", .spell = spell_stem},
    {0},
};
