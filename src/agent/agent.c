#include "agent/agent.h"

#include <errno.h>
#include <stdarg.h>

#include "base/text.h"

const char *jitscope_version(void) {
    return JITSCOPE_VERSION_TEXT;
}

void jitscope_agent_log(const struct jitscope_agent *agent, bool user_asked, const char *format, ...) {
    if (!agent->options.log && !user_asked)
        return;
    struct jitscope_error text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    /* Escaping would need memory, and running out of it is one of the things to be logged. */
    if (!jitscope_text_is_printable(text.message))
        for (char *next = text.message; *next; next++)
            if (*next < ' ' || *next > '~')
                *next = '?';
    if (agent->options.log)
        agent->options.log(agent->options.log_context, text.message);
    else
        fprintf(stderr, "libjitscope: %s\n", text.message);
}

int jitscope_agent_refuse(const struct jitscope_agent *agent, int result, const char *what,
                          const struct jitscope_error *error) {
    if (result < 0 && result != -ENOMEM)
        jitscope_agent_log(agent, false, "refused %s: %s", what, error->message);
    return result;
}

uint32_t jitscope_agent_sinks(const struct jitscope_agent *agent) {
    return agent ? atomic_load_explicit(&agent->sinks, memory_order_relaxed) : 0;
}

uint32_t jitscope_agent_wants(const struct jitscope_agent *agent) {
    return agent ? atomic_load_explicit(&agent->wants, memory_order_relaxed) : 0;
}
