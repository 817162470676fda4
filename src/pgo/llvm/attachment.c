#include "pgo/llvm/attachment.h"

#include <stdlib.h>

#include "pgo/llvm/log.h"

/* The agent's keys must differ between engines, so ours is the address of the record. */
void jitscope_attachment_load(struct jitscope_llvm_attachment *attachment,
                              const struct jitscope_llvm_object *loaded, struct jitscope_object object) {
    jitscope_attachment_unload(attachment, loaded->key);
    struct jitscope_object_error error = {"out of memory"};
    struct jitscope_llvm_object *record = malloc(sizeof *record);
    if (record && jitscope_table_put(&attachment->objects, loaded->key, (uintptr_t)record) == 0) {
        *record = *loaded;
        object.key = (uintptr_t)record;
        object.module = attachment->module;
        object.tier = attachment->tier;
        if (jitscope_object_load(attachment->agent, &object, &error) == 0)
            return;
        jitscope_table_remove(&attachment->objects, loaded->key);
    }
    free(record);
    jitscope_llvm_say(&attachment->log, JITSCOPE_LLVM_WARNING, "an object goes unreported: %s",
                      error.message);
}

void jitscope_attachment_unload(struct jitscope_llvm_attachment *attachment, uint64_t key) {
    uint64_t record = jitscope_table_remove(&attachment->objects, key);
    if (record)
        jitscope_object_unload(attachment->agent, record);
    free((void *)(uintptr_t)record);
}
