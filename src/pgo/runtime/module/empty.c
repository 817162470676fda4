#include "pgo/runtime/module/empty.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "base/file.h"
#include "base/reader.h"

#define CLANG_SIGNATURE "clang version "

/* The readers of version 8 take a header alone for a truncated file. */
enum { FIRST_VERSION_WITH_EMPTY_PROFILES = 9, DECIMAL = 10 };

JITSCOPE_IF_DEFINED const Elf64_Ehdr __ehdr_start;

static bool is_executable(void) {
    const Elf64_Ehdr *header = &__ehdr_start;
    return header && (uintptr_t)header + header->e_phoff == getauxval(AT_PHDR);
}

/* Compilers sign .comment, and name themselves in debug strings. Both have these flags. */
static unsigned find_clang_release(const struct jitscope_input *file) {
    struct jitscope_reader headers = jitscope_reader_over(file->data, file->size);
    jitscope_reader_bytes(&headers, __ehdr_start.e_shoff);
    for (unsigned i = 0; i < __ehdr_start.e_shnum; i++) {
        const Elf64_Shdr *section = (const void *)jitscope_reader_bytes(&headers, sizeof *section);
        if (!section || section->sh_flags != (SHF_MERGE | SHF_STRINGS))
            continue;
        struct jitscope_reader contents = jitscope_reader_over(file->data, file->size);
        jitscope_reader_bytes(&contents, section->sh_offset);
        const char *text = (const char *)jitscope_reader_bytes(&contents, section->sh_size);
        const char *found = text && section->sh_size && !text[section->sh_size - 1]
                                ? memmem(text, section->sh_size, CLANG_SIGNATURE, strlen(CLANG_SIGNATURE))
                                : NULL;
        if (found)
            return strtoul(found + strlen(CLANG_SIGNATURE), NULL, DECIMAL);
    }
    return 0;
}

static unsigned version_of_compiler(void) {
    struct jitscope_input file;
    if (!is_executable() || jitscope_input_open("/proc/self/exe", NULL, &file) < 0)
        return 0;
    unsigned release = find_clang_release(&file);
    jitscope_input_close(&file);
    return jitscope_profraw_version_of_llvm(release);
}

bool jitscope_empty_profile_find_version(struct jitscope_sections *sections) {
    struct jitscope_raw_image *image = &sections->image;
    uint64_t word = sections->has_version_symbol ? image->version_word : version_of_compiler();
    if ((word & JITSCOPE_PROFRAW_VERSION_MASK) < FIRST_VERSION_WITH_EMPTY_PROFILES)
        return false;
    jitscope_raw_image_set_version(image, word);
    return true;
}
