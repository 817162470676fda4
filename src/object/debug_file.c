#include "object/debug_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/text.h"
#include "object/layout.h"

#define DEBUG_ROOT "/usr/lib/debug"

/* What tells the right debug file from that of another build. */
struct identity {
    const void *build_id;
    ssize_t build_id_size;
    GElf_Word checksum;
};

static bool has_identity(Elf *elf, const struct identity *wanted) {
    if (wanted->build_id_size > 0) {
        const void *id;
        return dwelf_elf_gnu_build_id(elf, &id) == wanted->build_id_size &&
               memcmp(id, wanted->build_id, wanted->build_id_size) == 0;
    }
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted->checksum;
}

/* Empties `path` for the next try. */
static struct jitscope_debug_file try_path(struct jitscope_buffer *path, const struct identity *wanted) {
    struct jitscope_debug_file file = {.fd = -1};
    if (!path->failed)
        file.fd = open((const char *)path->data, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    jitscope_buffer_clear(path);
    if (file.fd < 0)
        return file;

    struct stat status;
    GElf_Shdr header;
    if (fstat(file.fd, &status) == 0 && S_ISREG(status.st_mode))
        file.elf = elf_begin(file.fd, ELF_C_READ_MMAP, NULL);
    bool useful = jitscope_section_of_type(file.elf, SHT_SYMTAB, &header) ||
                  jitscope_section_named(file.elf, ".debug_info", &header);
    if (useful && has_identity(file.elf, wanted))
        return file;
    elf_end(file.elf);
    close(file.fd);
    return (struct jitscope_debug_file){.fd = -1};
}

static struct jitscope_debug_file find_by_build_id(struct jitscope_buffer *path,
                                                   const struct identity *wanted) {
    const uint8_t *id = wanted->build_id;
    jitscope_buffer_printf(path, DEBUG_ROOT "/.build-id/%02x/", id[0]);
    for (ssize_t i = 1; i < wanted->build_id_size; i++)
        jitscope_buffer_printf(path, "%02x", id[i]);
    jitscope_buffer_printf(path, ".debug");
    return try_path(path, wanted);
}

struct jitscope_debug_file jitscope_debug_file_find(Elf *binary, const char *path) {
    static const struct {
        const char *root, *folder;
    } places[] = {{"", ""}, {"", ".debug/"}, {DEBUG_ROOT, ""}};

    struct jitscope_debug_file file = {.fd = -1};
    struct jitscope_buffer candidate = {0};
    struct identity wanted = {0};
    wanted.build_id_size = dwelf_elf_gnu_build_id(binary, &wanted.build_id);
    if (wanted.build_id_size > 0)
        file = find_by_build_id(&candidate, &wanted);

    const char *link = path ? dwelf_elf_gnu_debuglink(binary, &wanted.checksum) : NULL;
    for (size_t i = 0; link && !file.elf && i < JITSCOPE_COUNT_OF(places); i++) {
        int folder_length = (int)(jitscope_text_base_name(path) - path);
        jitscope_buffer_printf(&candidate, "%s%.*s%s%s", places[i].root, folder_length, path,
                               places[i].folder, jitscope_text_base_name(link));
        file = try_path(&candidate, &wanted);
    }
    jitscope_buffer_free(&candidate);
    return file;
}

void jitscope_debug_file_close(struct jitscope_debug_file *file) {
    if (!file->elf)
        return;
    elf_end(file->elf);
    close(file->fd);
}

bool jitscope_debug_file_has_supplement(Dwarf *dwarf) {
    const char *name;
    struct identity wanted = {0};
    wanted.build_id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &wanted.build_id);
    if (wanted.build_id_size <= 0)
        return wanted.build_id_size == 0;
    Dwarf *supplement = dwarf_getalt(dwarf);
    return supplement && has_identity(dwarf_getelf(supplement), &wanted);
}
