#include "agent/sinks/dump_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pages.h"

/* A multiple of every page size. The steps double, since large ones let the kernel use large pages. */
enum { SMALLEST_STEP = 64 << 10, LARGEST_STEP = 8 << 20, CLOSE_SIZE = JITSCOPE_JITDUMP_PREFIX_SIZE };

static uint8_t *place_of(const struct jitscope_dump_file *dump, uint64_t offset) {
    return dump->window + (offset - dump->window_start);
}

/* One instruction, after all earlier stores, so that SIGKILL cannot leave half of a change. */
static void publish(uint8_t *place, uint64_t word) {
    struct __attribute__((packed, may_alias)) unaligned {
        volatile uint64_t word;
    };
    atomic_signal_fence(memory_order_release);
    ((struct unaligned *)place)->word = word;
}

static void publish_close(struct jitscope_dump_file *dump, uint64_t offset, uint64_t end) {
    publish(place_of(dump, offset), jitscope_jitdump_close_word((uint32_t)(end - offset)));
}

static void unmap_window(struct jitscope_dump_file *dump) {
    if (dump->window)
        munmap(dump->window, dump->size - dump->window_start);
    dump->window = NULL;
}

static int open_file(struct jitscope_dump_file *dump, int flags) {
    struct stat status;
    int fd = open(dump->path, O_RDWR | O_NOFOLLOW | O_CLOEXEC | flags, S_IRUSR | S_IWUSR);
    return jitscope_held_file_take(&dump->file, fd, &status);
}

static int reopen_if_closed(struct jitscope_dump_file *dump) {
    struct stat status;
    struct jitscope_held_file old = dump->file;
    if (jitscope_held_file_check(&old, &status))
        return 0;
    int result = open_file(dump, 0);
    if (result == 0 && dump->file.device == old.device && dump->file.inode == old.inode)
        return 0;
    jitscope_held_file_close(&dump->file);
    return result < 0 ? result : -ESTALE;
}

static int grow(struct jitscope_dump_file *dump, uint64_t needed) {
    uint64_t step = SMALLEST_STEP;
    while (step < dump->size && step < LARGEST_STEP)
        step *= 2;
    uint64_t size = (needed + step - 1) & -step, start = dump->end & -step;
    int result = reopen_if_closed(dump);
    if (result == 0)
        result = jitscope_file_size_check(size);
    /* With the blocks allocated now, a full disk is an error here and not a SIGBUS later. */
    if (result == 0)
        result = -posix_fallocate(dump->file.fd, (off_t)dump->end, (off_t)(size - dump->end));
    if (result < 0)
        return result;
    uint8_t *window =
        mmap(NULL, size - start, PROT_READ | PROT_WRITE, MAP_SHARED, dump->file.fd, (off_t)start);
    if (window == MAP_FAILED)
        return -errno;
    jitscope_pages_prefer_huge(window, size - start);
    unmap_window(dump);
    dump->window = window;
    dump->window_start = start;
    dump->size = size;
    publish_close(dump, dump->end, size);
    return 0;
}

static int start_file(struct jitscope_dump_file *dump, const struct jitscope_jitdump_stamp *stamp) {
    struct jitscope_buffer header = {0};
    jitscope_jitdump_write_header(&header, stamp, jitscope_host_machine());
    dump->end = header.size;
    int result = header.failed ? -ENOMEM : jitscope_file_size_check(SMALLEST_STEP);
    if (result == 0)
        result = open_file(dump, O_CREAT | O_EXCL);
    if (result == 0)
        result = jitscope_file_write_all(dump->file.fd, header.data, header.size);
    jitscope_buffer_free(&header);
    if (result == 0)
        result = grow(dump, SMALLEST_STEP);
    if (result < 0)
        return result;
    void *marker =
        mmap(NULL, JITSCOPE_JITDUMP_HEADER_SIZE, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump->file.fd, 0);
    if (marker == MAP_FAILED)
        return -errno;
    dump->marker = marker;
    return 0;
}

/* perf fixes the file's name, so a folder of our own keeps us apart from another JIT in the process. */
int jitscope_dump_file_create(struct jitscope_dump_file *dump, const char *directory,
                              const struct jitscope_jitdump_stamp *stamp, struct jitscope_error *error) {
    *dump = (struct jitscope_dump_file){.file = JITSCOPE_NO_FILE};
    char folder[PATH_MAX - sizeof "/jit-4294967295.dump"];
    if ((size_t)snprintf(folder, sizeof folder, "%s/jitscope-XXXXXX", directory) >= sizeof folder)
        return -ENAMETOOLONG;
    if (!mkdtemp(folder))
        return jitscope_error_set(error, -errno, "cannot make a folder in %s: %m", directory);
    snprintf(dump->path, sizeof dump->path, "%s/jit-%u.dump", folder, stamp->pid);
    int result = start_file(dump, stamp);
    if (result == 0)
        return 0;
    jitscope_dump_file_abandon(dump);
    unlink(dump->path);
    rmdir(folder);
    return jitscope_error_set(error, result, "cannot create and map %s: %s%s", dump->path, strerror(-result),
                              result == -EPERM ? "; set JITDUMPDIR to a folder that is not mounted noexec"
                                               : "");
}

void jitscope_dump_file_finish(struct jitscope_dump_file *dump) {
    if (dump->window && reopen_if_closed(dump) == 0) {
        publish_close(dump, dump->end, dump->end + CLOSE_SIZE);
        if (ftruncate(dump->file.fd, (off_t)(dump->end + CLOSE_SIZE)) < 0)
            publish_close(dump, dump->end, dump->size);
    }
    jitscope_dump_file_abandon(dump);
}

void jitscope_dump_file_abandon(struct jitscope_dump_file *dump) {
    unmap_window(dump);
    if (dump->marker)
        munmap(dump->marker, JITSCOPE_JITDUMP_HEADER_SIZE);
    dump->marker = NULL;
    jitscope_held_file_close(&dump->file);
}

int jitscope_dump_file_append(struct jitscope_dump_file *dump, const struct jitscope_buffer *records) {
    if (records->size > JITSCOPE_JITDUMP_RECORD_LIMIT)
        return -E2BIG;
    if (records->failed)
        return -ENOMEM;
    /* The close record keeps a body, which tells a reader that more may come. */
    uint64_t end = dump->end + records->size, needed = end + CLOSE_SIZE + 1;
    int result = needed > dump->size ? grow(dump, needed) : 0;
    if (result < 0)
        return result;
    uint64_t first_word;
    uint8_t *place = place_of(dump, dump->end);
    memcpy(&first_word, records->data, sizeof first_word);
    memcpy(place + sizeof first_word, records->data + sizeof first_word, records->size - sizeof first_word);
    publish_close(dump, end, dump->size);
    publish(place, first_word);
    dump->end = end;
    jitscope_memory_prepare_write(place_of(dump, end), records->size);
    return 0;
}
