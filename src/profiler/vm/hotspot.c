/* HotSpot, the JDK's VM. Its code is reported by our agent (collector/jvm.c), or else in its own perf map. */
#include "base/array.h"
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

#define AGENT_MODULE "[jvm]"
#define JCMD_ADVICE " To attach to it as it is, run `jcmd PID Compiler.perfmap` first."

struct affix {
    const char *text;
    size_t length;
};

// clang-format off
#define AFFIX(text) {text, sizeof(text) - 1}
// clang-format on

/* A perf map does not say who wrote it, so only the names that no other JIT would choose are known. */
static bool is_stub_in_perf_map(const char *symbol, size_t length) {
    static const struct affix prefixes[] = {
        AFFIX("StubRoutines"),           AFFIX("I2C/C2I adapters"),
        AFFIX("MethodHandles adapters"), AFFIX("InlineCacheBuffer"),
        AFFIX("vtable chunks"),          AFFIX("native signature handlers"),
        AFFIX("jni_fast_Get"),           AFFIX("g1_pre_barrier_slow"),
        AFFIX("g1_post_barrier_slow"),   AFFIX("ic_miss_stub"),
        AFFIX("wrong_method_"),          AFFIX("resolve_static_call"),
        AFFIX("resolve_virtual_call"),   AFFIX("resolve_opt_virtual_call"),
        AFFIX("SafepointBlob"),          AFFIX("DeoptimizationBlob"),
        AFFIX("ExceptionBlob"),          AFFIX("UncommonTrapBlob")};
    static const struct affix suffixes[] = {AFFIX(" Runtime1 stub"), AFFIX(" throw_exception")};
    if (length == strlen("Interpreter") && memcmp(symbol, "Interpreter", length) == 0)
        return true;
    if (*symbol == '_' && jitscope_text_ends_with(symbol, "_Java")) /* C2's calls into the VM */
        return true;
    for (const struct affix *it = prefixes; it < prefixes + JITSCOPE_COUNT_OF(prefixes); it++)
        if (*symbol == *it->text && length >= it->length && memcmp(symbol, it->text, it->length) == 0)
            return true;
    for (const struct affix *it = suffixes; it < suffixes + JITSCOPE_COUNT_OF(suffixes); it++)
        if (length > it->length && symbol[length - it->length] == *it->text &&
            memcmp(symbol + length - it->length, it->text, it->length) == 0)
            return true;
    return false;
}

/* The agent names a method "package.Class.method", and passes on the names of stubs, which have no dot. */
static bool parse_symbol(const char *symbol, const char *module, struct jitscope_vm_symbol *parsed) {
    parsed->is_runtime = jitscope_spelling_after(module, AGENT_MODULE)
                             ? !strchr(symbol, '.')
                             : is_stub_in_perf_map(symbol, parsed->name_length);
    return parsed->is_runtime;
}

static const struct jitscope_vm_setting settings[] = {
    {.name = "the JVM",
     .files = "libjvm.so",
     .variable = "JAVA_TOOL_OPTIONS",
     .value = "-XX:+PreserveFramePointer \"-agentpath:" JITSCOPE_VM_COLLECTOR "\"",
     .placing = JITSCOPE_VM_IN_FRONT,
     .collector = "libjitscope-jvm.so",
     .reserved = "=\"$",
     .without_restart = JCMD_ADVICE},
    {.name = "the JVM",
     .files = "libjvm.so",
     .variable = "JAVA_TOOL_OPTIONS",
     .value = "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
              "-XX:+DumpPerfMapAtExit",
     .placing = JITSCOPE_VM_IN_FRONT,
     .caused_files = JITSCOPE_CAUSED_MAP,
     .own_flag = "*DumpPerfMapAtExit*",
     .advice = "Without jitscope's JVM agent, the JVM writes its names only when it exits normally, and only "
               "from version 16.",
     .without_restart = JCMD_ADVICE},
    {0},
};

const struct jitscope_vm jitscope_vm_hotspot = {
    .binaries = "@(libjvm.so|libjli.so|java|javac|javadoc|jar|jshell)",
    .settings = settings,
    .parse_symbol = parse_symbol,
};
