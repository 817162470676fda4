/* Any bytes as what a .NET process sends, arriving in two pieces. */
#include <stdlib.h>

#include "format/profiler/diagnostics_ipc.h"
#include "format/profiler/nettrace.h"
#include "profiler/vm/dotnet.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void take(void *context, const struct jitscope_nettrace_method *method) {
    (void)context;
    if (method->address + method->size <= method->address)
        abort();
    jitscope_dotnet_tier_name(method->is_precompiled, method->tier);
    free(jitscope_dotnet_method_name(method->type, method->name, method->signature));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint64_t session;
    struct jitscope_nettrace trace = {.take = take};
    struct jitscope_reader bytes = jitscope_reader_over(data, size / 2);
    jitscope_diagnostics_read_answer(&bytes, &session);
    if (jitscope_nettrace_read(&trace, &bytes, NULL) == 0) {
        bytes.size = size;
        jitscope_nettrace_read(&trace, &bytes, NULL);
    }
    jitscope_nettrace_free(&trace);
    return 0;
}
