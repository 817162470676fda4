#include "object/debug_file.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwelf.h>
#include <zlib.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/text.h"
#include "object/compression.h"
#include "object/layout.h"

/* What tells the right debug file from that of another build. */
struct identity {
    const void *id; /* a build id, or the checksum in .debug_sup */
    ssize_t id_size;
    GElf_Word checksum; /* of the whole file, if it has no id */
};

struct supplement_link {
    const char *name;
    struct identity identity;
};

struct jitscope_debug_file jitscope_debug_file_open(const char *format, ...) {
    struct jitscope_debug_file file = {0};
    char *path;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&path, format, arguments) >= 0) {
        file.path = realpath(path, NULL);
        free(path);
    }
    va_end(arguments);

    struct stat status;
    bool is_regular = file.path && stat(file.path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = is_regular ? open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
    if (fd >= 0) {
        file.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
        elf_cntl(file.elf, ELF_C_FDDONE);
        close(fd);
    }
    if (elf_kind(file.elf) != ELF_K_ELF)
        jitscope_debug_file_close(&file);
    return file;
}

void jitscope_debug_file_close(struct jitscope_debug_file *file) {
    elf_end(file->elf);
    free(file->path);
    *file = (struct jitscope_debug_file){0};
}

/* DWARF 5, 7.3.6. A supplementary file has this section too, with no name and the same checksum. */
static struct supplement_link read_standard_link(Elf *elf) {
    GElf_Shdr header;
    struct jitscope_reader reader =
        jitscope_compression_contents(elf, jitscope_section_named(elf, ".debug_sup", &header));
    jitscope_reader_bytes(&reader, sizeof(uint16_t) + sizeof(uint8_t)); /* the version, and a flag */
    const char *name = jitscope_reader_string(&reader);
    struct jitscope_reader id = jitscope_reader_slice(&reader, jitscope_reader_uleb(&reader));
    return (struct supplement_link){name, {id.data, (ssize_t)id.size, 0}};
}

static struct supplement_link read_supplement_link(Elf *elf) {
    GElf_Shdr header;
    Elf_Scn *section = jitscope_section_named(elf, ".gnu_debugaltlink", &header);
    if (!section)
        return read_standard_link(elf);
    struct jitscope_reader reader = jitscope_compression_contents(elf, section);
    const char *name = jitscope_reader_string(&reader);
    struct jitscope_reader id = jitscope_reader_slice(&reader, jitscope_reader_left(&reader));
    return (struct supplement_link){name, {id.data, (ssize_t)id.size, 0}};
}

static bool has_identity(Elf *elf, const struct identity *wanted) {
    if (wanted->id_size > 0) {
        struct identity own = {0};
        if ((own.id_size = dwelf_elf_gnu_build_id(elf, &own.id)) <= 0)
            own = read_standard_link(elf).identity;
        return own.id_size == wanted->id_size && memcmp(own.id, wanted->id, wanted->id_size) == 0;
    }
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted->checksum;
}

static struct jitscope_debug_file keep_if_wanted(struct jitscope_debug_file file,
                                                 const struct identity *wanted) {
    GElf_Shdr header;
    /* A supplementary file may hold nothing but strings. */
    bool useful = jitscope_section_of_type(file.elf, SHT_SYMTAB, &header) ||
                  jitscope_section_of_dwarf(file.elf, "info") || jitscope_section_of_dwarf(file.elf, "str");
    if (!useful || !has_identity(file.elf, wanted))
        jitscope_debug_file_close(&file);
    return file;
}

static struct jitscope_debug_file open_by_id(const struct identity *wanted) {
    struct jitscope_debug_file file = {0};
    struct jitscope_buffer name = {0};
    for (ssize_t i = 0; i < wanted->id_size; i++)
        jitscope_buffer_printf(&name, i == 0 ? "%02x/" : "%02x", ((const uint8_t *)wanted->id)[i]);
    if (name.size > 0 && !name.failed)
        file = jitscope_debug_file_open(JITSCOPE_DEBUG_ROOT "/.build-id/%s.debug", (const char *)name.data);
    jitscope_buffer_free(&name);
    return file;
}

struct jitscope_debug_file jitscope_debug_file_find(Elf *binary, const char *path) {
    static const struct {
        const char *root, *folder;
    } places[] = {{"", ""}, {"", ".debug/"}, {JITSCOPE_DEBUG_ROOT, ""}};

    struct identity wanted = {0};
    wanted.id_size = dwelf_elf_gnu_build_id(binary, &wanted.id);
    struct jitscope_debug_file file = keep_if_wanted(open_by_id(&wanted), &wanted);
    const char *link = path ? dwelf_elf_gnu_debuglink(binary, &wanted.checksum) : NULL;
    for (size_t i = 0; link && !file.elf && i < JITSCOPE_COUNT_OF(places); i++) {
        /* Some builds give the debug file the binary's own name, in another folder. */
        if (i == 0 && strcmp(jitscope_text_base_name(link), jitscope_text_base_name(path)) == 0)
            continue;
        file = jitscope_debug_file_open("%s%.*s%s%s", places[i].root, jitscope_text_folder_length(path), path,
                                        places[i].folder, jitscope_text_base_name(link));
        file = keep_if_wanted(file, &wanted);
    }
    return file;
}

bool jitscope_debug_file_needs_supplement(Elf *elf) {
    return *read_supplement_link(elf).name;
}

struct jitscope_debug_file jitscope_debug_file_find_supplement(Elf *elf, const char *path,
                                                               struct jitscope_arena *unpacked) {
    struct supplement_link link = read_supplement_link(elf);
    int folder_length = *link.name == '/' ? 0 : jitscope_text_folder_length(path);
    struct jitscope_debug_file file = open_by_id(&link.identity);
    if (!file.elf)
        file = jitscope_debug_file_open("%.*s%s", folder_length, path, link.name);
    jitscope_compression_unpack_zstd(file.elf, unpacked);
    return keep_if_wanted(file, &link.identity);
}
