#include "profiler/vm/hotspot/purposes.h"

#include "base/must.h"
#include "profiler/vm/purpose.h"

#define JAVA JITSCOPE_HOTSPOT_JAVA
#define VM "libjvm.so"

/* "HashMap.get" for java.util.HashMap.get. */
static char *spell_method(const struct jitscope_function *function) {
    const char *name = function->name, *class = name, *method = name;
    for (const char *at = name; *at && *at != '('; at++) {
        if (*at == '.') {
            class = method;
            method = at + 1;
        }
    }
    return jitscope_must_format("%.*s", (int)strcspn(class, "("), class);
}

const struct jitscope_vm_rule jitscope_hotspot_purposes[] = {
    {JITSCOPE_PURPOSE_RELAYS, JAVA,
     .name = "@(" JITSCOPE_HOTSPOT_LAMBDA_CLASS "|java.lang.invoke.@(LambdaForm$|*$Holder.)*|"
             "java.lang.Thread.run*|Interpreter|call_stub|I2C/C2I*|[vi]table*)"},
    {JITSCOPE_PURPOSE_RELAYS, JAVA, .name = "java.util.concurrent.@(ThreadPoolExecutor*|FutureTask).run*"},
    {JITSCOPE_PURPOSE_STARTS, JAVA, .name = "@(sun.launcher.*|java.lang.ClassLoader.loadClass)",
     .label = "loading classes"},
    {JITSCOPE_PURPOSE_OPERATION, JAVA, .name = "*.*", .spell = spell_method},
    {JITSCOPE_PURPOSE_CHORE, JAVA, .name = "*arraycopy*", .label = "System.arraycopy"},
    {JITSCOPE_PURPOSE_CHORE, JAVA, .name = "*@(new_*@(array|instance)|_barrier_slow)*",
     .label = "allocation"},

    {JITSCOPE_PURPOSE_COLLECTS, VM,
     .name = "@(ConcurrentGCThread|GangWorker|WorkerThread|GCTaskThread|ConcurrentMarkSweepThread|"
             "Concurrent@(Mark|G1Refine)Thread|VM_@(G1|GenCollect|Serial|Parallel|Z|X|Shenandoah|CGC|CMS)*|"
             "G1DirtyCardQueueSet)::*"},
    {JITSCOPE_PURPOSE_COMPILES, VM, .name = "@(CompileBroker|NMethodSweeper|Deoptimization)::*"},
    {JITSCOPE_PURPOSE_CHORE, VM, .name = "@(MemAllocator::*|*Runtime?(1)::?(a)new*)", .label = "allocation"},
    {JITSCOPE_PURPOSE_CHORE, VM,
     .name = "@(SystemDictionary::resolve*|LinkResolver::*|InstanceKlass::@(initialize|link_class)*)",
     .label = "loading classes"},
    {JITSCOPE_PURPOSE_CHORE, VM, .name = "@(ObjectMonitor|ObjectSynchronizer)::*", .label = "locks"},
    {JITSCOPE_PURPOSE_CHORE, VM, .name = "SafepointSynchronize::*", .label = "safepoints"},
    {JITSCOPE_PURPOSE_CHORE, VM, .name = "@(jni_DestroyJavaVM|before_exit)*", .label = "shut-down"},
    {JITSCOPE_PURPOSE_RELAYS, VM, .name = "@(InterpreterRuntime|JavaCalls)::*"},
    {JITSCOPE_PURPOSE_STARTS, VM, .name = "JNI_CreateJavaVM*"},
    {JITSCOPE_PURPOSE_STARTS, "libjli.so", .name = "JLI_Launch"},

    {JITSCOPE_PURPOSE_COLLECTS, JITSCOPE_VM_THREAD_MODULE, .name = "@(GC Thread|G1 |Z@(Worker|Driver))*"},
    {JITSCOPE_PURPOSE_COMPILES, JITSCOPE_VM_THREAD_MODULE, .name = "@(C[12] Compiler|JVMCI)*"},
    {0},
};
