/* usage: mappings SCENARIO [ARGUMENT...]
 *
 * Runs native code whose file or mapping is not where a profiler would look for it. Built as a shared
 * library, it is the code that is run.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, ROUND = 200000, LONG_RUN = 300, SHORT_RUN = 3, LINGER = 600 };

typedef void runner(long milliseconds);
typedef void worker(long count);

runner exported;

/* Alone in its page, and away from the ends of its segment. */
__attribute__((noinline, section("paged"), aligned(PAGE))) static void hidden(long count) {
    for (volatile long i = 0; i < count; i++)
        continue;
}
__asm__(".pushsection paged, \"ax\"\n.subsection 1\n.balign 4096\n.skip 4096, 0xcc\n.popsection");

static void repeat(worker *work, long milliseconds) {
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        work(ROUND);
}

void exported(long milliseconds) {
    repeat(hidden, milliseconds);
    __asm__ volatile(""); /* no tail call */
}

static runner *load(const char *path, void **library_out) {
    *library_out = dlopen(path, RTLD_NOW);
    if (!*library_out) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return (runner *)dlsym(*library_out, "exported");
}

/* As JNI libraries are loaded out of a jar. */
static void run_copy(const char *original, int in_memory) {
    char path[64] = "./copy-XXXXXX";
    int fd = in_memory ? memfd_create("plugin", 0) : mkstemp(path);
    sendfile(fd, open(original, O_RDONLY), NULL, INT32_MAX);
    if (in_memory)
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    void *library;
    runner *run = load(path, &library);
    if (!in_memory)
        unlink(path);
    close(fd);
    puts("ready");
    fflush(stdout);
    run(getchar() == EOF ? LONG_RUN : 100 * LONG_RUN);
}

static void replace_page(void *page, const void *code, size_t size) {
    if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page)
        exit(1);
    memcpy(page, code, size);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
}

void *page_of_hidden(void);
void *page_of_hidden(void) {
    return (void *)hidden;
}

static void run_on_anonymous_page(const char *scenario, const char *path) {
    static const uint8_t count_down[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3}; /* dec %rdi; jnz; ret */
    void *library = NULL, *page = page_of_hidden();
    if (path) {
        load(path, &library);
        page = ((void *(*)(void))dlsym(library, "page_of_hidden"))();
    }
    uint8_t copy[PAGE];
    memcpy(copy, page, PAGE);
    if (strcmp(scenario, "copied") == 0) {
        replace_page(page, copy, PAGE);
    } else {
        if (library)
            dlclose(library);
        replace_page(page, count_down, sizeof count_down);
    }
    repeat((worker *)page, LONG_RUN);
    usleep(LINGER * 1000); /* for a recorder that a sanitizer slows to read the page */
}

int main(int argc, char **argv) {
    const char *scenario = argv[1];
    void *library;
    if (strcmp(scenario, "deleted") == 0 || strcmp(scenario, "memfd") == 0)
        run_copy(argv[2], *scenario == 'm');
    else if (strcmp(scenario, "copied") == 0 || strcmp(scenario, "replaced") == 0)
        run_on_anonymous_page(scenario, argv[2]);
    else if (strcmp(scenario, "libraries") == 0)
        for (int i = 2; i < argc; i++)
            load(argv[i], &library)(SHORT_RUN);
    else
        exported(SHORT_RUN);
}
