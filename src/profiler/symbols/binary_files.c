#include "profiler/symbols/binary_files.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/must.h"
#include "base/text.h"
#include "profiler/process/process.h"
#include "profiler/symbols/loaded_image.h"

/* A build runs its compiler again and again, whose DWARF should be read once. */
#define IDLE_LIFE (5 * JITSCOPE_SECOND)
#define SWEEP_INTERVAL JITSCOPE_SECOND
enum { MAX_IDLE = 32, DESCRIPTORS_SHARE = 4 };

struct jitscope_binary_file {
    struct jitscope_binary *binary; /* NULL for a file that a JIT keeps its code in */
    uint64_t identity;
    uint64_t last_used;
    bool has_descriptor;
};

static void close_file(struct jitscope_binary_files *files, struct jitscope_binary_file *file) {
    if (jitscope_table_get_pointer(&files->by_identity, file->identity) == file)
        jitscope_table_remove(&files->by_identity, file->identity);
    files->descriptor_count -= file->has_descriptor;
    jitscope_binary_release(file->binary);
    free(file);
}

void jitscope_binary_files_free(struct jitscope_binary_files *files) {
    for (size_t i = 0; i < files->files.count; i++)
        close_file(files, files->files.items[i]);
    free(files->files.items);
    jitscope_table_free(&files->by_identity);
}

static int compare_latest_first(const void *left, const void *right) {
    const struct jitscope_binary_file *const *a = left, *const *b = right;
    return JITSCOPE_COMPARE((*b)->last_used, (*a)->last_used);
}

void jitscope_binary_files_sweep(struct jitscope_binary_files *files, uint64_t time) {
    size_t count = files->files.count, kept = 0, idle_count = 0;
    if (time < files->swept_at + SWEEP_INTERVAL && count < 2 * files->count_when_swept + MAX_IDLE)
        return;
    JITSCOPE_ARRAY_SORT(&files->files, compare_latest_first);
    for (size_t i = 0; i < count; i++) {
        struct jitscope_binary_file *file = files->files.items[i];
        bool is_idle = !file->binary || !jitscope_binary_is_shared(file->binary);
        if (!is_idle)
            file->last_used = time;
        if (is_idle && (++idle_count > MAX_IDLE || time > file->last_used + IDLE_LIFE))
            close_file(files, file);
        else
            files->files.items[kept++] = file;
    }
    files->files.count = files->count_when_swept = kept;
    files->swept_at = time;
}

/* Takes over `image`, which may be NULL. While it maps its file, no other file gets the inode's number. */
static struct jitscope_binary_file *add_file(struct jitscope_binary_files *files, uint64_t identity,
                                             struct jitscope_elf *image, const char *path) {
    struct jitscope_binary_file *file = jitscope_must_allocate(1, sizeof *file);
    file->identity = identity;
    if (image)
        file->binary = jitscope_binary_from_image(image, path, ++files->last_serial);
    JITSCOPE_MUST_APPEND(&files->files, file);
    jitscope_must_succeed(jitscope_table_put(&files->by_identity, identity, (uintptr_t)file));
    return file;
}

/* Every 64-bit process has the same vDSO as this one. A 32-bit process has another, below 4 GB. */
static bool is_our_vdso(const struct jitscope_mapping *mapping) {
    return strcmp(mapping->path, "[vdso]") == 0 && !mapping->stand_in && mapping->start > UINT32_MAX &&
           getauxval(AT_SYSINFO_EHDR);
}

static bool is_kernels_code(const char *path) {
    return strcmp(path, "[vdso]") == 0 || strcmp(path, "[vsyscall]") == 0 || strcmp(path, "[uprobes]") == 0;
}

/* A loader maps a file privately. A JIT shares its file with itself, to write in one place and run in
 * another. */
static bool is_jits_file(const struct jitscope_mapping *mapping) {
    const char *path = mapping->path;
    return mapping->is_shared || jitscope_mapping_is_jitdump(mapping) ||
           jitscope_text_starts_with(path, "/anon_hugepage") || jitscope_text_starts_with(path, "/SYSV") ||
           (jitscope_text_starts_with(path, "/dev/") && !jitscope_text_starts_with(path, "/dev/shm/"));
}

