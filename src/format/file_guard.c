#include "format/file_guard.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "format/pgo/foreign.h"
#include "format/pgo/lightweight.h"
#include "format/pgo/live_profile.h"
#include "format/pgo/profdata.h"
#include "format/pgo/proftext.h"
#include "format/profiler/jitdump.h"
#include "format/profiler/magic.h"

/* Enough for a text profile's comments and its first function's name. */
enum { HEAD_SIZE = 16 * 1024 };

#define TEXT(text) (text), sizeof(text) - 1
#define NUMBER(type, value) &(const type){value}, sizeof(type)

static const struct signature {
    enum jitscope_file_kind kind;
    const void *magic; /* the reverse is taken too, as a machine of the other byte order writes it */
    size_t size, offset;
} signatures[] = {
    {JITSCOPE_FILE_RECORDING, TEXT(JITSCOPE_RECORDING_MAGIC), 0},
    {JITSCOPE_FILE_PERF_DATA, NUMBER(uint64_t, JITSCOPE_PERF_DATA_MAGIC), 0},
    {JITSCOPE_FILE_PERF_DATA, NUMBER(uint64_t, JITSCOPE_PERF_DATA_OLD_MAGIC), 0},
    {JITSCOPE_FILE_JITDUMP, NUMBER(uint32_t, JITSCOPE_JITDUMP_MAGIC), 0},
    {JITSCOPE_FILE_RAW_PROFILE, NUMBER(uint64_t, JITSCOPE_PROFRAW_MAGIC_64), 0},
    {JITSCOPE_FILE_RAW_PROFILE, NUMBER(uint64_t, JITSCOPE_PROFRAW_MAGIC_32), 0},
    {JITSCOPE_FILE_RAW_PROFILE, NUMBER(uint64_t, JITSCOPE_LIVE_MAGIC), 0},
    {JITSCOPE_FILE_RAW_PROFILE, NUMBER(uint64_t, JITSCOPE_CHUNK_MAGIC), 0},
    {JITSCOPE_FILE_INDEXED_PROFILE, NUMBER(uint64_t, JITSCOPE_PROFDATA_MAGIC), 0},
    {JITSCOPE_FILE_LIGHTWEIGHT_MAP, NUMBER(uint64_t, JITSCOPE_LIGHTWEIGHT_MAP_MAGIC), 0},
    {JITSCOPE_FILE_LIGHTWEIGHT_DUMP, NUMBER(uint64_t, JITSCOPE_LIGHTWEIGHT_DUMP_MAGIC), 0},
    {JITSCOPE_FILE_SAMPLE_PROFILE, TEXT(JITSCOPE_SAMPLE_PROFILE_MAGIC), JITSCOPE_SAMPLE_PROFILE_MAGIC_OFFSET},
    {JITSCOPE_FILE_FOREIGN_PROFILE, TEXT(JITSCOPE_MEMPROF_MAGIC), 0},
    {JITSCOPE_FILE_FOREIGN_PROFILE, TEXT(JITSCOPE_CONTEXTUAL_PROFILE_MAGIC), 0},
    {JITSCOPE_FILE_FOREIGN_PROFILE, TEXT(JITSCOPE_GCOV_MAGIC), 0},
    {JITSCOPE_FILE_ELF, TEXT(ELFMAG), 0},
};

static const char *description_of(enum jitscope_file_kind kind) {
    static const char *const by_bit[] = {"a recording",
                                         "a perf.data file",
                                         "a jitdump",
                                         "a raw profile",
                                         "an indexed profile",
                                         "a text profile",
                                         "a lightweight map",
                                         "a lightweight dump",
                                         "another tool's profile",
                                         "a sample profile",
                                         "a sample profile in text",
                                         "a program or an object file",
                                         "a file that cannot be read"};
    return by_bit[ffs((int)kind) - 1];
}

