/* Many threads and processes, each in a JIT function of its own. Times are CPU milliseconds for each.
 *
 *   crowd threads N MS   N threads at once, in thread_0 and so on
 *   crowd together N MS  the same, but all of them run until MS of real time after the last has begun
 *   crowd children N MS  N programs in turn, in child_0 and so on; odd ones write a map, even ones a dump
 *   crowd flood          stops its recorder, maps more than the kernel has room to report, then starts a
 * child crowd serve OUTPUT   reports `dead` and then `early` at one address, by `map` or `dump`, and prints
 *                        "ready". For each `w` on its input it then runs `early` in an old thread and `late`
 *                        in a new one, and prints "done".
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../workloads/toy_jit.h"

enum { MAX_THREADS = 1000, NAME_SIZE = 32, TURN_MS = 120, FLOOD_SIZE = 60000, PAGE = 4096 };

static struct toy_jit jit;
static unsigned milliseconds = TURN_MS;
static pthread_t crowd[MAX_THREADS];
static pthread_barrier_t all_started;
static atomic_int yet_to_begin;
static atomic_bool is_over;
static sem_t turn_begun, turn_ended;

static uint8_t *compile(uint8_t *code, const char *prefix, int number) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, number < 0 ? "%s" : "%s_%d", prefix, number);
    toy_generate(code);
    toy_announce(&jit, code, name);
    return code;
}

static pthread_t start_thread(void *(*run)(void *), uint8_t *code) {
    pthread_t thread;
    toy_require(pthread_create(&thread, NULL, run, code) == 0, "pthread_create");
    return thread;
}

static void *run_once(void *code) {
    toy_run_for(code, milliseconds);
    return NULL;
}

static void *run_with_the_others(void *code) {
    pthread_barrier_wait(&all_started);
    return run_once(code);
}

/* It makes no system call, so whatever the scheduler, it waits for a CPU inside its own function. */
static void *run_until_over(void *code) {
    enum { ITERATIONS_AT_ONCE = 100000 };
    pthread_barrier_wait(&all_started);
    for (yet_to_begin--; !is_over;)
        ((void (*)(uint64_t))(uintptr_t)code)(ITERATIONS_AT_ONCE);
    return NULL;
}

static void start_crowd(int count, void *(*run)(void *)) {
    uint8_t *code = toy_allocate(NULL, (size_t)count);
    toy_open_dump(&jit, ".", 0);
    pthread_barrier_init(&all_started, NULL, (unsigned)count);
    for (int i = 0; i < count; i++)
        crowd[i] = start_thread(run, compile(code + (size_t)i * TOY_STRIDE, "thread", i));
}

static void join_crowd(int count) {
    for (int i = 0; i < count; i++)
        pthread_join(crowd[i], NULL);
}

static void run_threads(int count) {
    start_crowd(count, run_with_the_others);
    join_crowd(count);
}

static void run_together(int count) {
    yet_to_begin = count;
    start_crowd(count, run_until_over);
    do
        usleep(1000);
    while (yet_to_begin > 0);
    usleep(milliseconds * 1000);
    is_over = true;
    join_crowd(count);
}

static pid_t start_child(const char *program, int number) {
    char words[2][NAME_SIZE];
    snprintf(words[0], NAME_SIZE, "%d", number);
    snprintf(words[1], NAME_SIZE, "%u", milliseconds);
    pid_t child = fork();
    if (child == 0)
        toy_require(execl(program, program, "child", words[0], words[1], NULL) == 0, "exec");
    return child;
}

static void be_child(int number) {
    if (number % 2)
        toy_open_map(&jit);
    else
        toy_open_dump(&jit, ".", 0);
    run_once(compile(toy_allocate(NULL, 1), "child", number));
    printf("%d\n", getpid());
}

/* A ring of side-band events belongs to one CPU, so all of this stays on one. */
static void flood(const char *program) {
    cpu_set_t here;
    CPU_ZERO(&here);
    CPU_SET(sched_getcpu(), &here);
    sched_setaffinity(0, sizeof here, &here);
    kill(getppid(), SIGSTOP);
    for (int i = 0; i < FLOOD_SIZE; i++)
        munmap(mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE);
    milliseconds = 2 * TURN_MS;
    pid_t child = start_child(program, 0);
    toy_open_dump(&jit, ".", 0);
    uint8_t *code = compile(toy_allocate(NULL, 1), "parent", -1);
    toy_run_for(code, TURN_MS / 2);
    kill(getppid(), SIGCONT);
    toy_run_for(code, TURN_MS / 2);
    waitpid(child, NULL, 0);
}

static void *run_each_turn(void *code) {
    for (; sem_wait(&turn_begun) == 0; sem_post(&turn_ended))
        run_once(code);
    return NULL;
}

static void serve(const char *output) {
    uint8_t *code = toy_allocate(NULL, 2);
    if (strcmp(output, "map") == 0)
        toy_open_map(&jit);
    else
        toy_open_dump(&jit, ".", 0);
    compile(code, "dead", -1);
    start_thread(run_each_turn, compile(code, "early", -1));
    setlinebuf(stdout);
    for (puts("ready"); getchar() == 'w'; puts("done")) {
        sem_post(&turn_begun);
        sem_wait(&turn_ended);
        pthread_join(start_thread(run_once, compile(code + TOY_STRIDE, "late", -1)), NULL);
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    int number = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0;
    if (argc == 4)
        milliseconds = (unsigned)strtoul(argv[3], NULL, 10);
    sem_init(&turn_begun, 0, 0);
    sem_init(&turn_ended, 0, 0);
    if (strcmp(mode, "threads") == 0 && number <= MAX_THREADS)
        run_threads(number);
    else if (strcmp(mode, "together") == 0 && number <= MAX_THREADS)
        run_together(number);
    else if (strcmp(mode, "children") == 0)
        for (int i = 0; i < number; i++)
            waitpid(start_child(argv[0], i), NULL, 0);
    else if (strcmp(mode, "child") == 0)
        be_child(number);
    else if (strcmp(mode, "flood") == 0)
        flood(argv[0]);
    else if (strcmp(mode, "serve") == 0 && argc == 3)
        serve(argv[2]);
    else
        return 2;
    return 0;
}
