/* One call into each of the other libraries. */
#include <errno.h>
#include <jitscope/object.h>
#include <jitscope/profile.h>
#include <jitscope/runtime.h>
#include <stdlib.h>

int main(void) {
    struct jitscope_rt *runtime;
    struct jitscope_rt_function *function;
    struct jitscope_rt_layout layout = {.struct_size = sizeof layout, .name = "f", .counter_count = 1};
    struct jitscope_profile *profile;
    const struct jitscope_profile_record *record;
    void *raw;
    size_t size;
    if (jitscope_rt_create(NULL, &runtime) < 0 ||
        jitscope_rt_function_register(runtime, &layout, &function) < 0 ||
        jitscope_rt_write_memory(runtime, 19, &raw, &size) < 0 ||
        jitscope_profile_create(NULL, &profile) < 0 ||
        jitscope_profile_add_bytes(profile, raw, size, "raw", 1) < 0 ||
        jitscope_profile_find(profile, "f", 0, &record) < 0)
        return EXIT_FAILURE;
    return jitscope_object_unload(NULL, 1) == -EINVAL ? EXIT_SUCCESS : EXIT_FAILURE;
}
