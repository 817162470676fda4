#ifndef JITSCOPE_BENCH_EMPTY_CALL_H
#define JITSCOPE_BENCH_EMPTY_CALL_H

#include <jitscope/jitscope.h>

int empty_call(struct jitscope_agent *agent, const struct jitscope_code *code);

#endif
