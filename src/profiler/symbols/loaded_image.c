#include "profiler/symbols/loaded_image.h"

#include <elf.h>
#include <errno.h>

#include "profiler/process/process.h"
#include "profiler/process/procfs.h"

enum { MAX_SIZE = 1 << 30, MAX_SEGMENTS = 64 };

static bool read_memory(pid_t pid, uint64_t address, void *bytes, size_t size) {
    return jitscope_process_read_memory(pid, address, bytes, size) == size;
}

/* 0 if the mapping has gone since it was reported. */
static uint64_t find_load_address(pid_t pid, const struct jitscope_mapping *mapping) {
    struct jitscope_mappings mappings = jitscope_procfs_read_mappings(jitscope_procfs_open(pid, pid, "maps"));
    const struct jitscope_mapping *now = jitscope_mappings_find(&mappings, mapping->start);
    uint64_t address = now && now->inode == mapping->inode ? now->load_address : 0;
    jitscope_mappings_free(&mappings);
    return address;
}

/* What cannot be read, such as execute-only code, is left as zeros. */
static int read_segments(pid_t pid, uint64_t load_address, const Elf64_Phdr *segments, size_t count,
                         struct jitscope_elf **image_out) {
    struct jitscope_buffer file = {0};
    uint64_t load_bias = 0;
    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD || segment->p_offset > MAX_SIZE || segment->p_filesz > MAX_SIZE)
            continue;
        if (file.size == 0)
            load_bias = load_address - (segment->p_vaddr - segment->p_offset);
        size_t end = segment->p_offset + segment->p_filesz;
        jitscope_buffer_zeros(&file, JITSCOPE_MAX(end, file.size) - file.size);
        if (!file.failed && segment->p_filesz > 0)
            read_memory(pid, load_bias + segment->p_vaddr, file.data + segment->p_offset, segment->p_filesz);
    }
    return jitscope_elf_open_loaded(&file, load_bias, image_out);
}

int jitscope_loaded_image_read(pid_t pid, const struct jitscope_mapping *mapping,
                               struct jitscope_elf **image_out) {
    uint64_t load_address = find_load_address(pid, mapping);
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!load_address || !read_memory(pid, load_address, &header, sizeof header))
        return -ESRCH;
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return -ENOEXEC;
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_phnum > MAX_SEGMENTS ||
        !read_memory(pid, load_address + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return -ENOTSUP;
    return read_segments(pid, load_address, segments, header.e_phnum, image_out) < 0 ? -ENOTSUP : 0;
}
