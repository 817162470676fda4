/* What HotSpot's and the JDK's own functions are for. */
#ifndef JITSCOPE_PROFILER_VM_HOTSPOT_PURPOSES_H
#define JITSCOPE_PROFILER_VM_HOTSPOT_PURPOSES_H

#include "format/profiler/java_name.h"
#include "profiler/vm/rules.h"

/* Patterns for the module of Java code, for the JDK's packages, and for the classes that the VM generates to
 * call a lambda's body. */
#define JITSCOPE_HOTSPOT_JAVA "\\" JITSCOPE_JAVA_MODULE
#define JITSCOPE_HOTSPOT_JDK "@(java|javax|jdk|sun|com.sun.@(crypto|proxy|org|net|jmx|management)).*"
#define JITSCOPE_HOTSPOT_LAMBDA_CLASS "*$$Lambda*"

extern const struct jitscope_vm_rule jitscope_hotspot_purposes[];

#endif
