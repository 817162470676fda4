#include "pgo/runtime/module/file_name.h"

#include <errno.h>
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
    char *end = NULL;
    unsigned long pool_size = text[1] >= '0' && text[1] <= '9' ? strtoul(text + 1, &end, DECIMAL) : 0;
    return pool_size && *end == 'm' ? (struct piece){'m', pool_size, end + 1 - text}
                                    : (struct piece){.length = 1};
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

/* The first two sentences are compiler-rt's, which scripts search logs for. */
bool jitscope_file_pattern_check(const char *pattern, const struct jitscope_sections *sections,
                                 struct jitscope_error *error) {
    struct piece piece;
    for (const char *rest = pattern; *rest; rest += piece.length) {
        piece = next_piece(rest);
        const char *folder = piece.letter == 't' ? getenv("TMPDIR") : NULL;
        if (piece.letter == 't' && (!folder || !*folder))
            return jitscope_error_set(
                error, false,
                "Unable to get the TMPDIR environment variable, referenced in %s. Using "
                "the default path. The profile goes to " JITSCOPE_DEFAULT_PROFILE_NAME,
                pattern);
        if (piece.letter == 'b' && !sections->build_id.size)
            return jitscope_error_set(
                error, false,
                "Unable to get binary ID for filename pattern %s. Using the default name. "
                "The profile goes to " JITSCOPE_DEFAULT_PROFILE_NAME "; link with --build-id",
                pattern);
    }
    return true;
}

int jitscope_file_name_set(struct jitscope_file_name *name, const char *pattern, bool continuous) {
    const char *folder = getenv("TMPDIR");
    free(name->pattern);
    free(name->temporary_folder);
    name->temporary_folder = strdup(folder ? folder : "");
    name->pattern = name->temporary_folder ? strdup(pattern) : NULL;
    name->pid = getpid();
    name->pool_size = jitscope_file_pattern_read(pattern).pool_size;
    name->continuous = continuous;
    return name->pattern ? 0 : -ENOMEM;
}

static uint64_t signature_of(const struct jitscope_raw_image *image) {
    static uint64_t known; /* process-wide, because finding it may read every record */
    uint64_t signature = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!signature)
        __atomic_store_n(&known, signature = jitscope_raw_image_signature(image), __ATOMIC_RELAXED);
    return signature;
}

static void append_pool(struct jitscope_buffer *path, const struct jitscope_file_name *name,
                        const struct jitscope_raw_image *image, bool unshared) {
    /* A pool that processes keep mapped must not be one that others replace at exit. */
    jitscope_buffer_decimal(path, signature_of(image) + name->continuous);
    jitscope_buffer_u8(path, '_');
    bool is_own = unshared || !jitscope_raw_image_can_be_added(image);
    if (is_own)
        jitscope_buffer_u8(path, 'p');
    jitscope_buffer_decimal(path, is_own ? (unsigned long)name->pid : name->pid % name->pool_size);
}

static void append_fact(struct jitscope_buffer *path, char letter, const struct jitscope_file_name *name,
                        const struct jitscope_sections *sections) {
    struct utsname system;
    if (letter == 'p')
        jitscope_buffer_decimal(path, name->pid);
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
