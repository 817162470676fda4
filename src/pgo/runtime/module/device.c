/* The profile of code that ran on a GPU, whose sections OpenMP's offloading library copies to the host. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "pgo/runtime/file_stream.h"
#include "pgo/runtime/module/counts/switches.h"
#include "pgo/runtime/module/interface.h"
#include "pgo/runtime/module/job.h"

/* Process-wide, because a job takes no context. The library writes one device's profile at a time. */
static struct {
    const char *name;
    const struct jitscope_raw_image *image;
} device;

static int write_image(void *image, struct jitscope_byte_stream *stream) {
    return jitscope_raw_image_write(image, NULL, 0, stream);
}

/* The file lies beside the host's, and has the device's name before that file's. */
static int write_device_file(struct jitscope_job *job) {
    const char *host = __llvm_profile_get_filename(), *slash = strrchr(host, '/');
    const char *base = slash ? slash + 1 : host;
    struct jitscope_buffer path = {0};
    jitscope_buffer_printf(&path, "%.*s%s.%s", (int)(base - host), host, device.name, base);
    job->path = (char *)path.data;
    bool has_path = *host && !path.failed;
    if (*host)
        free((char *)host);
    if (!has_path)
        return jitscope_job_check(job, device.name, -ENOMEM);
    __llvm_profile_recursive_mkdir(job->path);
    return jitscope_job_check(job, job->path,
                              jitscope_file_replace(job->path, write_image, (void *)device.image));
}

/* Exported, since that library looks for it in the program. */
__attribute__((visibility("default"))) int
__llvm_write_custom_profile(const char *name, const void *records, const void *records_end,
                            const void *counters, const void *counters_end, const void *names,
                            const void *names_end, const uint64_t *version_word) {
    if (jitscope_module_switches.dumped)
        return 0;
    struct jitscope_sections sections;
    jitscope_sections_find(&sections);
    jitscope_sections_replace(&sections, jitscope_section_between(records, records_end),
                              jitscope_section_between(counters, counters_end),
                              jitscope_section_between(NULL, NULL),
                              jitscope_section_between(names, names_end));
    if (version_word)
        jitscope_raw_image_set_version(&sections.image, *version_word);
    device.name = name;
    device.image = &sections.image;
    return jitscope_job_run_despite_parent(write_device_file);
}
