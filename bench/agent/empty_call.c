#include "empty_call.h"

int empty_call(struct jitscope_agent *agent, const struct jitscope_code *code) {
    (void)agent;
    (void)code;
    return 0;
}
