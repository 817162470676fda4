/* Sleeps, waits for a lock, copies in the kernel and computes, in turn, and prints what each really took.
 *
 * Usage: phases SECONDS [MILLISECONDS FOR EACH ROUND]
 */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PHASE __attribute__((noinline)) static

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted, taken;
static double hold_for;
static volatile unsigned sink;

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

PHASE void sleeps(double seconds) {
    usleep((useconds_t)(seconds * 1e6));
    sink++;
}

static void *hold_lock(void *unused) {
    while (sem_wait(&wanted) == 0) {
        pthread_mutex_lock(&lock);
        double seconds = hold_for;
        sem_post(&taken);
        usleep((useconds_t)(seconds * 1e6));
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

PHASE void waits_for_lock(double seconds) {
    hold_for = seconds;
    sem_post(&wanted);
    sem_wait(&taken);
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    sink++;
}

PHASE void copies(double seconds) {
    static char buffer[1 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (double end = read_clock(CLOCK_MONOTONIC) + seconds; read_clock(CLOCK_MONOTONIC) < end;)
        if (read(fd, buffer, sizeof buffer) != sizeof buffer)
            abort();
    close(fd);
    sink++;
}

PHASE void computes(double seconds) {
    for (double end = read_clock(CLOCK_MONOTONIC) + seconds; read_clock(CLOCK_MONOTONIC) < end;)
        for (int i = 0; i < 10000; i++)
            sink++;
}

int main(int count, char **words) {
    struct {
        const char *name;
        void (*run)(double);
        double share, wall, cpu;
    } phases[] = {{"sleeps", sleeps, .share = 0.35},
                  {"waits_for_lock", waits_for_lock, .share = 0.2},
                  {"copies", copies, .share = 0.3},
                  {"computes", computes, .share = 0.15}};
    enum { PHASES = sizeof phases / sizeof *phases };
    double seconds = count > 1 ? strtod(words[1], NULL) : 1,
           round = count > 2 ? strtod(words[2], NULL) / 1e3 : 0.1;
    pthread_t holder;
    sem_init(&wanted, 0, 0);
    sem_init(&taken, 0, 0);
    pthread_create(&holder, NULL, hold_lock, NULL);
    pthread_setname_np(holder, "lock-holder");
    for (double end = read_clock(CLOCK_MONOTONIC) + seconds; read_clock(CLOCK_MONOTONIC) < end;) {
        for (size_t i = 0; i < PHASES; i++) {
            double wall = read_clock(CLOCK_MONOTONIC), cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
            phases[i].run(round * phases[i].share);
            phases[i].wall += read_clock(CLOCK_MONOTONIC) - wall;
            phases[i].cpu += read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu;
        }
    }
    for (size_t i = 0; i < PHASES; i++)
        printf("%s %.4f %.4f\n", phases[i].name, phases[i].wall, phases[i].cpu);
    return 0;
}
