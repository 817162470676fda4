/* The public calls by which a JIT reports that code was loaded, moved or unloaded. */
#include <errno.h>

#include "agent/call.h"
#include "agent/code.h"
#include "agent/image.h"
#include "agent/live.h"

static int load(struct jitscope_agent *agent, const struct jitscope_code *given) {
    struct jitscope_error error;
    struct jitscope_batch batch = {.module = agent->options.module};
    struct jitscope_code code;
    int result = jitscope_code_prepare(agent, &batch, given, &error, &code);
    if (result == 0 && batch.eh_frame && !code.eh_frame)
        result = jitscope_error_set(&error, -EINVAL,
                                    "%s: its unwind data covers none of its code; check `eh_frame_address`",
                                    code.name);
    if (result < 0 || jitscope_agent_is_idle(agent))
        return jitscope_agent_refuse(agent, result, "a function", &error);
    struct jitscope_live_code *live;
    result = jitscope_live_create(agent, &code, &error, &live);
    if (result == 0)
        jitscope_live_load(agent, live, &code);
    return jitscope_agent_refuse(agent, result, "a function", &error);
}

/* Kept out of line, so that the idle path below needs no stack frame. */
__attribute__((noinline)) static int lock_and_load(struct jitscope_agent *agent,
                                                   const struct jitscope_code *code) {
    struct jitscope_call call;
    int result = agent ? jitscope_call_begin(&call) : -EINVAL;
    return result < 0 ? result : jitscope_call_end(&call, load(agent, code));
}

static bool has_name_and_place(const struct jitscope_code *code) {
    return code && code->struct_size >= offsetof(struct jitscope_code, module) && code->name && *code->name &&
           (__builtin_expect(code->start && code->size, true) || (code->ranges && code->range_count));
}

int jitscope_code_load(struct jitscope_agent *agent, const struct jitscope_code *code) {
    if (__builtin_expect(agent && jitscope_agent_is_idle(agent) && has_name_and_place(code), true))
        return 0;
    return lock_and_load(agent, code);
}

/* Unloads the function if `to` is NULL. */
static int change_place(struct jitscope_agent *agent, const void *from, const void *to) {
    struct jitscope_call call;
    int result = jitscope_call_begin(&call);
    if (result < 0)
        return result;
    struct jitscope_live_code *live = jitscope_live_find(agent, (uintptr_t)from);
    if (!live)
        result = -ENOENT;
    else if (!to)
        jitscope_live_unload(agent, live);
    else if (to != from)
        result = jitscope_live_move(agent, live, (uintptr_t)to);
    return jitscope_call_end(&call, result);
}

int jitscope_code_move(struct jitscope_agent *agent, const void *from, const void *to) {
    if (!agent || !from || !to)
        return -EINVAL;
    return jitscope_agent_is_idle(agent) ? 0 : change_place(agent, from, to);
}

int jitscope_code_unload(struct jitscope_agent *agent, const void *entry) {
    if (!agent || !entry)
        return -EINVAL;
    return jitscope_agent_is_idle(agent) ? 0 : change_place(agent, entry, NULL);
}

int jitscope_image_load(struct jitscope_agent *agent, const struct jitscope_image *image) {
    struct jitscope_call call;
    int result = agent ? jitscope_call_begin(&call) : -EINVAL;
    if (result < 0)
        return result;
    struct jitscope_error error;
    result = jitscope_images_load(agent, image, &error);
    return jitscope_call_end(&call, jitscope_agent_refuse(agent, result, "an object", &error));
}

int jitscope_image_unload(struct jitscope_agent *agent, uint64_t key) {
    struct jitscope_call call;
    int result = agent ? jitscope_call_begin(&call) : -EINVAL;
    return result < 0 ? result : jitscope_call_end(&call, jitscope_images_unload(agent, key));
}
