/* leaky leak|clean [threads] [work] [prompt]: for building with a sanitizer. With `threads`, others are busy
 * or waiting at the leak check. With `prompt`, it waits for a line first. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { LEAKS = 20, WORK_MILLISECONDS = 200, TURNS_AT_ONCE = 100000 };

static void *volatile latest;

static bool has_word(char **words, const char *word) {
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

__attribute__((noinline)) static void before_the_check(void) {
    for (clock_t start = clock(); clock() - start < WORK_MILLISECONDS * (CLOCKS_PER_SEC / 1000);)
        for (volatile int turn = 0; turn < TURNS_AT_ONCE; turn++)
            continue;
}

static void *call_for_ever(void *unused) {
    while (getppid() >= 0)
        continue;
    return unused;
}

static void *wait_for_ever(void *unused) {
    struct epoll_event event;
    for (int epoll = epoll_create1(0); epoll_wait(epoll, &event, 1, -1) <= 0;)
        continue;
    return unused;
}

/* Nobody reads, so the write is never over. */
static void *write_for_ever(void *unused) {
    static char bytes[1 << 20];
    int ends[2];
    if (pipe(ends) == 0)
        while (write(ends[1], bytes, sizeof bytes) != 0)
            continue;
    return unused;
}

int main(int argc, char **argv) {
    static void *(*const runs[])(void *) = {wait_for_ever, write_for_ever, call_for_ever};
    pthread_t thread;
    if (has_word(argv, "work") && !has_word(argv, "prompt"))
        before_the_check();
    for (size_t i = 0; i < sizeof runs / sizeof *runs && has_word(argv, "threads"); i++)
        pthread_create(&thread, NULL, runs[i], NULL);
    if (has_word(argv, "prompt") && (puts("ready") < 0 || fflush(stdout) != 0 || getchar() < 0))
        return 2;
    if (has_word(argv, "work") && has_word(argv, "prompt"))
        before_the_check();
    if (has_word(argv, "threads"))
        usleep(10000);
    for (int i = 0; i < LEAKS && has_word(argv, "leak"); i++)
        latest = malloc((size_t)argc);
    latest = NULL;
    return 0;
}
