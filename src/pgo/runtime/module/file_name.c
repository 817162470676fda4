#include "pgo/runtime/module/file_name.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/buffer.h"
#include "format/pgo/profraw_image.h"

struct piece {
    char letter; /* 0 for a byte that stands for itself */
    unsigned long pool_size;
    size_t length;
};

static struct piece next_piece(const char *text) {
    enum { DECIMAL = 10 };
    if (text[0] != '%' || !text[1])
        return (struct piece){.length = 1};
    if (strchr("phtbcm", text[1]))
        return (struct piece){.letter = text[1], .pool_size = 1, .length = 2};
    size_t digits = strspn(text + 1, "0123456789");
    unsigned long pool_size = text[1 + digits] == 'm' ? strtoul(text + 1, NULL, DECIMAL) : 0;
    return pool_size ? (struct piece){'m', pool_size, digits + 2} : (struct piece){.length = 1};
}

struct jitscope_file_pattern jitscope_file_pattern_read(const char *pattern) {
    struct jitscope_file_pattern result = {0};
    for (struct piece piece; *pattern; pattern += piece.length) {
        piece = next_piece(pattern);
        result.continuous |= piece.letter == 'c';
        if (piece.letter == 'm')
            result.pool_size = piece.pool_size;
    }
    return result;
}

const char *jitscope_file_pattern_lack(const char *pattern, const struct jitscope_sections *sections) {
    const char *folder = getenv("TMPDIR");
    for (struct piece piece; *pattern; pattern += piece.length) {
        piece = next_piece(pattern);
        if (piece.letter == 't' && (!folder || !*folder))
            return "%t needs TMPDIR to be set";
        if (piece.letter == 'b' && !sections->build_id.size)
            return "%b needs a program linked with --build-id";
    }
    return NULL;
}

int jitscope_file_name_set(struct jitscope_file_name *name, const char *pattern) {
    const char *folder = getenv("TMPDIR");
    free(name->pattern);
    free(name->temporary_folder);
    name->temporary_folder = strdup(folder ? folder : "");
    name->pattern = name->temporary_folder ? strdup(pattern) : NULL;
    name->pid = getpid();
    return name->pattern ? 0 : -ENOMEM;
}

static void append_pool(struct jitscope_buffer *path, const struct jitscope_file_name *name,
                        const struct jitscope_raw_image *image, bool unshared) {
    struct jitscope_file_pattern read = jitscope_file_pattern_read(name->pattern);
    /* A pool that processes keep mapped must not be one that others replace at exit. */
    jitscope_buffer_printf(path, "%" PRIu64 "_", jitscope_raw_image_signature(image) + read.continuous);
    if (unshared || !jitscope_raw_image_can_be_added(image))
        jitscope_buffer_printf(path, "p%d", name->pid);
    else
        jitscope_buffer_printf(path, "%lu", name->pid % read.pool_size);
}

static void append_fact(struct jitscope_buffer *path, char letter, const struct jitscope_file_name *name,
                        const struct jitscope_sections *sections) {
    struct utsname system;
    if (letter == 'p')
        jitscope_buffer_printf(path, "%d", name->pid);
    else if (letter == 'h' && uname(&system) == 0)
        jitscope_buffer_printf(path, "%s", system.nodename);
    else if (letter == 't')
        jitscope_buffer_printf(path, "%s/", name->temporary_folder);
    else if (letter == 'b')
        jitscope_buffer_hex(path, sections->build_id.bytes, sections->build_id.size);
}

int jitscope_file_name_expand(const struct jitscope_file_name *name, const struct jitscope_sections *sections,
                              bool unshared, char **path_out) {
    struct jitscope_buffer path = {0};
    struct piece piece;
    for (const char *rest = name->pattern; *rest; rest += piece.length) {
        piece = next_piece(rest);
        if (piece.letter == 'm')
            append_pool(&path, name, &sections->image, unshared);
        else if (piece.letter)
            append_fact(&path, piece.letter, name, sections);
        else
            jitscope_buffer_u8(&path, *rest);
    }
    jitscope_buffer_u8(&path, 0);
    if (path.failed) {
        jitscope_buffer_free(&path);
        return -ENOMEM;
    }
    *path_out = (char *)path.data;
    return 0;
}
