/* The scripts of one process: their names, and where their lines start. */
#ifndef JITSCOPE_PROFILER_VM_V8_SCRIPTS_H
#define JITSCOPE_PROFILER_VM_V8_SCRIPTS_H

#include "base/array.h"
#include "base/table.h"
#include "profiler/vm/script.h"
#include "profiler/vm/v8/heap.h"

struct jitscope_v8_script {
    char *file; /* "" if it has no name */
    int32_t line_offset, column_offset;
    uint32_t length;
    JITSCOPE_ARRAY(uint32_t) line_starts; /* empty if its source cannot be read */
    struct jitscope_vm_script *with_map;  /* NULL unless it names a source map */
};

/* Set the subject, and zero the rest. */
struct jitscope_v8_scripts {
    const struct jitscope_vm_subject *subject;
    struct jitscope_table by_identity;
    size_t footprint;
};

/* Where a Script has the number that no other script of its isolate has had. */
enum { JITSCOPE_V8_SCRIPT_ID = 64 };

/* The result lasts until the scripts are freed, which leaves them as new. It is NULL if the script cannot be
 * read. */
const struct jitscope_v8_script *jitscope_v8_scripts_find(struct jitscope_v8_scripts *scripts,
                                                          struct jitscope_v8_heap *heap,
                                                          const struct jitscope_v8_object *object);
void jitscope_v8_scripts_free(struct jitscope_v8_scripts *scripts);

/* From 1; both are 0 if they are not known. */
struct jitscope_v8_place {
    uint32_t line, column;
};

/* Accepts NULL. */
struct jitscope_v8_place jitscope_v8_script_place(const struct jitscope_v8_script *script, int64_t position);

#endif
