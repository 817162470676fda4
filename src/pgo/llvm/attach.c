/* Attaching an agent to an engine. */
#include <errno.h>
#include <stdlib.h>

#include "base/sized.h"
#include "pgo/llvm/jitlink.h"
#include "pgo/llvm/log.h"
#include "pgo/llvm/options.h"

static void on_loaded(void *context, uint64_t key, const struct jitscope_object *object) {
    struct jitscope_llvm_attachment *attachment = context;
    if (!object) {
        jitscope_llvm_say(&attachment->log, JITSCOPE_LLVM_WARNING,
                          "an object goes unreported: out of memory");
        return;
    }
    if (!jitscope_agent_wants(attachment->agent))
        return;
    pthread_mutex_lock(&attachment->lock);
    jitscope_attachment_load(attachment, &(struct jitscope_llvm_object){.key = key}, *object);
    pthread_mutex_unlock(&attachment->lock);
}

static void on_freeing(void *context, uint64_t key) {
    struct jitscope_llvm_attachment *attachment = context;
    pthread_mutex_lock(&attachment->lock);
    jitscope_attachment_unload(attachment, key);
    pthread_mutex_unlock(&attachment->lock);
}

static int create(struct jitscope_agent *agent, const struct jitscope_llvm_attach_options *options,
                  struct jitscope_llvm_attachment **attachment_out) {
    struct jitscope_llvm_attach_options known;
    int result = agent ? jitscope_sized_copy_options(&known, sizeof known, options, NULL) : -EINVAL;
    if (result < 0)
        return result;
    struct jitscope_llvm_attachment *attachment = malloc(sizeof *attachment);
    if (!attachment)
        return -ENOMEM;
    *attachment = (struct jitscope_llvm_attachment){
        .agent = agent,
        .log = known.log,
        .listener = {.loaded = on_loaded, .freeing = on_freeing, .context = attachment},
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (jitscope_llvm_keep_text(known.module, &attachment->module) < 0 ||
        jitscope_llvm_keep_text(known.tier, &attachment->tier) < 0) {
        jitscope_llvm_detach(attachment);
        return -ENOMEM;
    }
    *attachment_out = attachment;
    return 0;
}

int jitscope_llvm_attach_mcjit(struct jitscope_agent *agent, LLVMExecutionEngineRef engine,
                               const struct jitscope_llvm_attach_options *options,
                               struct jitscope_llvm_attachment **attachment_out) {
    /* LLVM's interpreter is an execution engine too, and has no machine. */
    if (!engine || !LLVMGetExecutionEngineTargetMachine(engine))
        return -EINVAL;
    int result = create(agent, options, attachment_out);
    if (result == 0)
        jitscope_cxx_listen_to_mcjit(&(*attachment_out)->listener, engine);
    return result;
}

int jitscope_llvm_attach_lljit(struct jitscope_agent *agent, LLVMOrcLLJITRef jit,
                               const struct jitscope_llvm_attach_options *options,
                               struct jitscope_llvm_attachment **attachment_out) {
    struct jitscope_llvm_attachment *attachment;
    int result = jit ? create(agent, options, &attachment) : -EINVAL;
    if (result < 0)
        return result;
    result = jitscope_jitlink_follow(attachment, jit);
    if (result < 0) {
        jitscope_llvm_detach(attachment);
        return result;
    }
    if (result == 0)
        jitscope_cxx_listen_to_layer(&attachment->listener, LLVMOrcLLJITGetObjLinkingLayer(jit));
    *attachment_out = attachment;
    return 0;
}

void jitscope_llvm_detach(struct jitscope_llvm_attachment *attachment) {
    if (!attachment)
        return;
    const struct jitscope_table *objects = &attachment->objects;
    for (size_t i = 0; objects->count > 0; i = (i + 1) % objects->capacity)
        if (objects->entries[i].value)
            jitscope_attachment_unload(attachment, objects->entries[i].key);
    jitscope_table_free(&attachment->objects);
    free(attachment->module);
    free(attachment->tier);
    free(attachment);
}
