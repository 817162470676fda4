/* How a Java method and its file are spelled, by the JVMTI agent and by the reader of HotSpot alike.
 *
 * A class is given as a class file has it, as in "java/util/HashMap". A hidden class loses the address that
 * the JVM added to it, and a lambda's class its serial number, since neither is the same in the next run. The
 * results lie in the arena, or are NULL when memory runs out.
 */
#ifndef JITSCOPE_FORMAT_PROFILER_JAVA_NAME_H
#define JITSCOPE_FORMAT_PROFILER_JAVA_NAME_H

#include "base/arena.h"

#define JITSCOPE_JAVA_MODULE "[jvm]"

/* "java.util.HashMap.get" */
const char *jitscope_java_name_method(struct jitscope_arena *arena, const char *class, const char *method);

/* "java/util/HashMap.java". `source` is the class's SourceFile attribute, or NULL. */
const char *jitscope_java_name_file(struct jitscope_arena *arena, const char *class, const char *source);

#endif
