/* usage: fake_jit FLAGS live FILE kill|abort|_exit|fork|spin
 *        fake_jit FLAGS raw FILE RELEASE
 *        fake_jit FLAGS lightweight
 * Counts as a JIT's code would, then leaves a profile in the way asked for. */
#include <jitscope/runtime.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLEE = 0x1000, HOST = 0x2000, UNKNOWN = 0x3000, RARE = 0x10000, RARE_TARGETS = 1000, FAILED = 3 };

static struct jitscope_rt *runtime;

static void check(int result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", strerror(-result));
        exit(FAILED);
    }
}

/* Registers a function whose last of two counters says that it ran `times` times. */
static struct jitscope_rt_function *run_function(const char *name, uint32_t site_count, uint64_t times) {
    uint64_t flags = jitscope_rt_get_flags(runtime);
    uint32_t first = !(flags & JITSCOPE_RT_TIMESTAMPS)   ? 0
                     : flags & JITSCOPE_RT_BYTE_COUNTERS ? sizeof(uint64_t)
                                                         : 1;
    struct jitscope_rt_layout layout = {.struct_size = sizeof layout,
                                        .name = name,
                                        .hash = strlen(name),
                                        .counter_count = first + 2,
                                        .bitmap_size = flags ? 0 : 3,
                                        .site_counts = {site_count, site_count}};
    struct jitscope_rt_function *function;
    check(jitscope_rt_function_register(runtime, &layout, &function));
    void *counters = jitscope_rt_function_counters(function);
    if (first)
        jitscope_rt_timestamp_set(counters);
    if (flags & JITSCOPE_RT_BYTE_COUNTERS)
        ((uint8_t *)counters)[first + 1] = 0;
    else
        ((uint64_t *)counters)[first + 1] += times;
    if (layout.bitmap_size)
        jitscope_rt_function_bitmap(function)[1] |= times;
    return function;
}

static void record(struct jitscope_rt_function *function, enum jitscope_rt_kind kind, uint32_t index,
                   uint64_t value, int times) {
    while (times--)
        jitscope_rt_site_record(jitscope_rt_function_site(function, kind, index), value);
}

static void run_program(void) {
    struct jitscope_rt_function *caller = run_function("caller", 2, 7),
                                *callee = run_function("a callee", 0, 50);
    check(jitscope_rt_function_add_address(callee, CALLEE));
    check(jitscope_rt_target_name(runtime, HOST, "host"));
    check(jitscope_rt_target_name(runtime, HOST + 1, "never called"));
    record(caller, JITSCOPE_RT_CALL_TARGET, 0, CALLEE, 50);
    jitscope_rt_function_unregister(callee);
    check(jitscope_rt_function_add_address(run_function("successor", 0, 40), CALLEE));
    record(caller, JITSCOPE_RT_CALL_TARGET, 0, CALLEE, 40);
    record(caller, JITSCOPE_RT_CALL_TARGET, 0, HOST, 30);
    record(caller, JITSCOPE_RT_CALL_TARGET, 0, UNKNOWN, 20);
    for (int i = 0; i < RARE_TARGETS; i++)
        record(caller, JITSCOPE_RT_CALL_TARGET, 1, RARE + i, 1);
    record(caller, JITSCOPE_RT_CALL_TARGET, 1, HOST, 500);
    record(caller, JITSCOPE_RT_MEMOP_SIZE, 1, 20, 6);
    check(jitscope_rt_status(runtime));
}

static int write_to(void *file, const void *bytes, size_t size) {
    return fwrite(bytes, 1, size, file) == size ? 0 : -1;
}

static void save(int (*writer)(struct jitscope_rt *, jitscope_rt_write_fn *, void *), const char *path) {
    FILE *file = fopen(path, "w");
    check(file ? writer(runtime, write_to, file) : -1);
    check(fclose(file));
}

static void write_lightweight(void) {
    save(jitscope_rt_write_map, "early.map");
    save(jitscope_rt_write_dump, "early.dump");
    run_function("latecomer", 0, 3);
    save(jitscope_rt_write_map, "late.map");
    save(jitscope_rt_write_dump, "late.dump");
}

/* Keeps changing the file in every way, for the test to kill at any moment. */
static void spin(void) {
    puts("ready");
    fflush(stdout);
    struct jitscope_rt_function *spinner = run_function("spinner", 1, 0);
    for (uint64_t round = 0;; round++) {
        char name[32];
        snprintf(name, sizeof name, "f%d", (int)(round % RARE_TARGETS));
        struct jitscope_rt_function *function = run_function(name, 0, 1);
        check(jitscope_rt_function_add_address(function, RARE * 2));
        record(spinner, JITSCOPE_RT_CALL_TARGET, 0, RARE * 2, 1);
        jitscope_rt_function_unregister(function);
    }
}

static void die(const char *how) {
    if (strcmp(how, "spin") == 0)
        spin();
    if (strcmp(how, "fork") == 0 && fork() == 0) {
        run_program();
        check(jitscope_rt_write_file(runtime, 22, "child.profraw"));
    }
    wait(NULL);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "abort") == 0)
        abort();
    _exit(0);
}

int main(int argc, char **argv) {
    struct jitscope_rt_options options = {.struct_size = sizeof options, .flags = atoi(argv[1])};
    if (strcmp(argv[2], "live") == 0)
        options.live_path = argv[3];
    check(jitscope_rt_create(&options, &runtime));
    run_program();
    if (options.live_path)
        die(argv[argc - 1]);
    if (strcmp(argv[2], "raw") == 0)
        check(jitscope_rt_write_file(runtime, atoi(argv[4]), argv[3]));
    else
        write_lightweight();
    jitscope_rt_destroy(runtime);
    return 0;
}
