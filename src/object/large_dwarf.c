#include "object/large_dwarf.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <zlib.h>
#include <zstd.h>

#include "base/array.h"
#include "base/text.h"
#include "object/compression.h"
#include "object/layout.h"
#include "object/section_table.h"

enum {
    LARGE_FROM = 32 << 20,
    FAULTS_BEFORE_TRIM = 128, /* each maps up to 64 KB */
    PIECE_SIZE = 256 << 10,
    SHARE_OF_FREE_DISK = 4,
};

/* A DWARF section. `method` is 0 if it is not compressed. */
struct part {
    Elf_Scn *section;
    unsigned method;
    uint64_t size; /* unpacked */
    bool is_needed;
};

/* Locations, macros and indexes, which nothing here reads. */
static bool is_needed(const char *name) {
    static const char *const unread[] = {".debug_loc",   ".debug_mac",     ".debug_pub",
                                         ".debug_names", ".debug_aranges", ".debug_gnu_pub"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(unread); i++)
        if (jitscope_text_starts_with(name, unread[i]))
            return false;
    return true;
}

/* Zero `part` to start. */
static bool next_part(Elf *elf, struct part *part) {
    for (Elf_Scn *section = part->section; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr packing = {0};
        if (!gelf_getshdr(section, &header) ||
            !jitscope_text_starts_with(jitscope_section_name(elf, &header), ".debug_") ||
            ((header.sh_flags & SHF_COMPRESSED) && !gelf_getchdr(section, &packing)))
            continue;
        *part = (struct part){section, packing.ch_type, packing.ch_type ? packing.ch_size : header.sh_size,
                              is_needed(jitscope_section_name(elf, &header))};
        return true;
    }
    return false;
}

void jitscope_large_dwarf_trim(struct jitscope_large_dwarf *large) {
    struct rusage usage;
    if (!large->elf || getrusage(RUSAGE_THREAD, &usage) < 0 ||
        labs(usage.ru_minflt + usage.ru_majflt - large->faults_when_trimmed) < FAULTS_BEFORE_TRIM)
        return;
    large->faults_when_trimmed = usage.ru_minflt + usage.ru_majflt;
    madvise(large->file.start, large->file.size, MADV_DONTNEED);
    madvise(large->unpacked.start, large->unpacked.size, MADV_DONTNEED);
}

/* ---- Unpacking ---- */

struct unpacker {
    struct jitscope_large_dwarf *large;
    int fd;
    uint64_t offset, end; /* in that file */
    uint8_t piece[PIECE_SIZE];
};

static bool write_piece(struct unpacker *unpacker, size_t size) {
    madvise(unpacker->large->file.start, unpacker->large->file.size, MADV_DONTNEED);
    unpacker->offset += size;
    return unpacker->offset <= unpacker->end &&
           pwrite(unpacker->fd, unpacker->piece, size, (off_t)(unpacker->offset - size)) == (ssize_t)size;
}

static bool unpack_zlib(struct unpacker *unpacker, const uint8_t *packed, size_t size) {
    z_stream stream = {.next_in = (Bytef *)packed, .avail_in = (uInt)size};
    int result = inflateInit(&stream);
    while (result == Z_OK) {
        stream.next_out = unpacker->piece;
        stream.avail_out = PIECE_SIZE;
        result = inflate(&stream, Z_NO_FLUSH);
        if (!write_piece(unpacker, PIECE_SIZE - stream.avail_out))
            result = Z_ERRNO;
    }
    inflateEnd(&stream);
    return result == Z_STREAM_END;
}

static bool unpack_zstd(struct unpacker *unpacker, const uint8_t *packed, size_t size) {
    ZSTD_DStream *stream = ZSTD_createDStream();
    ZSTD_inBuffer input = {packed, size, 0};
    ZSTD_outBuffer output = {unpacker->piece, PIECE_SIZE, 0};
    bool is_sound = stream;
    while (is_sound && (input.pos < size || output.pos == PIECE_SIZE)) {
        output.pos = 0;
        is_sound = !ZSTD_isError(ZSTD_decompressStream(stream, &output, &input)) &&
                   write_piece(unpacker, output.pos);
    }
    ZSTD_freeDStream(stream);
    return is_sound;
}

static void unpack(struct unpacker *unpacker, const struct part *part) {
    const Elf_Data *data = elf_getdata(part->section, NULL);
    size_t skipped = gelf_fsize(unpacker->large->elf, ELF_T_CHDR, 1, EV_CURRENT);
    uint8_t *start = (uint8_t *)unpacker->large->unpacked.start + unpacker->end;
    unpacker->offset = unpacker->end;
    unpacker->end += part->size;
    if (!data || data->d_size < skipped)
        return;
    const uint8_t *packed = (const uint8_t *)data->d_buf + skipped;
    bool is_sound = part->method == ELFCOMPRESS_ZLIB
                        ? unpack_zlib(unpacker, packed, data->d_size - skipped)
                        : part->method == JITSCOPE_ELFCOMPRESS_ZSTD &&
                              unpack_zstd(unpacker, packed, data->d_size - skipped);
    if (is_sound && unpacker->offset == unpacker->end)
        jitscope_section_set_contents(part->section, start, part->size);
}

/* /tmp is often kept in memory, and /var/tmp is not. The profiled program may need the disk too. */
static int open_scratch_file(uint64_t size) {
    const char *folder = getenv("TMPDIR");
    int fd = open(folder && *folder ? folder : "/var/tmp", O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    struct statvfs disk;
    struct rlimit limit;
    if (fd < 0 || (fstatvfs(fd, &disk) == 0 && size <= disk.f_bavail * disk.f_frsize / SHARE_OF_FREE_DISK &&
                   getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur))
        return fd;
    close(fd);
    return -1;
}

static void unpack_all(struct jitscope_large_dwarf *large, uint64_t size) {
    int fd = open_scratch_file(size);
    if (fd < 0)
        return;
    struct unpacker *unpacker = calloc(1, sizeof *unpacker);
    void *start = unpacker ? mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0) : MAP_FAILED;
    if (start != MAP_FAILED) {
        large->unpacked = (struct jitscope_mapped_bytes){start, size};
        unpacker->large = large;
        unpacker->fd = fd;
        for (struct part part = {0}; next_part(large->elf, &part);)
            if (part.method && part.is_needed)
                unpack(unpacker, &part);
    }
    free(unpacker);
    close(fd);
}

void jitscope_large_dwarf_init(struct jitscope_large_dwarf *large, Elf *elf) {
    struct jitscope_mapped_bytes file;
    file.start = elf_rawfile(elf, &file.size);
    uint64_t size = 0, compressed_size = 0;
    for (struct part part = {0}; next_part(elf, &part);) {
        if (part.method && !part.is_needed)
            jitscope_section_set_contents(part.section, NULL, 0);
        if (__builtin_add_overflow(size, part.size, &size))
            return;
        compressed_size += part.method && part.is_needed ? part.size : 0;
    }
    /* A file that libelf could not map is in a block from malloc, which does not start at a page. */
    if (large->elf || size < LARGE_FROM || !file.start || (uintptr_t)file.start % (size_t)getpagesize() != 0)
        return;
    *large = (struct jitscope_large_dwarf){.elf = elf, .file = file};
    if (compressed_size > 0)
        unpack_all(large, compressed_size);
}

void jitscope_large_dwarf_free(struct jitscope_large_dwarf *large) {
    if (large->unpacked.start)
        munmap(large->unpacked.start, large->unpacked.size);
}
