/* usage: calls [STEP...]
 * A program for clang to instrument. It takes its steps in order, and then exits with status 7. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void __llvm_profile_set_filename(const char *pattern);
const char *__llvm_profile_get_filename(void);
const char *__llvm_profile_get_path_prefix(void);
int __llvm_profile_set_file_object(FILE *file, int merge);
void __llvm_profile_reset_counters(void);
int __llvm_profile_dump(void);
uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *buffer);
int __llvm_profile_check_compatibility(const char *profile, uint64_t size);
int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size);
void __llvm_profile_set_page_size(unsigned size);
void __llvm_profile_enable_continuous_mode(void);
void __llvm_profile_disable_continuous_mode(void);

enum { STATUS = 7, CALLS = 100, THREADS = 4, ROUNDS_PER_THREAD = 2000, FEW_DESCRIPTORS = 16 };

int twice(int number) {
    return 2 * number;
}

int negate(int number) {
    return -number;
}

int (*volatile operations[])(int) = {twice, twice, twice, negate};
char source[CALLS], target[CALLS];
volatile int sink, works_last;

/* 75 calls of twice, and 25 of negate. */
__attribute__((noinline)) void work(void) {
    for (int i = 0; i < CALLS; i++) {
        int result = operations[i % 4](i);
        if ((result > 10 && i % 3 == 0) || i == 5)
            memcpy(target, source, i);
    }
}

__attribute__((constructor)) static void before_main(void) {
    const char *name = getenv("NAME_FROM_CONSTRUCTOR");
    if (name)
        __llvm_profile_set_filename(name);
}

__attribute__((destructor(101))) static void after_main(void) {
    if (works_last)
        work();
}

static void *work_hard(void *unused) {
    for (int i = 0; i < ROUNDS_PER_THREAD; i++)
        work();
    return unused;
}

static void run_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work_hard, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

void *load_and_use(const char *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    if (!plugin)
        abort();
    ((void (*)(void))dlsym(plugin, "plugin_work"))();
    return plugin;
}

static void leave_one_descriptor(void) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){FEW_DESCRIPTORS, FEW_DESCRIPTORS});
    while (dup(STDERR_FILENO) >= 0)
        continue;
    close(FEW_DESCRIPTORS - 1);
}

static void become(uid_t user) {
    if (setgid(user) != 0 || setuid(user) != 0)
        abort();
}

static void double_through_buffer(void) {
    uint64_t size = __llvm_profile_get_size_for_buffer();
    char *buffer = malloc(size);
    if (__llvm_profile_write_buffer(buffer) != 0 || __llvm_profile_check_compatibility(buffer, size) != 0 ||
        __llvm_profile_check_compatibility(buffer, size / 2) == 0 ||
        __llvm_profile_merge_from_buffer(buffer, size) != 0)
        abort();
    free(buffer);
}

static int merge_file(const char *path) {
    static char profile[1 << 16];
    FILE *file = fopen(path, "r");
    size_t size = fread(profile, 1, sizeof profile, file);
    fclose(file);
    return __llvm_profile_merge_from_buffer(profile, size);
}

static void outlive_parent(void) {
    int alive[2];
    char byte;
    if (pipe(alive) != 0 || fork() != 0)
        exit(STATUS);
    close(alive[1]);
    sink = (int)read(alive[0], &byte, 1);
}

/* The parent waits for it, and takes no more steps. */
static void continue_in_child(void) {
    if (fork() != 0) {
        wait(NULL);
        exit(STATUS);
    }
}

static void take_step(const char *step) {
    const char *argument = strchr(step, '=') ? strchr(step, '=') + 1 : "";
#define STEP(name, ...)                                                                                      \
    if (strcspn(step, "=") == strlen(name) && strncmp(step, name, strlen(name)) == 0)                        \
    __VA_ARGS__
    STEP("work", work());
    STEP("threads", run_threads());
    STEP("plugin", dlclose(load_and_use("./plugin.so")));
    STEP("load", load_and_use(argument));
    STEP("fork", fork());
    STEP("child", continue_in_child());
    STEP("wait", wait(NULL));
    STEP("daemon", outlive_parent());
    STEP("chdir", sink = chdir(argument));
    STEP("closefrom", closefrom(STDERR_FILENO + 1));
    STEP("clearenv", clearenv());
    STEP("one-descriptor", leave_one_descriptor());
    STEP("user", become(atoi(argument)));
    STEP("die-with-parent", prctl(PR_SET_PDEATHSIG, SIGKILL));
    STEP("work-last", works_last = 1);
    STEP("no-memory", setrlimit(RLIMIT_AS, &(struct rlimit){0, RLIM_INFINITY}));
    STEP("memory", setrlimit(RLIMIT_AS, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}));
    STEP("kill", raise(SIGKILL));
    STEP("abort", abort());
    STEP("_exit", _exit(STATUS));
    STEP("reset", __llvm_profile_reset_counters());
    STEP("dump", printf("%d\n", __llvm_profile_dump()));
    STEP("name", __llvm_profile_set_filename(argument));
    STEP("print-name", printf("%s %s\n", __llvm_profile_get_path_prefix(), __llvm_profile_get_filename()));
    STEP("object", __llvm_profile_set_file_object(fopen(argument, "r+"), 1));
    STEP("plain-object", __llvm_profile_set_file_object(fopen(argument, "w"), 0));
    STEP("buffer", double_through_buffer());
    STEP("merge", printf("%d\n", merge_file(argument)));
    STEP("enable-continuous", __llvm_profile_set_page_size(getpagesize()),
         __llvm_profile_enable_continuous_mode());
#if __clang_major__ > 14
    STEP("disable-continuous", __llvm_profile_disable_continuous_mode());
#endif
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return STATUS;
}
