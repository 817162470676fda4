/* V8, as in node and Deno.
 *
 * frames.h opens the reader of node's memory. For the perf maps and jitdumps that Deno writes, or that a user
 * asks node for, symbol.c takes names apart and rows.c mends lines.
 */
#include "profiler/vm/module.h"
#include "profiler/vm/v8/frames.h"
#include "profiler/vm/v8/rows.h"
#include "profiler/vm/v8/symbol.h"

#define HEADER_PAD 0xdeadbeefU

static bool wrote_dump(const struct jitscope_jitdump_header *header, const char *path) {
    (void)path;
    return header->pad == HEADER_PAD;
}

static const struct jitscope_vm_dialect dialect = {.wrote = wrote_dump,
                                                   .biases_rows = true,
                                                   .create = jitscope_v8_rows_create,
                                                   .destroy = jitscope_v8_rows_destroy,
                                                   .mend = jitscope_v8_rows_mend};

const struct jitscope_vm jitscope_vm_v8 = {
    .binaries = "@(node|nodejs|libnode.so*|deno|d8|libv8*.so*)",
    .reader = &jitscope_v8_reader,
    .dialect = &dialect,
    .parse_symbol = jitscope_v8_symbol_parse,
    .detach_script = jitscope_v8_symbol_detach_script,
};
