/* usage: waits MILLISECONDS
 *
 * Has one thread for each case, named after it, which waits under a known stack. The C library's read() does
 * not save the frame pointer, so its caller's must be recovered. waits_test.py builds this in several ways.
 */
#include <alloca.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

enum { PAGE = 4096, LITTER_DEPTH = 40 };

static int ends[2];
static char byte;
static volatile long sink;
static volatile size_t room = 2000;
static volatile int choice = 3;

#define WAIT() (sink = read(ends[0], &byte, 1))

/* Leaves the stack below its caller full of frames that are over. */
KEPT void litter(int depth) {
    if (depth > 0)
        litter(depth - 1);
    sink++;
}

KEPT void plain(void) {
    WAIT();
}

KEPT void pushed(void) {
    sink = syscall(SYS_read, ends[0], &byte, 1, 0, 0, 0, 0, 0);
}

KEPT void large(void) {
    char unset[6 * PAGE];
    ESCAPE(unset);
    WAIT();
}

KEPT void align(void) {
    _Alignas(256) char unset[512];
    ESCAPE(unset);
    WAIT();
}

KEPT void realigned(void) {
    align();
    sink++;
}

KEPT void switched(void) {
    char unset[512];
    ESCAPE(unset);
    switch (choice) {
    case 0:
        sink = getpid();
        break;
    case 1:
        sink = getuid();
        break;
    case 2:
        sink = getgid();
        break;
    case 3:
        WAIT();
        break;
    case 4:
        sink = getppid();
        break;
    case 5:
        sink = geteuid();
    }
}

KEPT __attribute__((cold)) void rare(void) {
    sink++;
}

KEPT void split(void) {
    char unset[512];
    ESCAPE(unset);
    if (getpid() && choice) {
        rare();
        WAIT();
    }
    sink = getpid();
}

KEPT void allocate(size_t size, int waits) {
    ESCAPE(alloca(size));
    if (waits)
        WAIT();
}

KEPT void detour(void) {
    char unset[512];
    ESCAPE(unset);
    allocate(room / 100, !choice);
    sink++;
}

/* A whole frame of an earlier call of the same function, with its callers, lies in the room. */
KEPT void variable(void) {
    detour();
    allocate(room, choice);
    sink++;
}

/* The rest have two readings. Here the room holds what could be a call of the function by itself. */
static void (*volatile callback)(int) = litter;

KEPT void called_back(void) {
    callback(LITTER_DEPTH);
    ESCAPE(alloca(room));
    WAIT();
}

KEPT void recurse(int depth) {
    ESCAPE(alloca(room));
    if (depth > 0)
        recurse(depth - 1);
    else
        WAIT();
    sink++;
}

KEPT void recursive(void) {
    recurse(choice - 1);
    sink++;
}

/* The pointer by which an outer call was made has changed since. */
void changes_step(void);
void (*step)(void) = changes_step;

KEPT void changes_step(void) {
    step = rare;
    allocate(room, choice);
    sink++;
}

KEPT void stepped(void) {
    step();
    sink++;
}

KEPT void generated(void) {
    static const uint8_t code[] = {
        0x55, 0x48, 0x89, 0xe5,                   /* push %rbp; mov %rsp, %rbp */
        0x48, 0x81, 0xec, 0x00, 0x02, 0x00, 0x00, /* sub $512, %rsp */
        0xff, 0xd1, 0xc9, 0xc3,                   /* call *%rcx; leave; ret */
    };
    long (*call)(int, void *, size_t, ssize_t (*)(int, void *, size_t));
    void *place = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(place, code, sizeof code);
    memcpy(&call, &place, sizeof call);
    litter(LITTER_DEPTH);
    sink = call(ends[0], &byte, 1, read);
}

#define CASE(function)                                                                                       \
    { #function, function }

static struct test_case {
    const char *name;
    void (*run)(void);
} cases[] = {CASE(plain),    CASE(pushed),      CASE(large),     CASE(realigned), CASE(switched), CASE(split),
             CASE(variable), CASE(called_back), CASE(recursive), CASE(stepped),   CASE(generated)};

KEPT void *run_case(void *argument) {
    const struct test_case *chosen = argument;
    pthread_setname_np(pthread_self(), chosen->name);
    litter(LITTER_DEPTH);
    chosen->run();
    sink++;
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 2 || pipe(ends) < 0)
        return 2;
    pthread_t thread;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        pthread_create(&thread, NULL, run_case, &cases[i]);
    return usleep(atoi(argv[1]) * 1000);
}
