/* Has no libc: it writes two profiles to standard output, one from its sections and one from a record. */
#include <jitscope/runtime.h>

enum { SYSTEM_WRITE = 1, SYSTEM_EXIT = 60, STANDARD_OUTPUT = 1 };

/* Keeps the linker from bringing in the part of the runtime that writes files at exit. */
int __llvm_profile_runtime;

static long system_call(long number, long first, long second, long third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
}

static int send(void *context, const void *bytes, size_t size) {
    (void)context;
    return system_call(SYSTEM_WRITE, STANDARD_OUTPUT, (long)bytes, (long)size) == (long)size ? 0 : -1;
}

void tick(void) {}

__attribute__((force_align_arg_pointer)) void _start(void) {
    for (int i = 0; i < 5; i++)
        tick();
    static const uint64_t counters[] = {3, 4};
    static const struct jitscope_rt_record record = {.name = "abc",
                                                     .name_size = 3,
                                                     .name_hash = 0xb04fd23c98500190,
                                                     .hash = 9,
                                                     .counters = counters,
                                                     .counter_count = 2};
    int failed =
        jitscope_rt_write_sections(send, NULL) || jitscope_rt_write_records(&record, 1, 0, 19, send, NULL);
    system_call(SYSTEM_EXIT, failed, 0, 0);
}
