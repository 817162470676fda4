/* V8, as in node and Deno.
 *
 * frames.h opens the reader of node's memory. For the perf maps and jitdumps that Deno writes, or that a user
 * asks node for, symbol.c takes names apart and rows.c mends lines.
 */
#include <elf.h>

#include "profiler/vm/module.h"
#include "profiler/vm/v8/frames.h"
#include "profiler/vm/v8/purposes.h"
#include "profiler/vm/v8/rows.h"
#include "profiler/vm/v8/symbol.h"
#include "profiler/vm/v8/x86_64.h"

#define HEADER_PAD 0xdeadbeefU

static bool wrote_dump(const struct jitscope_jitdump_header *header, const char *path) {
    (void)path;
    return header->pad == HEADER_PAD;
}

static bool is_osr(uint32_t machine, const struct jitscope_code *code) {
    return machine == EM_X86_64 && jitscope_v8_symbol_tier(code->name) >= JITSCOPE_V8_MAGLEV &&
           jitscope_v8_x86_is_osr(code->ranges);
}

static const struct jitscope_vm_dialect dialect = {.wrote = wrote_dump,
                                                   .biases_rows = true,
                                                   .has_isolates = true,
                                                   .is_osr = is_osr,
                                                   .create = jitscope_v8_rows_create,
                                                   .destroy = jitscope_v8_rows_destroy,
                                                   .mend = jitscope_v8_rows_mend};

#define NODE "@(node|nodejs|libnode.so*)"
#define LIBUV "@(node|nodejs|libnode.so*|libuv.so*)"

/* The main thread's event loop is not idle: its waits are all that shows of asynchronous calls. */
static const struct jitscope_vm_rule roles[] = {
    {JITSCOPE_ROLE_IDLES, LIBUV, .name = "worker"},
    {JITSCOPE_ROLE_WORKS, LIBUV, .name = "uv__@(fs|getaddrinfo|getnameinfo|queue|random)_work"},
    {JITSCOPE_ROLE_IDLES, NODE,
     .name = "node::*@(PlatformWorkerThread|DelayedTaskScheduler::|StartIoThreadMain)*"},
    {JITSCOPE_ROLE_LIBRARY, .module = "libuv.so*"},
    {JITSCOPE_ROLE_LIBRARY, .file = JITSCOPE_V8_LIBRARY},
    {JITSCOPE_ROLE_LIBRARY, .file = "", .name = JITSCOPE_V8_PATTERN},
    {0},
};

const struct jitscope_vm jitscope_vm_v8 = {
    .binaries = "@(node|nodejs|libnode.so*|deno|d8|libv8*.so*)",
    .entry = "node::Start(",
    .reader = &jitscope_v8_reader,
    .dialect = &dialect,
    .roles = roles,
    .purposes = jitscope_v8_purposes,
    .package_folder = "/node_modules/",
    .parse_symbol = jitscope_v8_symbol_parse,
    .detach_script = jitscope_v8_symbol_detach_script,
};
