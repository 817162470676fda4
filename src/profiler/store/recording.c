#include "profiler/store/recording.h"

struct jitscope_usage jitscope_recording_cpu_time(const struct jitscope_recording *recording) {
    struct jitscope_usage time = recording->usage;
    uint64_t counted = time.user + time.system, sampled = jitscope_recording_cpu_weight(recording);
    if (sampled <= counted)
        return time;
    uint64_t beyond = sampled - counted;
    double kernel_share = (double)recording->state_weights[JITSCOPE_STATE_KERNEL] / (double)sampled;
    uint64_t in_kernel = kernel_share < 1 ? (uint64_t)((double)beyond * kernel_share) : beyond;
    return (struct jitscope_usage){time.user + beyond - in_kernel, time.system + in_kernel};
}
