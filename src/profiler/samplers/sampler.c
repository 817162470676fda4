#include "profiler/samplers/sampler.h"

#include "base/clock.h"

struct jitscope_recording_start jitscope_sampler_describe(const struct jitscope_sampler *sampler) {
    return (struct jitscope_recording_start){.sampler = sampler->name,
                                             .machine = jitscope_elf_arch_native()->machine,
                                             .frequency = sampler->frequency,
                                             .period = (double)jitscope_sampler_period(sampler),
                                             .has_waits = sampler->samples_waits,
                                             .time = jitscope_clock_now(),
                                             .wall_time = jitscope_clock_read(CLOCK_REALTIME)};
}

void jitscope_sampler_step(struct jitscope_sampler *sampler, struct jitscope_recorder *recorder) {
    uint64_t now = jitscope_recorder_wait(recorder, sampler->patience);
    jitscope_recorder_advance(recorder, sampler->drain(sampler, recorder, now));
}
