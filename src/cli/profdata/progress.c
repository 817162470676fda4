#include "cli/profdata/progress.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/command/messages.h"

#define FIRST_DELAY (500 * JITSCOPE_MILLISECOND)
#define INTERVAL (100 * JITSCOPE_MILLISECOND)
#define ERASE_LINE "\r\033[K"

/* There is one standard error. Its own lock would do, but ThreadSanitizer cannot see that one. */
static struct {
    pthread_mutex_t lock;
    bool on_terminal, visible;
    size_t done, total;
    uint64_t due;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER};

void jitscope_progress_start(size_t total) {
    progress.on_terminal = isatty(STDERR_FILENO);
    progress.total = total;
    progress.due = jitscope_clock_now() + FIRST_DELAY;
}

void jitscope_progress_step(void) {
    if (!progress.on_terminal)
        return;
    pthread_mutex_lock(&progress.lock);
    uint64_t now = jitscope_clock_now();
    progress.done++;
    if (now >= progress.due) {
        fprintf(stderr, ERASE_LINE "merged %zu of %zu files", progress.done, progress.total);
        progress.visible = true;
        progress.due = now + INTERVAL;
    }
    pthread_mutex_unlock(&progress.lock);
}

static void erase(void) {
    if (progress.visible)
        fputs(ERASE_LINE, stderr);
    progress.visible = false;
}

void jitscope_progress_clear(void) {
    pthread_mutex_lock(&progress.lock);
    erase();
    pthread_mutex_unlock(&progress.lock);
}

void jitscope_progress_say(const char *prefix, const char *message) {
    pthread_mutex_lock(&progress.lock);
    erase();
    jitscope_cli_say("%s %s", prefix, message);
    pthread_mutex_unlock(&progress.lock);
}
