#include "profiler/vm/binary_text.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/must.h"
#include "profiler/process/environment.h"

/* Enough for a shell's script that is given as one argument, and for an option's value. */
#define WORD_SEPARATORS " \t\n'\"=:;&|()"

enum { PIECE_SIZE = 64 << 10, MOST_IN_SEGMENT = 4 << 20, MOST_SEGMENTS = 32, MOST_WORDS = 32 };

static bool segment_holds(int fd, const Elf64_Phdr *segment, const char *text) {
    char piece[PIECE_SIZE];
    size_t length = strlen(text), size = JITSCOPE_MIN(segment->p_filesz, MOST_IN_SEGMENT);
    for (size_t at = 0; at < size; at += sizeof piece - length) {
        ssize_t count =
            pread(fd, piece, JITSCOPE_MIN(sizeof piece, size - at), (off_t)(segment->p_offset + at));
        if (count <= 0)
            return false;
        if (memmem(piece, (size_t)count, text, length))
            return true;
    }
    return false;
}

bool jitscope_binary_text_holds(int fd, const char *text) {
    Elf64_Ehdr header;
    if (pread(fd, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; i < header.e_phnum && i < MOST_SEGMENTS; i++) {
        Elf64_Phdr segment;
        if (pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) ==
                sizeof segment &&
            segment.p_type == PT_LOAD && !(segment.p_flags & PF_W) && segment_holds(fd, &segment, text))
            return true;
    }
    return false;
}

/* A device or a pipe may be the program's to open. */
static int open_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                                                               : -1;
}

static int open_word(const char *word) {
    int fd = open_regular(word);
    char *path = fd < 0 ? jitscope_environment_find_program(word) : NULL;
    if (path)
        fd = open_regular(path);
    free(path);
    return fd;
}

bool jitscope_binary_text_in_command(const char *command, const char *text) {
    char *words = jitscope_must_have(strdup(command)), *rest;
    bool is_found = false;
    const char *word = strtok_r(words, WORD_SEPARATORS, &rest);
    for (int i = 0; word && !is_found && i < MOST_WORDS; i++, word = strtok_r(NULL, WORD_SEPARATORS, &rest)) {
        int fd = open_word(word);
        is_found = fd >= 0 && jitscope_binary_text_holds(fd, text);
        if (fd >= 0)
            close(fd);
    }
    free(words);
    return is_found;
}
