/* Starts threads that sleep, says so, and exits after a while.
 *
 * Usage: sleepers THREADS MILLISECONDS
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *sleeper(void *unused) {
    while (pause() < 0)
        continue;
    return unused;
}

int main(int count, char **words) {
    if (count != 3)
        return 2;
    pthread_t thread;
    for (long i = strtol(words[1], NULL, 10); i > 0; i--)
        if (pthread_create(&thread, NULL, sleeper, NULL) != 0)
            return 1;
    puts("ready");
    fflush(stdout);
    return usleep((useconds_t)strtol(words[2], NULL, 10) * 1000);
}
