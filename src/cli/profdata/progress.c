#include "cli/profdata/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/commands.h"

#define FIRST_DELAY (500 * JITSCOPE_MILLISECOND)
#define INTERVAL (100 * JITSCOPE_MILLISECOND)
#define ERASE_LINE "\r\033[K"

/* There is one standard error, and its lock guards this. */
static struct {
    bool on_terminal, visible;
    size_t done, total;
    uint64_t due;
} progress;

void jitscope_progress_start(size_t total) {
    progress.on_terminal = isatty(STDERR_FILENO);
    progress.total = total;
    progress.due = jitscope_clock_now() + FIRST_DELAY;
}

void jitscope_progress_step(void) {
    if (!progress.on_terminal)
        return;
    flockfile(stderr);
    uint64_t now = jitscope_clock_now();
    progress.done++;
    if (now >= progress.due) {
        fprintf(stderr, ERASE_LINE "merged %zu of %zu files", progress.done, progress.total);
        progress.visible = true;
        progress.due = now + INTERVAL;
    }
    funlockfile(stderr);
}

void jitscope_progress_clear(void) {
    flockfile(stderr);
    if (progress.visible)
        fputs(ERASE_LINE, stderr);
    progress.visible = false;
    funlockfile(stderr);
}

void jitscope_progress_say(const char *prefix, const char *message) {
    flockfile(stderr);
    jitscope_progress_clear();
    jitscope_cli_say("%s %s", prefix, message);
    funlockfile(stderr);
}
