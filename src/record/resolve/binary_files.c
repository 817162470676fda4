#include "record/resolve/binary_files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/must.h"
#include "base/text.h"
#include "record/process.h"

struct jitscope_binary_file {
    struct jitscope_binary *binary; /* NULL if it is not ELF, or could not be opened */
    int fd;                         /* held, so that the inode's number is not given to another file; or -1 */
};

void jitscope_binary_files_free(struct jitscope_binary_files *files) {
    for (size_t i = 0; i < files->files.count; i++) {
        struct jitscope_binary_file *file = files->files.items[i];
        jitscope_binary_destroy(file->binary);
        if (file->fd >= 0)
            close(file->fd);
        free(file);
    }
    free(files->files.items);
    jitscope_table_free(&files->by_identity);
}

static bool is_elf(int fd) {
    char magic[SELFMAG];
    return pread(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Every 64-bit process has the same vDSO as this one. A 32-bit process has another, below 4 GB. */
static bool is_our_vdso(const struct jitscope_mapping *mapping) {
    return strcmp(mapping->path, "[vdso]") == 0 && mapping->start > UINT32_MAX && getauxval(AT_SYSINFO_EHDR);
}

/* What JITs map their code from, when it is not anonymous memory. */
static bool is_scratch(const char *path) {
    return jitscope_text_ends_with(path, " (deleted)") || jitscope_text_starts_with(path, "/dev/");
}

static int open_file(struct jitscope_binary_file *file, const struct jitscope_process *process,
                     const struct jitscope_mapping *mapping) {
    int fd = jitscope_process_open_mapping(process, mapping);
    if (fd < 0)
        return is_scratch(mapping->path) ? 0 : fd;
    if (!is_elf(fd))
        return close(fd);
    *file = (struct jitscope_binary_file){jitscope_binary_from_file(fd, mapping->path), fd};
    return 0;
}

int jitscope_binary_files_find(struct jitscope_binary_files *files, const struct jitscope_process *process,
                               const struct jitscope_mapping *mapping, struct jitscope_binary **binary_out) {
    *binary_out = NULL;
    if (!jitscope_mapping_has_file(mapping) && !is_our_vdso(mapping))
        return 0;
    const uint64_t identity[] = {mapping->device, mapping->inode,
                                 jitscope_hash_bytes(mapping->path, strlen(mapping->path))};
    uint64_t key = jitscope_hash_bytes(identity, sizeof identity);
    struct jitscope_binary_file *file = jitscope_table_get_pointer(&files->by_identity, key);
    int result = 0;
    if (!file || (file->binary && jitscope_binary_was_overwritten(file->binary))) {
        file = jitscope_must_allocate(1, sizeof *file);
        file->fd = -1;
        if (is_our_vdso(mapping))
            file->binary = jitscope_binary_from_memory((const void *)getauxval(AT_SYSINFO_EHDR),
                                                       mapping->size, mapping->path);
        else
            result = open_file(file, process, mapping);
        JITSCOPE_MUST_APPEND(&files->files, file);
        jitscope_must_succeed(jitscope_table_put(&files->by_identity, key, (uintptr_t)file));
    }
    *binary_out = file->binary;
    return result;
}
