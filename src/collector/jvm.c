/* The JVMTI agent. Whatever goes wrong here, the JVM is told that all is well: it would exit otherwise. */
#include <jitscope/jitscope.h>

#include "collector/java_method.h"
#include "format/profiler/channel.h"
#include "format/profiler/java_name.h"

/* Process-wide because a JVM may be given this agent twice. */
static struct jitscope_agent *agent;
/* The JVM reports the code that it already has on the thread that asks. */
static _Thread_local bool is_catching_up_late;

static void JNICALL load_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *start,
                                jint location_count, const jvmtiAddrLocationMap *locations,
                                const void *records) {
    uint32_t wants = jitscope_agent_wants(agent);
    struct jitscope_java_compilation compilation = {
        method, start, size, locations, location_count, records, is_catching_up_late};
    struct jitscope_java_method description = {0};
    bool wants_lines = wants & (JITSCOPE_WANT_LINES | JITSCOPE_WANT_INLINES);
    if (wants && jitscope_java_method_describe(&description, jvmti, &compilation, wants_lines) == 0) {
        /* The JVM sends these from a queue, while the code already runs. */
        description.code.flags = JITSCOPE_CODE_REPORTED_LATE;
        jitscope_code_load(agent, &description.code);
    }
    jitscope_java_method_free(&description);
}

static void JNICALL unload_method(jvmtiEnv *jvmti, jmethodID method, const void *start) {
    (void)jvmti, (void)method;
    jitscope_code_unload(agent, start);
}

static void JNICALL load_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size) {
    (void)jvmti;
    jitscope_code_load(agent, &(struct jitscope_code){.struct_size = sizeof(struct jitscope_code),
                                                      .name = name,
                                                      .start = start,
                                                      .size = (size_t)size,
                                                      .flags = JITSCOPE_CODE_REPORTED_LATE});
}

/* Methods that were compiled while the JVM started could not be named then. */
static void JNICALL catch_up(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jni, (void)thread;
    (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static void subscribe(jvmtiEnv *jvmti) {
    static const jvmtiEvent events[] = {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
                                        JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_COMPILED_METHOD_UNLOAD};
    static const jvmtiCapabilities capabilities = {.can_generate_compiled_method_load_events = 1,
                                                   .can_get_source_file_name = 1,
                                                   .can_get_line_numbers = 1,
                                                   .can_get_bytecodes = 1};
    static const jvmtiEventCallbacks callbacks = {.VMInit = catch_up,
                                                  .DynamicCodeGenerated = load_stub,
                                                  .CompiledMethodLoad = load_method,
                                                  .CompiledMethodUnload = unload_method};
    (*jvmti)->AddCapabilities(jvmti, &capabilities);
    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks);
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(events); i++)
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
}

/* Returns NULL if there is nothing more to do. */
static jvmtiEnv *start(JavaVM *jvm) {
    struct jitscope_options options = {.struct_size = sizeof options, .module = JITSCOPE_JAVA_MODULE};
    jvmtiEnv *jvmti;
    if (agent || (*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK ||
        jitscope_agent_open(&options, &agent) < 0)
        return NULL;
    /* Somebody who loads the agent and asks for nothing else means perf, which cannot be detected. */
    if (!jitscope_agent_sinks(agent) && !getenv("JITSCOPE_SINKS") && !getenv(JITSCOPE_CHANNEL_VARIABLE)) {
        jitscope_agent_enable(agent, JITSCOPE_SINK_PERFMAP);
        jitscope_agent_enable(agent, JITSCOPE_SINK_JITDUMP);
    }
    subscribe(jvmti);
    return jvmti;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    start(vm);
    return JNI_OK;
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved) {
    (void)options, (void)reserved;
    jvmtiEnv *jvmti = start(vm);
    if (jvmti) {
        (*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
        is_catching_up_late = true;
        catch_up(jvmti, NULL, NULL);
        is_catching_up_late = false;
    }
    return JNI_OK;
}
