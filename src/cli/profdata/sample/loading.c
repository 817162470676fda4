#include "cli/profdata/sample/loading.h"

#include "base/must.h"
#include "cli/profdata/loading.h"
#include "pgo/sample/read.h"

/* A flow-sensitive discriminator has the base's 8 bits, and then this many for each of four passes. */
enum { BITS_PER_PASS = 6 };
enum { MOST_TROUBLES_TOLD = 20 };

int jitscope_sample_loader_read(struct jitscope_sample_loader *loader, const char *path,
                                struct jitscope_error *error, struct jitscope_sample_profile *profile_out) {
    *profile_out = (struct jitscope_sample_profile){.names = &loader->names};
    struct jitscope_input file;
    int result = jitscope_loader_open_input(path, error, &file);
    if (result < 0)
        return result;
    const struct jitscope_sample_reading reading = {loader->flow_sensitive,
                                                    ~(UINT32_MAX >> BITS_PER_PASS * loader->dropped_passes)};
    result = jitscope_sample_read(jitscope_reader_over(file.data, file.size), &reading, error, profile_out);
    jitscope_loader_close_input(&file);
    if (result < 0)
        return jitscope_error_prefix(error, result, path);
    if (!profile_out->root.inlinee_count) {
        jitscope_error_set(error, 0, "%s: the profile is empty", path);
        jitscope_loader_warn(error->message);
    }
    return 0;
}

int jitscope_sample_loader_read_alone(struct jitscope_sample_loader *loader, const char *path,
                                      struct jitscope_sample_profile *profile_out) {
    struct jitscope_error error;
    if (jitscope_sample_loader_read(loader, path, &error, profile_out) < 0)
        return jitscope_loader_fail(error.message);
    jitscope_sample_loader_tell_troubles(loader, profile_out, path);
    return 0;
}

static void tell(struct jitscope_sample_loader *loader, const char *path, const char *function,
                 const char *what) {
    if (loader->troubles_told++ > MOST_TROUBLES_TOLD)
        return;
    char *message = loader->troubles_told > MOST_TROUBLES_TOLD
                        ? jitscope_must_format("there are more such functions, which are not listed")
                        : jitscope_must_format("%s: %s: %s", path, function, what);
    jitscope_loader_warn(message);
    free(message);
}

void jitscope_sample_loader_tell_troubles(struct jitscope_sample_loader *loader,
                                          struct jitscope_sample_profile *profile, const char *path) {
    struct jitscope_buffer text = {0};
    for (size_t i = 0; profile->root.troubles && i < profile->root.inlinee_count; i++) {
        struct jitscope_sample_function *function = &profile->root.inlinees[i];
        if (function->troubles & JITSCOPE_SAMPLE_OVERFLOWED)
            tell(loader, path, jitscope_sample_context_text(&text, profile->names, function),
                 "Counter overflow; the count stays at 2^64 - 1");
        if (function->troubles & JITSCOPE_SAMPLE_MISMATCHED)
            tell(loader, path, jitscope_sample_context_text(&text, profile->names, function),
                 "Function hash mismatch; it or an inlinee was built from other source, and only the samples "
                 "of the first build are kept");
        function->troubles = 0;
    }
    profile->root.troubles = 0;
    jitscope_buffer_free(&text);
}
