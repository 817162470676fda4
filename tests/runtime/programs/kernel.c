/* Has no libc, no thread pointer and not even memcpy. It counts, and sends a buffer to standard output.
 *
 * What is sent is twice the second round: the first is reset, and a buffer of the second is merged in. */
#include <stdint.h>

enum { SYSTEM_WRITE = 1, SYSTEM_EXIT = 60, STANDARD_OUTPUT = 1, BUFFER_SIZE = 1 << 16, ADDRESSES = 300 };

int __llvm_profile_runtime;

uint64_t __llvm_profile_get_size_for_buffer(void);
int __llvm_profile_write_buffer(char *buffer);
int __llvm_profile_merge_from_buffer(const char *profile, uint64_t size);
void __llvm_profile_reset_counters(void);
const char *__llvm_profile_begin_counters(void), *__llvm_profile_end_counters(void);

static long system_call(long number, long first, long second, long third) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
}

volatile int sink;

void often(void) {
    sink = 1;
}

void seldom(void) {
    sink = 2;
}

void before_reset(void) {
    sink = 3;
}

/* More addresses to call than a site can list. */
__asm__(".text\nreturns: .fill 300, 1, 0xc3");
extern char returns[];

__attribute__((noinline)) void dispatch(void (*volatile handler)(void)) {
    handler();
}

__attribute__((noinline)) void scatter(void (*volatile handler)(void)) {
    handler();
}

__attribute__((force_align_arg_pointer)) void _start(void) {
    static char buffer[BUFFER_SIZE];
    uint64_t size = __llvm_profile_get_size_for_buffer();
    dispatch(before_reset);
    __llvm_profile_reset_counters();
    for (int i = 0; i < 8; i++)
        dispatch(i % 4 ? often : seldom);
    scatter(often);
    for (int i = 0; i < ADDRESSES; i++)
        scatter((void (*)(void))(uintptr_t)&returns[i]);
    for (int i = 0; i < BUFFER_SIZE; i++)
        buffer[i] = 1;
    int failed = size >= BUFFER_SIZE || size != __llvm_profile_get_size_for_buffer() ||
                 __llvm_profile_begin_counters() >= __llvm_profile_end_counters() ||
                 __llvm_profile_write_buffer(buffer) || __llvm_profile_merge_from_buffer(buffer, size) ||
                 __llvm_profile_write_buffer(buffer) || buffer[size] != 1 ||
                 system_call(SYSTEM_WRITE, STANDARD_OUTPUT, (long)buffer, (long)size) != (long)size;
    system_call(SYSTEM_EXIT, failed, 0, 0);
}