static bool has_signature(const char *head, size_t size, const struct signature *signature) {
    const char *magic = signature->magic;
    size_t length = signature->size;
    if (size < signature->offset + length)
        return false;
    const char *start = head + signature->offset;
    bool is_reversed = true;
    for (size_t i = 0; i < length; i++)
        is_reversed &= start[i] == magic[length - 1 - i];
    return is_reversed || memcmp(start, magic, length) == 0;
}

static bool is_profile_flag(const char *line) {
    static const char *const flags[] = {":ir", ":fe", ":csir", ":entry_first", ":not_entry_first"};
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(flags); i++)
        if (strcasecmp(line, flags[i]) == 0)
            return true;
    return false;
}

/* It begins with a flag, or with a function: its name, hash, number of counters and first counter. */
static bool is_text_profile(char *head) {
    enum { NUMBERS_AFTER_A_NAME = 3 };
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(head, byte_order_mark, strlen(byte_order_mark)) == 0)
        head += strlen(byte_order_mark);
    unsigned seen = 0;
    char *rest;
    for (char *line = strtok_r(head, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        if (is_profile_flag(line))
            return true;
        if (*line == '#' || *line == ':')
            continue;
        bool is_number = !line[strspn(line, "0123456789 \t")] || strncasecmp(line, "0x", 2) == 0;
        if (is_number != (seen > 0))
            return false;
        if (seen++ == NUMBERS_AFTER_A_NAME)
            return true;
    }
    return false;
}

/* Whether the second line is. The first alone could be a log's time of day. */
static bool is_indented(struct jitscope_proflines lines) {
    jitscope_proflines_advance(&lines);
    return lines.line.size && lines.reader.data[lines.offset] == ' ';
}

enum jitscope_file_kind jitscope_file_kind_of(const char *path) {
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return JITSCOPE_FILE_OTHER;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ? JITSCOPE_FILE_OTHER : JITSCOPE_FILE_UNREADABLE;
    char head[HEAD_SIZE + 1];
    ssize_t size = TEMP_FAILURE_RETRY(pread(fd, head, HEAD_SIZE, 0));
    close(fd);
    if (size < 0)
        return JITSCOPE_FILE_UNREADABLE;
    for (size_t i = 0; i < JITSCOPE_COUNT_OF(signatures); i++)
        if (has_signature(head, (size_t)size, &signatures[i]))
            return signatures[i].kind;
    struct jitscope_proflines lines;
    if (jitscope_proflines_open(head, size, NULL, &lines) == 0 && jitscope_proftext_is_of_samples(lines) &&
        is_indented(lines))
        return JITSCOPE_FILE_TEXT_SAMPLE_PROFILE;
    head[size] = 0;
    return is_text_profile(head) ? JITSCOPE_FILE_TEXT_PROFILE : JITSCOPE_FILE_OTHER;
}

int jitscope_output_check_kind(const char *output, unsigned replaceable, struct jitscope_error *error) {
    enum jitscope_file_kind kind =
        strcmp(output, "-") == 0 ? JITSCOPE_FILE_OTHER : jitscope_file_kind_of(output);
    if (kind == JITSCOPE_FILE_OTHER || kind & replaceable)
        return 0;
    return jitscope_error_set(error, -EEXIST,
                              "will not overwrite %s, which is %s; choose another name, or remove it first",
                              output, description_of(kind));
}

static bool find_ordinary_file(const char *path, int standard_fd, struct stat *status_out) {
    int result = strcmp(path, "-") == 0 ? fstat(standard_fd, status_out) : stat(path, status_out);
    return result == 0 && S_ISREG(status_out->st_mode);
}

int jitscope_output_check_input(const char *output, const char *input, struct jitscope_error *error) {
    struct stat written, being_read;
    if (find_ordinary_file(output, STDOUT_FILENO, &written) &&
        find_ordinary_file(input, STDIN_FILENO, &being_read) && written.st_dev == being_read.st_dev &&
        written.st_ino == being_read.st_ino)
        return jitscope_error_set(error, -EEXIST,
                                  "the output would overwrite %s, which is being read; choose another name",
                                  strcmp(input, "-") == 0 ? "the standard input" : input);
    return 0;
}
