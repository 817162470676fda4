#include <jitscope/object.h>

#include <errno.h>
#include <stdio.h>

#include <md5.h>

#include "base/sized.h"
#include "object/function_list.h"

struct load {
    struct jitscope_object object;
    struct jitscope_placement placement;
    struct jitscope_function_list list;
};

static int list_functions(void *context, const struct jitscope_code **functions_out, size_t *count_out) {
    struct load *load = context;
    int result = jitscope_function_list_fill(&load->list, &load->object, &load->placement);
    *functions_out = load->list.functions.items;
    *count_out = load->list.functions.count;
    return result;
}

static int report(struct jitscope_agent *agent, struct load *load, struct jitscope_error *error) {
    const struct jitscope_object *object = &load->object;
    char digest[MD5_DIGEST_STRING_LENGTH];
    struct jitscope_image image = {
        .struct_size = sizeof image,
        .key = object->key,
        .digest = MD5Data(object->bytes, object->size, digest),
        .module = object->module,
        .tier = object->tier,
        .bytes = object->bytes,
        .size = object->size,
        .sections = load->placement.sections.items,
        .section_count = load->placement.sections.count,
        .list_functions = list_functions,
        .context = load,
    };
    int result = jitscope_image_load(agent, &image);
    if (result == -EEXIST)
        return jitscope_error_set(error, result, "another loaded object has its key; unload that one first");
    return result < 0 ? jitscope_error_set(error, result, "the agent refused it: %s", strerror(-result)) : 0;
}

static int take_request(const struct jitscope_agent *agent, const struct jitscope_object *theirs,
                        struct jitscope_error *error, struct jitscope_object *object_out) {
    if (!agent || !theirs)
        return jitscope_error_set(error, -EINVAL, "the agent or the object is NULL");
    int result = jitscope_sized_copy(object_out, sizeof *object_out, theirs, error);
    if (result == 0 && (!object_out->bytes || (object_out->section_count > 0 && !object_out->sections)))
        return jitscope_error_set(error, -EINVAL, "its bytes or its sections are NULL");
    return result;
}

int jitscope_object_load(struct jitscope_agent *agent, const struct jitscope_object *object,
                         struct jitscope_object_error *error_out) {
    int saved_errno = errno;
    struct jitscope_error error;
    struct load load = {0};
    int result = take_request(agent, object, &error, &load.object);
    if (result == 0)
        result = jitscope_placement_init(&load.placement, &load.object, &error);
    if (result == 0 && jitscope_agent_wants(agent))
        result = report(agent, &load, &error);
    jitscope_function_list_free(&load.list);
    jitscope_placement_deinit(&load.placement);
    if (result < 0 && error_out)
        snprintf(error_out->message, sizeof error_out->message, "%.*s", (int)sizeof error_out->message - 1,
                 error.message);
    errno = saved_errno;
    return result;
}

int jitscope_object_unload(struct jitscope_agent *agent, uint64_t key) {
    return jitscope_image_unload(agent, key);
}
