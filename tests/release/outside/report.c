/* The least that a JIT does with libjitscope. Prints the map that it caused. */
#include <jitscope/jitscope.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    static const unsigned char code[] = {0xc3};
    struct jitscope_agent *agent;
    struct jitscope_options options = {.struct_size = sizeof options, .sinks = JITSCOPE_SINK_PERFMAP};
    struct jitscope_code function = {
        .struct_size = sizeof function, .name = "outside", .start = code, .size = sizeof code};
    if (jitscope_agent_open(&options, &agent) < 0 || jitscope_code_load(agent, &function) < 0)
        return 1;
    jitscope_agent_close(agent);
    printf("/tmp/perf-%d.map", getpid());
    return 0;
}
