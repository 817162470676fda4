#include "object/compression.h"

#include <lzma.h>
#include <zstd.h>

#include "base/text.h"
#include "object/layout.h"
#include "object/section_table.h"

/* Real debug data shrinks to a twentieth at best. */
enum { MAX_EXPANSION = 1024, USUAL_XZ_EXPANSION = 8, XZ_MEMORY_LIMIT = 256 << 20 };

static bool unpack_zstd(Elf *elf, Elf_Scn *section, const GElf_Chdr *header, struct jitscope_arena *arena) {
    const Elf_Data *packed = elf_getdata(section, NULL);
    size_t skipped = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (!packed || packed->d_size < skipped || header->ch_size / MAX_EXPANSION > packed->d_size)
        return false;
    void *bytes = jitscope_arena_allocate(arena, header->ch_size, 1);
    return bytes &&
           ZSTD_decompress(bytes, header->ch_size, (const uint8_t *)packed->d_buf + skipped,
                           packed->d_size - skipped) == header->ch_size &&
           jitscope_section_set_contents(section, bytes, header->ch_size);
}

bool jitscope_compression_unpack_zstd(Elf *elf, struct jitscope_arena *arena) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        GElf_Chdr method;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED) ||
            !gelf_getchdr(section, &method) || method.ch_type == ELFCOMPRESS_ZLIB)
            continue;
        if (method.ch_type != JITSCOPE_ELFCOMPRESS_ZSTD || !unpack_zstd(elf, section, &method, arena))
            return false;
    }
    return true;
}

struct jitscope_reader jitscope_compression_contents(Elf *elf, Elf_Scn *section) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        ((header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0))
        return jitscope_reader_over(NULL, 0);
    /* This fails, and changes nothing, if the section has been unpacked before. */
    if (jitscope_text_starts_with(jitscope_section_name(elf, &header), ".zdebug"))
        elf_compress_gnu(section, 0, 0);
    const Elf_Data *data = elf_getdata(section, NULL);
    return data && data->d_buf ? jitscope_reader_over(data->d_buf, data->d_size)
                               : jitscope_reader_over(NULL, 0);
}

Elf *jitscope_compression_open_xz(Elf_Scn *section, struct jitscope_arena *arena) {
    const Elf_Data *packed = elf_rawdata(section, NULL);
    lzma_ret result = packed && packed->d_buf ? LZMA_BUF_ERROR : LZMA_DATA_ERROR;
    /* Pages that are never written to cost nothing, so guessing high is cheap. */
    for (size_t expansion = USUAL_XZ_EXPANSION; result == LZMA_BUF_ERROR && expansion <= MAX_EXPANSION;
         expansion *= USUAL_XZ_EXPANSION) {
        uint64_t memory_limit = XZ_MEMORY_LIMIT;
        size_t taken = 0, size = 0;
        uint8_t *bytes = jitscope_arena_allocate(arena, packed->d_size, expansion);
        if (!bytes)
            break;
        result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &taken, packed->d_size,
                                           bytes, &size, packed->d_size * expansion);
        if (result == LZMA_OK)
            return elf_memory((char *)bytes, size);
    }
    return NULL;
}
