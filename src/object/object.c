#include <jitscope/object.h>

#include <errno.h>
#include <stdio.h>

#include <md5.h>

#include "object/function_list.h"

struct load {
    const struct jitscope_object *object;
    struct jitscope_placement placement;
    struct jitscope_function_list list;
};

static int list_functions(void *context, const struct jitscope_code **functions_out, size_t *count_out) {
    struct load *load = context;
    int result = jitscope_function_list_fill(&load->list, load->object, &load->placement);
    *functions_out = load->list.functions.items;
    *count_out = load->list.functions.count;
    return result;
}

static int report(struct jitscope_agent *agent, struct load *load, struct jitscope_error *error) {
    const struct jitscope_object *object = load->object;
    char digest[MD5_DIGEST_STRING_LENGTH];
    struct jitscope_image image = {
        .struct_size = sizeof image,
        .key = object->key,
        .digest = MD5Data(object->bytes, object->size, digest),
        .module = object->module,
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

static int check_request(const struct jitscope_agent *agent, const struct jitscope_object *object,
                         struct jitscope_error *error) {
    if (!agent || !object)
        return jitscope_error_set(error, -EINVAL, "the agent or the object is NULL");
    if (object->struct_size < sizeof *object)
        return jitscope_error_set(error, -EINVAL, "struct_size must be sizeof(struct jitscope_object)");
    for (size_t i = sizeof *object; i < object->struct_size; i++)
        if (((const uint8_t *)object)[i] != 0)
            return jitscope_error_set(error, -E2BIG,
                                      "it uses a field that this release of the library lacks");
    if (!object->bytes || (object->section_count > 0 && !object->sections))
        return jitscope_error_set(error, -EINVAL, "its bytes or its sections are NULL");
    return 0;
}

int jitscope_object_load(struct jitscope_agent *agent, const struct jitscope_object *object,
                         struct jitscope_object_error *error_out) {
    int saved_errno = errno;
    struct jitscope_error error;
    struct load load = {.object = object};
    int result = check_request(agent, object, &error);
    if (result == 0)
        result = jitscope_placement_init(&load.placement, object, &error);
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
