#include "cli/command/response_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/must.h"
#include "cli/command/messages.h"
#include "format/pgo/proflines.h"

/* Files that each name the next twice would otherwise expand without end. */
enum { MOST_NESTING = 64, MOST_FILES = 10000, MOST_MIB = 256, MIB = 1 << 20 };

/* A file that is being expanded. */
struct level {
    const struct level *outer;
    struct stat status;
    unsigned depth;
};

/* Settings point into these words, and a process has one command line. */
static struct {
    jitscope_words words, paths;
    struct jitscope_arena arena;
    size_t bytes_read;
} expansion;

static bool is_space(char character) {
    return character == ' ' || character == '\t' || character == '\r' || character == '\n';
}

/* Unlike a shell's, a backslash escapes any character, between quotes of either kind too. */
static const char *read_word(const char *next, const char *end, struct jitscope_buffer *word) {
    for (char quote = 0; next < end && (quote || !is_space(*next)); next++) {
        if (*next == '\\' && next + 1 < end)
            jitscope_buffer_u8(word, *++next);
        else if (*next == quote)
            quote = 0;
        else if (!quote && (*next == '"' || *next == '\''))
            quote = *next;
        else
            jitscope_buffer_u8(word, *next);
    }
    return next;
}

int jitscope_response_split(const void *bytes, size_t size, struct jitscope_arena *arena,
                            struct jitscope_error *error, jitscope_words *words) {
    struct jitscope_profspan text;
    int result = jitscope_profspan_open(bytes, size, error, &text);
    if (result < 0)
        return result;
    struct jitscope_buffer word = {0};
    for (const char *next = text.text, *end = next + text.size; next < end; next += next < end) {
        jitscope_buffer_clear(&word);
        next = read_word(next, end, &word);
        jitscope_must_succeed(word.failed ? -ENOMEM : 0);
        if (word.size)
            JITSCOPE_MUST_APPEND(words, jitscope_must_have(jitscope_arena_copy(arena, word.data, word.size)));
    }
    jitscope_buffer_free(&word);
    return 0;
}

static int check_limits(const struct level *level, struct jitscope_error *error) {
    for (const struct level *outer = level->outer; outer; outer = outer->outer)
        if (outer->status.st_dev == level->status.st_dev && outer->status.st_ino == level->status.st_ino)
            return jitscope_error_set(error, -ELOOP, "recursive expansion of a response file");
    if (level->depth > MOST_NESTING)
        return jitscope_error_set(error, -ELOOP, "past the limit of %d response files inside each other",
                                  MOST_NESTING);
    if (expansion.paths.count == MOST_FILES)
        return jitscope_error_set(error, -E2BIG, "past the limit of %d response files", MOST_FILES);
    return 0;
}

/* In pieces, since a pipe or a device has no size to check beforehand. */
static int read_within_limit(const char *path, struct jitscope_buffer *contents,
                             struct jitscope_error *error) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : 1;
    while (size > 0 && expansion.bytes_read <= (size_t)MOST_MIB * MIB) {
        char piece[BUFSIZ];
        size = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece));
        jitscope_buffer_bytes(contents, piece, JITSCOPE_MAX(size, 0));
        expansion.bytes_read += JITSCOPE_MAX(size, 0);
    }
    int result = size < 0 ? jitscope_error_set(error, -errno, "cannot read it: %s", strerror(errno)) : 0;
    if (fd >= 0)
        close(fd);
    jitscope_must_succeed(contents->failed ? -ENOMEM : 0);
    if (size <= 0)
        return result;
    return jitscope_error_set(error, -E2BIG, "past the limit of %d MiB of response files", MOST_MIB);
}

static int read_words(const char *path, const struct level *level, jitscope_words *words) {
    struct jitscope_error error;
    struct jitscope_buffer contents = {0};
    int result = check_limits(level, &error);
    if (result == 0)
        result = read_within_limit(path, &contents, &error);
    if (result == 0)
        result = jitscope_response_split(contents.data, contents.size, &expansion.arena, &error, words);
    jitscope_buffer_free(&contents);
    JITSCOPE_MUST_APPEND(&expansion.paths, path);
    return result < 0 ? jitscope_cli_fail(EXIT_FAILURE, "error: @%s: %s", path, error.message) : 0;
}

/* A relative path starts from the working directory, at any depth. */
static int add_word(const char *word, const struct level *outer) {
    struct level level = {outer, .depth = outer ? outer->depth + 1 : 1};
    if (word[0] != '@' || (stat(word + 1, &level.status) < 0 && errno != EACCES)) {
        JITSCOPE_MUST_APPEND(&expansion.words, word);
        return 0;
    }
    jitscope_words words = {0};
    int status = read_words(word + 1, &level, &words);
    for (size_t i = 0; !status && i < words.count; i++)
        status = add_word(words.items[i], &level);
    free(words.items);
    return status;
}

int jitscope_response_expand(int *argc, char ***argv) {
    int status = 0;
    JITSCOPE_MUST_APPEND(&expansion.words, (*argv)[0]);
    for (int i = 1; !status && i < *argc; i++)
        status = add_word((*argv)[i], NULL);
    *argc = (int)expansion.words.count;
    JITSCOPE_MUST_APPEND(&expansion.words, NULL);
    *argv = (char **)expansion.words.items;
    return status;
}

const jitscope_words *jitscope_response_paths(void) {
    return &expansion.paths;
}
