#include "cli/profdata/skipping.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cli/command/messages.h"
#include "cli/profdata/loading.h"
#include "format/pgo/proflines.h"

enum { PERCENT = 100 };

/* In whole numbers, so that 29% of 100 files is 29. */
static bool read_percentage(struct jitscope_profspan text, size_t file_count, uint64_t *files_out) {
    enum { MOST_DECIMALS = 4, BASE = 10 };
    const char *point = memchr(text.text, '.', text.size);
    size_t decimals = point ? text.text + text.size - point - 1 : 0;
    uint64_t share = 0, whole = PERCENT;
    size_t digits = 0;
    for (const char *next = text.text; next < text.text + text.size && share <= UINT32_MAX; next++) {
        if (next == point)
            continue;
        if (*next < '0' || *next > '9')
            return false;
        share = share * BASE + (*next - '0');
        digits++;
    }
    for (size_t i = 0; i < JITSCOPE_MIN(decimals, MOST_DECIMALS); i++)
        whole *= BASE;
    *files_out = share * file_count / whole;
    return digits && decimals <= MOST_DECIMALS && share <= whole;
}

int jitscope_skipping_start(struct jitscope_skipping *skipping, size_t file_count) {
    skipping->file_count = skipping->most_skipped = file_count;
    const char *limit = skipping->limit;
    if (!limit)
        return 0;
    if (skipping->mode == JITSCOPE_FAIL_ON_ANY)
        return jitscope_cli_fail(
            JITSCOPE_EXIT_USAGE,
            "--max-skipped needs --failure-mode=all or warn; no file is skipped without");
    bool is_share = jitscope_text_ends_with(limit, "%");
    struct jitscope_profspan number = {limit, strlen(limit) - is_share};
    uint64_t most;
    if (is_share ? !read_percentage(number, file_count, &most) : !jitscope_profspan_number(number, &most))
        return jitscope_cli_fail(JITSCOPE_EXIT_USAGE,
                                 "--max-skipped takes a number of files or a share such as 2.5%%, not `%s`",
                                 limit);
    skipping->most_skipped = JITSCOPE_MIN(most, file_count);
    return 0;
}

void jitscope_skipping_reject(struct jitscope_skipping *skipping, const struct jitscope_weighted_path *file,
                              int result, const char *message) {
    /* Skipping one of two kinds that cannot be mixed would make the result depend on their order.
     * Skipping the file that is about to be replaced would lose it. */
    if (file->is_output || result == -EINVAL || result == -ENOMEM) {
        skipping->stopped = true;
        jitscope_loader_fail(message);
        return;
    }
    struct stat status;
    skipping->skipped_bytes += stat(file->path, &status) == 0 ? (uint64_t)status.st_size : 0;
    if (++skipping->skipped > skipping->most_skipped)
        skipping->stopped = true;
    jitscope_loader_warn(message);
}

int jitscope_skipping_conclude(const struct jitscope_skipping *skipping) {
    size_t skipped = skipping->skipped, count = skipping->file_count;
    if (skipped > skipping->most_skipped)
        return jitscope_cli_fail(
            EXIT_FAILURE,
            "error: no profile can be merged: more than %zu of %zu files are bad, which is "
            "past --max-skipped=%s",
            skipping->most_skipped, count, skipping->limit);
    if (skipping->stopped)
        return EXIT_FAILURE;
    if (skipped == count && skipping->mode != JITSCOPE_FAIL_NEVER)
        return jitscope_loader_fail("no profile can be merged");
    if (skipped && skipping->mode == JITSCOPE_FAIL_ON_ANY)
        return jitscope_cli_fail(
            EXIT_FAILURE,
            "error: no profile can be merged: --failure-mode=all would skip the bad files, %zu of %zu",
            skipped, count);
    if (skipped)
        jitscope_cli_say("warning: skipped %zu of %zu files (%" PRIu64 " bytes)", skipped, count,
                         (uint64_t)skipping->skipped_bytes);
    return 0;
}
