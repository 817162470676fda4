#include "profiler/samplers/perf/refusal.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"

enum { HIGHEST_USUAL_LEVEL = 2 };

static long paranoia(void) {
    struct jitscope_buffer text = {0};
    bool is_read = jitscope_file_read("/proc/sys/kernel/perf_event_paranoid", &text) == 0;
    long level = is_read ? strtol((const char *)text.data, NULL, 10) : HIGHEST_USUAL_LEVEL;
    jitscope_buffer_free(&text);
    return level;
}

/* Debian and Ubuntu add higher levels and make them the default. At those, CAP_PERFMON is not enough. */
int jitscope_perf_refusal_explain(int result, struct jitscope_error *error) {
    long level = paranoia();
    if (level > HIGHEST_USUAL_LEVEL)
        return jitscope_error_set(
            error, result,
            "perf_event_open was refused (%s); kernel.perf_event_paranoid is %ld, so run "
            "`sudo sysctl kernel.perf_event_paranoid=2` on the host. A container needs that "
            "and --cap-add PERFMON, or else --cap-add SYS_ADMIN",
            strerror(-result), level);
    return jitscope_error_set(error, result,
                              "perf_event_open was refused (%s); kernel.perf_event_paranoid allows it, so a "
                              "seccomp filter or a sandbox may not. In a container, use --cap-add PERFMON",
                              strerror(-result));
}
