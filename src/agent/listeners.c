#include "agent/listeners.h"

#include <errno.h>

#include "agent/image.h"
#include "agent/live.h"
#include "agent/process.h"
#include "agent/subscriber.h"
#include "base/clock.h"
#include "base/sized.h"

enum {
    WANT_EVERYTHING = JITSCOPE_WANT_NAMES | JITSCOPE_WANT_LINES | JITSCOPE_WANT_INLINES | JITSCOPE_WANT_UNWIND
};

void jitscope_listeners_sum_up(struct jitscope_agent *agent) {
    uint32_t wants = agent->options.flags & JITSCOPE_AGENT_KEEP_CODE ? WANT_EVERYTHING : 0, sinks = 0;
    for (size_t i = 0; i < agent->subscribers.count; i++) {
        wants |= JITSCOPE_WANT_NAMES | (agent->subscribers.items[i]->listener.wants & WANT_EVERYTHING);
        sinks |= agent->subscribers.items[i]->sink;
    }
    atomic_store(&agent->wants, wants);
    atomic_store(&agent->sinks, sinks);
    /* An idle agent does not hear of unloads, so what it remembers would go stale. */
    if (!wants) {
        jitscope_live_unload_all(agent);
        jitscope_images_unload_all(agent);
    }
}

/* `time` is that of every event, or 0 for their own. */
static void replay(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber, uint64_t time) {
    jitscope_images_replay(agent, subscriber, time);
    jitscope_live_replay_all(agent, subscriber, time);
}

int jitscope_listeners_attach(struct jitscope_agent *agent, struct jitscope_subscriber *subscriber) {
    if (JITSCOPE_ARRAY_RESERVE(&agent->subscribers, agent->subscribers.count + 1) < 0)
        return -ENOMEM;
    replay(agent, subscriber, 0);
    if (subscriber->failure)
        return subscriber->failure;
    agent->subscribers.items[agent->subscribers.count++] = subscriber;
    subscriber->users++;
    jitscope_listeners_sum_up(agent);
    return 0;
}

static void drop(struct jitscope_agent *agent, size_t index) {
    struct jitscope_subscriber **slot = &agent->subscribers.items[index], *subscriber = *slot;
    memmove(slot, slot + 1, (--agent->subscribers.count - index) * sizeof *slot);
    subscriber->users--;
    jitscope_subscriber_release(subscriber);
    jitscope_listeners_sum_up(agent);
}

void jitscope_listeners_drop_all(struct jitscope_agent *agent) {
    while (agent->subscribers.count)
        drop(agent, agent->subscribers.count - 1);
}

void jitscope_listeners_drop_failed(struct jitscope_agent *agent) {
    for (size_t i = agent->subscribers.count; i-- > 0;)
        if (agent->subscribers.items[i]->failure)
            drop(agent, i);
}

void jitscope_listeners_after_fork(struct jitscope_agent *agent, uint64_t forks) {
    for (size_t i = 0; i < agent->subscribers.count; i++) {
        struct jitscope_subscriber *subscriber = agent->subscribers.items[i];
        if (subscriber->listener.after_fork && subscriber->forks_seen != forks) {
            int result = subscriber->listener.after_fork(subscriber->listener.context);
            subscriber->forks_seen = forks;
            subscriber->wants_replay = result == JITSCOPE_LISTENER_REPLAY;
            if (result < 0)
                jitscope_subscriber_fail(agent, subscriber, result);
        }
        if (subscriber->wants_replay)
            replay(agent, subscriber, jitscope_clock_now());
    }
}

int jitscope_listeners_add(struct jitscope_agent *agent, const struct jitscope_listener *given,
                           uint64_t *id_out) {
    struct jitscope_error error;
    struct jitscope_listener listener;
    int result = jitscope_sized_copy(&listener, sizeof listener, given, &error);
    if (result < 0)
        return jitscope_agent_refuse(agent, result, "a listener", &error);

    const char *name = listener.name ? listener.name : "a listener";
    size_t name_size = strlen(name) + 1;
    struct jitscope_subscriber *subscriber = malloc(sizeof *subscriber + name_size);
    if (!subscriber)
        return -ENOMEM;
    listener.name = memcpy(subscriber + 1, name, name_size);
    *subscriber = (struct jitscope_subscriber){.listener = listener, .id = jitscope_process_new_id()};
    result = jitscope_listeners_attach(agent, subscriber);
    if (result < 0)
        free(subscriber);
    else if (id_out)
        *id_out = subscriber->id;
    return result;
}

int jitscope_listeners_remove(struct jitscope_agent *agent, uint64_t id) {
    for (size_t i = 0; i < agent->subscribers.count; i++) {
        if (agent->subscribers.items[i]->id == id && !agent->subscribers.items[i]->sink) {
            drop(agent, i);
            return 0;
        }
    }
    return -ENOENT;
}
