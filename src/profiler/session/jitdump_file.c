#include "profiler/session/jitdump_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/sources/dump_reader.h"
#include "profiler/store/writer.h"

struct conversion {
    struct jitscope_dump_reader reader;
    int fd;
    struct jitscope_writer *writer;
    uint64_t last_time;
};

/* The header's own time is often the wall clock's, so the recording starts with its first event. */
static struct jitscope_writer *writer_at(struct conversion *conversion, uint64_t time) {
    struct jitscope_recording_start start = {
        .command = conversion->reader.path, .machine = conversion->reader.header.machine, .time = time};
    if (!conversion->writer)
        conversion->writer = jitscope_writer_create(conversion->fd, &start);
    conversion->last_time = JITSCOPE_MAX(conversion->last_time, time);
    return conversion->writer;
}

static uint64_t on_load(void *context, uint32_t pid, uint64_t time, const struct jitscope_code *code,
                        const struct jitscope_compiler_info *info) {
    struct jitscope_stamp stamp = {(pid_t)pid, JITSCOPE_ROUTE_JITDUMP, time, 0};
    return jitscope_writer_code(writer_at(context, time), &stamp, code,
                                &(struct jitscope_code_extras){.info = info});
}

static void on_move(void *context, uint32_t pid, uint64_t time, uint64_t id, uint64_t address) {
    struct jitscope_stamp stamp = {(pid_t)pid, JITSCOPE_ROUTE_JITDUMP, time, 0};
    jitscope_writer_move(writer_at(context, time), &stamp, id, &address, 1);
}

bool jitscope_jitdump_file_probe(const char *path) {
    uint32_t magic = 0;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool has_magic = pread(fd, &magic, sizeof magic, 0) == sizeof magic;
    close(fd);
    return has_magic &&
           (magic == JITSCOPE_JITDUMP_MAGIC || magic == __builtin_bswap32(JITSCOPE_JITDUMP_MAGIC));
}

static int convert(struct conversion *conversion, struct jitscope_error *error) {
    struct jitscope_buffer scratch = {0};
    struct jitscope_dump_reader *reader = &conversion->reader;
    jitscope_dump_reader_catch_up(reader, true, &scratch);
    jitscope_buffer_free(&scratch);
    struct jitscope_writer *writer = writer_at(conversion, 0);
    if (reader->damage)
        jitscope_writer_note(writer, reader->damage);
    int result = jitscope_writer_finish(writer, conversion->last_time);
    if (result < 0)
        return jitscope_error_set(error, result, "cannot convert %s: %s", reader->path, strerror(-result));
    if (!reader->has_header)
        return jitscope_error_set(error, -EINVAL, "%s",
                                  reader->damage ? reader->damage : "the jitdump is empty");
    return 0;
}

int jitscope_jitdump_file_load(const char *path, unsigned flags, struct jitscope_error *error,
                               struct jitscope_recording **recording_out) {
    static const struct jitscope_dump_listener listener = {on_load, on_move};
    int dump_fd = open(path, O_RDONLY | O_CLOEXEC);
    if (dump_fd < 0)
        return jitscope_error_set(error, -errno, "cannot read %s: %s", path, strerror(errno));
    struct conversion conversion = {.fd = memfd_create("recording", MFD_CLOEXEC)};
    jitscope_dump_reader_init(&conversion.reader, dump_fd, path, &listener, &conversion);
    int result = convert(&conversion, error);
    jitscope_dump_reader_free(&conversion.reader);
    if (result == 0)
        result = jitscope_recording_load_open(conversion.fd, flags, error, recording_out);
    close(conversion.fd);
    return result;
}
