#include "runtime/module/file_name.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "format/profraw_image.h"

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

static void append_pool(struct jitscope_buffer *path, const char *pattern, const struct jitscope_image *image,
                        bool unshared) {
    struct jitscope_file_pattern read = jitscope_file_pattern_read(pattern);
    /* A pool that processes keep mapped must not be one that others replace at exit. */
    jitscope_buffer_printf(path, "%" PRIu64 "_", jitscope_image_signature(image) + read.continuous);
    if (unshared || !jitscope_image_can_be_added(image))
        jitscope_buffer_printf(path, "p%d", getpid());
    else
        jitscope_buffer_printf(path, "%lu", getpid() % read.pool_size);
}

/* Returns what is missing, or NULL. */
static const char *append_fact(struct jitscope_buffer *path, char letter,
                               const struct jitscope_sections *sections) {
    struct utsname system;
    const char *folder = getenv("TMPDIR");
    switch (letter) {
    case 'p':
        jitscope_buffer_printf(path, "%d", getpid());
        return NULL;
    case 'h':
        jitscope_buffer_printf(path, "%s", uname(&system) == 0 ? system.nodename : "");
        return NULL;
    case 't':
        if (!folder || !*folder)
            return "%t needs TMPDIR to be set";
        jitscope_buffer_printf(path, "%s/", folder);
        return NULL;
    case 'b':
        for (size_t i = 0; i < sections->build_id.size; i++)
            jitscope_buffer_printf(path, "%02x", sections->build_id.bytes[i]);
        return sections->build_id.size ? NULL : "%b needs a program linked with --build-id";
    default:
        return NULL;
    }
}

int jitscope_file_pattern_expand(const char *pattern, const struct jitscope_sections *sections, bool unshared,
                                 struct jitscope_error *error, char **path_out) {
    struct jitscope_buffer path = {0};
    const char *missing = NULL;
    struct piece piece;
    for (const char *rest = pattern; *rest && !missing; rest += piece.length) {
        piece = next_piece(rest);
        if (piece.letter == 'm')
            append_pool(&path, pattern, &sections->image, unshared);
        else if (piece.letter)
            missing = append_fact(&path, piece.letter, sections);
        else
            jitscope_buffer_u8(&path, *rest);
    }
    jitscope_buffer_u8(&path, 0);
    if (!missing && !path.failed) {
        *path_out = (char *)path.data;
        return 0;
    }
    jitscope_buffer_free(&path);
    return jitscope_error_set(error, missing ? -EINVAL : -ENOMEM, "cannot write %s: %s", pattern,
                              missing ? missing : strerror(ENOMEM));
}

void jitscope_file_make_parents(char *path, mode_t mode) {
    for (char *slash = strchr(path + strspn(path, "/"), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, mode);
        *slash = '/';
    }
}
