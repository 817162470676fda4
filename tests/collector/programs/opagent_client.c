/* A JIT that knows only OProfile's libopagent. It is linked with no path to one. */
#include <stdlib.h>
#include <string.h>

#include "collector/opagent.h"
#include "workloads/toy_jit.h"

enum { MILLISECONDS = 60, LOOP_START = 80, LOOP_END = 100 };

static void report(void *agent, const char *name, uint8_t *code, const uint8_t *bytes) {
    uintptr_t start = (uintptr_t)code;
    const struct jitscope_opagent_line lines[] = {{start + LOOP_END, 9, "main.src"},
                                                  {start, 1, "main.src"},
                                                  {start + LOOP_START, 5, "loop.src"},
                                                  {start + TOY_SIZE, 0, "main.src"}};
    toy_require(op_write_native_code(agent, name, start, bytes, TOY_SIZE) == 0, "op_write_native_code");
    toy_require(op_write_debug_line_info(agent, bytes, sizeof lines / sizeof *lines, lines) == 0, "lines");
}

int main(void) {
    void *agent = op_open_agent();
    toy_require(agent && op_major_version() == 1 && op_minor_version() == 0, "op_open_agent");
    toy_require(op_write_native_code(NULL, "none", 1, NULL, 1) == -1, "refusing no agent");
    uint8_t *code = toy_allocate(NULL, 1), copy[TOY_SIZE];
    toy_generate(code);
    memcpy(copy, code, sizeof copy);
    toy_require(op_write_native_code(agent, "empty", (uintptr_t)code, NULL, 0) == 0, "empty code");

    report(agent, "in_place", code, code);
    toy_run_for(code, MILLISECONDS);
    report(agent, "from_a_copy", code, copy);
    toy_run_for(code, MILLISECONDS);
    report(agent, "without_bytes", code, NULL);
    toy_run_for(code, MILLISECONDS);
    toy_require(op_unload_native_code(agent, (uintptr_t)code) == 0, "op_unload_native_code");
    toy_run_for(code, MILLISECONDS);
    return op_close_agent(agent) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
