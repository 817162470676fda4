/* Any bytes as a jitdump, through to the recording that is made of them. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "profiler/session/jitdump_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int fd = memfd_create("dump", 0);
    jitscope_file_write_all(fd, data, size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    struct jitscope_recording *recording;
    if (jitscope_jitdump_file_load(path, JITSCOPE_LOAD_EVENTS | JITSCOPE_LOAD_ALL_DETAILS, NULL,
                                   &recording) == 0) {
        /* What the reader lets through must make a sound recording. */
        for (size_t i = 0; i < recording->notes.count; i++)
            if (strncmp(recording->notes.items[i], "The jitdump", strlen("The jitdump")) != 0)
                abort();
        jitscope_recording_free(recording);
    }
    close(fd);
    return 0;
}
