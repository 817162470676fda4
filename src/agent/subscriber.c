#include "agent/subscriber.h"

#include <errno.h>

#include "agent/process.h"

void jitscope_subscriber_fail(const struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              int failure) {
    if (subscriber->failure)
        return;
    subscriber->failure = failure;
    jitscope_process_note_failure();
    if (subscriber->sink == JITSCOPE_SINK_RUN && failure == -ECONNREFUSED) /* the recording has ended */
        return;
    jitscope_agent_log(agent, subscriber->asked_by_variable, "%s failed and is now off: %s",
                       subscriber->listener.name, strerror(-failure));
}

void jitscope_subscriber_tell(const struct jitscope_agent *agent, struct jitscope_subscriber *subscriber,
                              int (*callback)(void *, const struct jitscope_event *),
                              const struct jitscope_event *event) {
    int result = callback && !subscriber->failure ? callback(subscriber->listener.context, event) : 0;
    if (result < 0)
        jitscope_subscriber_fail(agent, subscriber, result);
}

bool jitscope_subscriber_takes_image(const struct jitscope_subscriber *subscriber,
                                     const struct jitscope_image *image) {
    const struct jitscope_listener *listener = &subscriber->listener;
    return listener->image_load && !subscriber->failure &&
           (!listener->takes_image || listener->takes_image(listener->context, image));
}

void jitscope_subscriber_release(struct jitscope_subscriber *subscriber) {
    if (subscriber->users)
        return;
    if (subscriber->listener.close)
        subscriber->listener.close(subscriber->listener.context);
    free(subscriber);
}
