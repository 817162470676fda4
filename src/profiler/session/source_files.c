#include "profiler/session/source_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/must.h"
#include "profiler/store/writer.h"

enum { MAX_SOURCE_SIZE = 64 << 20 };

struct stamps {
    struct jitscope_table seen;
    JITSCOPE_ARRAY(struct jitscope_source_file) files;
    struct jitscope_buffer contents;
};

static void stamp(struct stamps *stamps, const char *file) {
    if (!file || jitscope_table_get(&stamps->seen, (uintptr_t)file))
        return;
    jitscope_must_succeed(jitscope_table_put(&stamps->seen, (uintptr_t)file, true));
    struct stat status;
    if (stat(file, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        status.st_size > MAX_SOURCE_SIZE)
        return;
    int fd = open(file, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    jitscope_buffer_clear(&stamps->contents);
    char *path = jitscope_file_read_all(fd, &stamps->contents) == 0 ? realpath(file, NULL) : NULL;
    close(fd);
    if (path)
        JITSCOPE_MUST_APPEND(&stamps->files,
                             (struct jitscope_source_file){
                                 file, path, stamps->contents.size,
                                 (uint32_t)crc32_z(0, stamps->contents.data, stamps->contents.size)});
}

int jitscope_source_files_append(int fd, const struct jitscope_recording *recording) {
    struct stamps stamps = {0};
    for (size_t i = 0; i < recording->frames.count; i++)
        stamp(&stamps, recording->frames.items[i].file);
    for (size_t i = 0; i < recording->compilations.count; i++) {
        const struct jitscope_details *details = recording->compilations.items[i].details;
        for (size_t row = 0; details && row < details->code.line_count; row++)
            stamp(&stamps, details->code.lines[row].file);
    }
    int result = jitscope_writer_append_source_files(fd, stamps.files.items, stamps.files.count);
    for (size_t i = 0; i < stamps.files.count; i++)
        free((char *)stamps.files.items[i].path);
    free(stamps.files.items);
    jitscope_table_free(&stamps.seen);
    jitscope_buffer_free(&stamps.contents);
    return result;
}
