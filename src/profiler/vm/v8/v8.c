/* V8, as in node and Deno. symbol.c takes its names apart, and rows.c mends the lines in its jitdump. */
#include <glob.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/vm/module.h"
#include "profiler/vm/v8/rows.h"
#include "profiler/vm/v8/symbol.h"

#define HEADER_PAD 0xdeadbeefU

/* V8 also opens a log for each isolate beside its dump, and cannot be told not to through node's variable. */
static void remove_logs(int folder_fd, pid_t inner_pid) {
    char *pattern = jitscope_must_format("/proc/self/fd/%d/isolate-0x*-%d-v8.log", folder_fd, inner_pid);
    glob_t logs = {0};
    glob(pattern, GLOB_NOSORT, NULL, &logs);
    for (size_t i = 0; i < logs.gl_pathc; i++)
        unlink(logs.gl_pathv[i]);
    globfree(&logs);
    free(pattern);
}

static bool wrote_dump(const struct jitscope_jitdump_header *header, const char *path) {
    (void)path;
    return header->pad == HEADER_PAD;
}

static const struct jitscope_vm_dialect dialect = {.wrote = wrote_dump,
                                                   .biases_rows = true,
                                                   .create = jitscope_v8_rows_create,
                                                   .destroy = jitscope_v8_rows_destroy,
                                                   .mend = jitscope_v8_rows_mend};

static const struct jitscope_vm_setting settings[] = {
    /* node buffers its dump and loses the end of it to a signal; its map is written line by line. */
    {.name = "node",
     .files = "@(node|nodejs|libnode.so*)",
     .variable = "NODE_OPTIONS",
     .value = "--perf-prof --perf-basic-prof --interpreted-frames-native-stack",
     .placing = JITSCOPE_VM_IN_FRONT,
     .caused_files = JITSCOPE_CAUSED_MAP | JITSCOPE_CAUSED_DUMP,
     .own_flag = "*--@(perf[-_]|prof|log[-_f])*"},
    {0},
};

const struct jitscope_vm jitscope_vm_v8 = {
    .binaries = "@(node|nodejs|libnode.so*|deno|d8|libv8*.so*)",
    .settings = settings,
    .remove_side_files = remove_logs,
    .dialect = &dialect,
    .parse_symbol = jitscope_v8_symbol_parse,
    .detach_script = jitscope_v8_symbol_detach_script,
};