/* cp writes over a file in place, which may happen between a short run and our hearing of it. */
static bool was_written_since(int fd, uint64_t time) {
    struct stat status;
    uint64_t age = jitscope_clock_now() - time;
    return age < JITSCOPE_SECOND && fstat(fd, &status) == 0 &&
           jitscope_clock_read(CLOCK_REALTIME) - jitscope_clock_nanoseconds(status.st_mtim) < age;
}

static int open_image(const struct jitscope_process *process, const struct jitscope_mapping *mapping,
                      uint64_t time, struct jitscope_elf **image_out) {
    if (is_our_vdso(mapping))
        return jitscope_elf_open_memory((const void *)getauxval(AT_SYSINFO_EHDR), mapping->size, NULL,
                                        image_out);
    int fd = jitscope_process_open_mapping(process, mapping);
    if (fd < 0)
        return fd;
    if (!mapping->stand_in && was_written_since(fd, time)) {
        close(fd);
        return -ESTALE;
    }
    return jitscope_elf_open_file(fd, mapping->path, NULL, image_out);
}

static bool may_keep_descriptor(const struct jitscope_binary_files *files) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           files->descriptor_count < limit.rlim_cur / DESCRIPTORS_SHARE;
}

static struct jitscope_binary *use(struct jitscope_binary_file *file, uint64_t time) {
    file->last_used = time;
    return jitscope_binary_retain(file->binary);
}

/* What is read from memory, or not at all, is not kept for other mappings: nothing would show that its inode
 * had gone to another file. */
static struct jitscope_binary *open_binary(struct jitscope_binary_files *files,
                                           const struct jitscope_process *process,
                                           const struct jitscope_mapping *mapping, uint64_t identity,
                                           uint64_t time) {
    struct jitscope_elf *image;
    int result = open_image(process, mapping, time, &image);
    if (result == 0) {
        bool has_descriptor = may_keep_descriptor(files);
        if (!has_descriptor)
            jitscope_elf_close_descriptor(image);
        struct jitscope_binary_file *file = add_file(files, identity, image, mapping->path);
        files->descriptor_count += file->has_descriptor = has_descriptor;
        return use(file, time);
    }
    if (is_jits_file(mapping))
        return use(add_file(files, identity, NULL, NULL), time);

    bool is_gone = result != -ENOEXEC || jitscope_text_ends_with(mapping->path, " (deleted)");
    if (result != -ENOEXEC && !mapping->stand_in && mapping->inode)
        result = jitscope_loaded_image_read(process->pid, mapping, &image);
    if (result == 0)
        return jitscope_binary_from_image(image, mapping->path, ++files->last_serial);
    return result == -ENOEXEC && is_gone ? NULL : jitscope_binary_unread(mapping);
}

static struct jitscope_binary *find_binary(struct jitscope_binary_files *files,
                                           const struct jitscope_process *process,
                                           const struct jitscope_mapping *mapping, uint64_t time) {
    if (!jitscope_mapping_has_file(mapping) && !is_our_vdso(mapping))
        return is_kernels_code(mapping->path) ? jitscope_binary_unread(mapping) : NULL;
    const uint64_t parts[] = {mapping->device, mapping->inode, jitscope_hash_text(mapping->path)};
    uint64_t identity = jitscope_hash_bytes(parts, sizeof parts);
    struct jitscope_binary_file *file = jitscope_table_get_pointer(&files->by_identity, identity);
    bool is_current =
        file && (file->binary ? !jitscope_elf_was_overwritten(jitscope_binary_mapped_image(file->binary))
                              : is_jits_file(mapping));
    return is_current ? use(file, time) : open_binary(files, process, mapping, identity, time);
}

struct jitscope_region jitscope_binary_files_region(struct jitscope_binary_files *files,
                                                    const struct jitscope_process *process,
                                                    const struct jitscope_mapping *mapping, uint64_t time) {
    struct jitscope_region region = {.start = mapping->start,
                                     .end = mapping->start + mapping->size,
                                     .file_offset = mapping->file_offset,
                                     .binary = find_binary(files, process, mapping, time),
                                     .is_jitdump = jitscope_mapping_is_jitdump(mapping)};
    if (!mapping->is_anonymous_part || !region.binary)
        return region;
    const struct jitscope_elf *image = jitscope_binary_mapped_image(region.binary);
    region.may_be_copy = image && jitscope_elf_offset_at_distance(
                                      image, mapping->start - mapping->load_address, &region.file_offset);
    if (!region.may_be_copy) {
        jitscope_binary_release(region.binary);
        region.binary = NULL;
    }
    return region;
}
