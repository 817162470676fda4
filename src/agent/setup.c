/* The public calls that open and close an agent, and choose who listens to it. */
#include <errno.h>

#include "agent/call.h"
#include "agent/fork.h"
#include "agent/image.h"
#include "agent/live.h"
#include "agent/sinks/sink.h"
#include "agent/subscriber.h"
#include "base/sized.h"

#define SINKS_VARIABLE "JITSCOPE_SINKS"

static int open_sink(const struct jitscope_agent *agent, uint32_t sink, struct jitscope_error *error,
                     struct jitscope_subscriber **subscriber_out) {
    const struct jitscope_sink_type *type = jitscope_sink_type_of(sink);
    if (!type)
        return jitscope_error_set(error, -ENOTSUP, "this libjitscope was built without it");
    struct jitscope_subscriber *subscriber = calloc(1, sizeof *subscriber + type->context_size);
    if (!subscriber)
        return -ENOMEM;
    subscriber->sink = sink;
    subscriber->listener = type->listener;
    subscriber->listener.context = subscriber + 1;
    int result = type->open ? type->open(&agent->options, error, &subscriber->listener) : 0;
    if (result < 0)
        free(subscriber);
    else
        *subscriber_out = subscriber;
    return result;
}

enum motive { DETECTED, ASKED_BY_HOST, ASKED_BY_VARIABLE };

static int enable(struct jitscope_agent *agent, uint32_t sink, enum motive motive) {
    bool asked_by_variable = motive == ASKED_BY_VARIABLE;
    if (atomic_load(&agent->sinks) & sink)
        return 0;
    struct jitscope_error error = {""};
    struct jitscope_subscriber *subscriber = jitscope_process_find_sink(sink);
    int result = subscriber ? 0 : open_sink(agent, sink, &error, &subscriber);
    /* A daemon keeps the variables of a tool that has long gone. */
    if (result == -ENODEV && motive == DETECTED)
        return result;
    if (result < 0) {
        jitscope_agent_log(agent, asked_by_variable, "the %s sink is off: %s", jitscope_sink_name(sink),
                           *error.message ? error.message : strerror(-result));
        return result;
    }
    subscriber->asked_by_variable |= asked_by_variable;
    result = jitscope_listeners_attach(agent, subscriber);
    if (result < 0)
        jitscope_subscriber_fail(agent, subscriber, result);
    jitscope_subscriber_release(subscriber);
    return result;
}

int jitscope_agent_enable(struct jitscope_agent *agent, enum jitscope_sink sink) {
    struct jitscope_call call;
    int result = agent && jitscope_sink_name(sink) ? jitscope_call_begin(&call) : -EINVAL;
    return result < 0 ? result : jitscope_call_end(&call, enable(agent, sink, ASKED_BY_HOST));
}

static uint32_t sinks_in_variable(const struct jitscope_agent *agent) {
    static const char separators[] = ", \t\r\n";
    const char *next = secure_getenv(SINKS_VARIABLE);
    uint32_t sinks = 0;
    while (next && *(next += strspn(next, separators))) {
        size_t length = strcspn(next, separators);
        uint32_t sink = jitscope_sink_by_name(next, length);
        if (!sink)
            jitscope_agent_log(agent, true, SINKS_VARIABLE " names \"%.*s\"; expected " JITSCOPE_SINK_CHOICES,
                               (int)length, next);
        sinks |= sink;
        next += length;
    }
    return sinks;
}

static void enable_first_sinks(struct jitscope_agent *agent) {
    uint32_t excluded = agent->options.excluded_sinks;
    uint32_t in_variable = sinks_in_variable(agent) & ~excluded;
    for (uint32_t sink = 1; jitscope_sink_name(sink); sink <<= 1) {
        const struct jitscope_sink_type *type = jitscope_sink_type_of(sink);
        if (in_variable & sink)
            enable(agent, sink, ASKED_BY_VARIABLE);
        else if (agent->options.sinks & sink)
            enable(agent, sink, ASKED_BY_HOST);
        else if (!(excluded & sink) && type && type->is_detected && type->is_detected())
            enable(agent, sink, DETECTED);
    }
}

static void free_agent(struct jitscope_agent *agent) {
    struct jitscope_scratch *scratch = &agent->scratch;
    free(scratch->ranges.items);
    free(scratch->old_ranges.items);
    jitscope_frame_index_free(&scratch->frames);
    jitscope_buffer_free(&scratch->eh_frame);
    jitscope_buffer_free(&scratch->packed);
    jitscope_buffer_free(&scratch->probe);
    jitscope_unpacked_code_free(&scratch->unpacked);
    jitscope_pool_free(&agent->records);
    free(agent->subscribers.items);
    free((char *)agent->options.module);
    free((char *)agent->options.jitdump_directory);
    free(agent);
}

/* Replaces a text with a copy of it, or with NULL. */
static bool own_text(const char **text) {
    return !*text || (*text = strdup(*text));
}

static int create_agent(const struct jitscope_options *given, struct jitscope_agent **agent_out) {
    struct jitscope_options options = {0};
    int result = given ? jitscope_sized_copy(&options, sizeof options, given, NULL) : 0;
    if (result < 0)
        return result;
    if (options.flags & ~(uint64_t)JITSCOPE_AGENT_KEEP_CODE)
        return -EINVAL;
    struct jitscope_agent *agent = calloc(1, sizeof *agent);
    if (!agent)
        return -ENOMEM;
    agent->options = options;
    bool has_module = own_text(&agent->options.module);
    if (!own_text(&agent->options.jitdump_directory) || !has_module || jitscope_forks_watch() < 0) {
        free_agent(agent);
        return -ENOMEM;
    }
    jitscope_process_add_agent(agent);
    jitscope_listeners_sum_up(agent);
    enable_first_sinks(agent);
    *agent_out = agent;
    return 0;
}

int jitscope_agent_open(const struct jitscope_options *options, struct jitscope_agent **agent_out) {
    if (!agent_out)
        return -EINVAL;
    *agent_out = NULL;
    struct jitscope_call call;
    int result = jitscope_call_begin(&call);
    return result < 0 ? result : jitscope_call_end(&call, create_agent(options, agent_out));
}

void jitscope_agent_close(struct jitscope_agent *agent) {
    struct jitscope_call call;
    if (!agent || jitscope_call_begin(&call) < 0)
        return;
    jitscope_live_unload_all(agent);
    jitscope_images_unload_all(agent);
    jitscope_listeners_drop_all(agent);
    jitscope_process_remove_agent(agent);
    free_agent(agent);
    jitscope_call_end(&call, 0);
}

int jitscope_listener_add(struct jitscope_agent *agent, const struct jitscope_listener *listener,
                          uint64_t *id_out) {
    struct jitscope_call call;
    int result = agent ? jitscope_call_begin(&call) : -EINVAL;
    return result < 0 ? result : jitscope_call_end(&call, jitscope_listeners_add(agent, listener, id_out));
}

int jitscope_listener_remove(struct jitscope_agent *agent, uint64_t id) {
    struct jitscope_call call;
    int result = agent ? jitscope_call_begin(&call) : -EINVAL;
    return result < 0 ? result : jitscope_call_end(&call, jitscope_listeners_remove(agent, id));
}
