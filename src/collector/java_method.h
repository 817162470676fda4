/* Describes one of the JVM's compiled methods, with its lines and inlined calls. Zero it to start. */
#ifndef JITSCOPE_COLLECTOR_JAVA_METHOD_H
#define JITSCOPE_COLLECTOR_JAVA_METHOD_H

#include <jvmti.h>
#include <stdbool.h>

#include <jitscope/code.h>

#include "base/arena.h"
#include "base/table.h"
#include "format/profiler/java_rows.h"

/* What the CompiledMethodLoad event says. */
struct jitscope_java_compilation {
    jmethodID method;
    const void *start;
    jint size;
    const jvmtiAddrLocationMap *locations;
    jint location_count;
    const void *records; /* as jvmticmlr.h has them */
    bool precedes_agent;
};

struct jitscope_java_method {
    struct jitscope_code code;
    jvmtiEnv *jvmti;
    struct jitscope_table sources; /* by jmethodID */
    struct jitscope_java_rows rows;
    struct jitscope_arena arena;
};

/* Fills in `code`. Returns 0, -ENOENT if the JVM cannot name the method, or -ENOMEM. */
int jitscope_java_method_describe(struct jitscope_java_method *description, jvmtiEnv *jvmti,
                                  const struct jitscope_java_compilation *compilation, bool wants_lines);
void jitscope_java_method_free(struct jitscope_java_method *description);

#endif
