/* HotSpot, the JDK's VM. reader.h reads it as it runs. The names that this file knows are those of our agent
 * (collector/jvm.c) and of its own perf map, which an imported perf.data may have. */
#include <ctype.h>

#include "base/array.h"
#include "profiler/vm/hotspot/purposes.h"
#include "profiler/vm/hotspot/reader.h"
#include "profiler/vm/module.h"
#include "profiler/vm/spelling.h"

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
    parsed->is_runtime = jitscope_spelling_after(module, JITSCOPE_JAVA_MODULE)
                             ? !strchr(symbol, '.')
                             : is_stub_in_perf_map(symbol, parsed->name_length);
    return parsed->is_runtime;
}

/* For a JVM that the reader does not know, such as OpenJ9. */
static const struct jitscope_vm_setting settings[] = {
    {.name = "the JVM",
     .files = "libj9vm*.so",
     .collector = "libjitscope-jvm.so",
     .reserved = "=",
     .advice =
         "For the names of OpenJ9's compiled methods, start it with -agentpath:" JITSCOPE_VM_COLLECTOR "."},
    {0},
};

#define JAVA JITSCOPE_HOTSPOT_JAVA

static const struct jitscope_vm_rule roles[] = {
    /* Tomcat has a copy of the JDK's executor. */
    {JITSCOPE_ROLE_IDLES, JAVA,
     .name = "@(java.util.concurrent|org.apache.tomcat.util.threads).ThreadPoolExecutor.getTask"},
    {JITSCOPE_ROLE_IDLES, JAVA,
     .name = "java.util.@(concurrent.ForkJoinPool.awaitWork|TimerThread.mainLoop)"},
    {JITSCOPE_ROLE_IDLES, JAVA,
     .name = "java.lang.ref.@(Reference$ReferenceHandler|Finalizer$FinalizerThread).run"},
    {JITSCOPE_ROLE_IDLES, JAVA, .name = "jdk.internal.ref.CleanerImpl.run"},
    {JITSCOPE_ROLE_IDLES, JAVA,
     .name = "org.eclipse.jetty.util.thread.*.@(idleJobPoll|reservedWait|waitForTask)"},
    {JITSCOPE_ROLE_IDLES, "libjvm.so", .name = "@(jni_DestroyJavaVM|Threads::destroy_vm)*"},
    {JITSCOPE_ROLE_IDLES, "libjli.so", .name = "JLI_Launch"},
    {JITSCOPE_ROLE_LOCKS, "libjvm.so", .name = "@(ObjectMonitor::enter|*Runtime*::*monitorenter)*"},
    {JITSCOPE_ROLE_LOCKS, JAVA, .name = "java.util.concurrent.locks.*Lock.lock*"},
    {JITSCOPE_ROLE_LIBRARY, JAVA, .name = JITSCOPE_HOTSPOT_JDK},
    {JITSCOPE_ROLE_LIBRARY, JAVA, .name = JITSCOPE_HOTSPOT_LAMBDA_CLASS},
    {JITSCOPE_ROLE_LIBRARY, JAVA,
     .name = "org.@(apache.tomcat.util.threads.TaskQueue|eclipse.jetty.util.BlockingArrayQueue).*"},
    {JITSCOPE_ROLE_LIBRARY,
     .module = "lib@(java|net|nio|zip|jimage|verify|management?(_ext)|extnet|instrument|jsvml).so"},
    {0},
};

/* A class does not tell which jar it came from, but by custom the first two parts of its package are its
 * maker's domain. Spring Boot's launcher has a `main` that only calls the program's. */
static struct jitscope_vm_package name_package(const struct jitscope_function *function) {
    const char *name = function->name, *end = name;
    if (!jitscope_spelling_after(function->module, JITSCOPE_JAVA_MODULE))
        return (struct jitscope_vm_package){0};
    for (int parts = 0; parts < 2 && islower((unsigned char)*end) && strchr(end, '.'); parts++)
        end = strchr(end, '.') + 1;
    bool is_main = jitscope_text_ends_with(name, ".main") &&
                   !jitscope_spelling_after(name, "org.springframework.boot.loader.");
    return (struct jitscope_vm_package){is_main ? JITSCOPE_PACKAGE_MAIN : JITSCOPE_PACKAGE_NAMED, name,
                                        end > name ? (size_t)(end - name) - 1 : 0};
}

const struct jitscope_vm jitscope_vm_hotspot = {
    .binaries = "@(libjvm.so|libjli.so|java|javac|javadoc|jar|jshell)",
    .reader = &jitscope_hotspot_reader,
    .settings = settings,
    .roles = roles,
    .purposes = jitscope_hotspot_purposes,
    .name_package = name_package,
    .parse_symbol = parse_symbol,
};
