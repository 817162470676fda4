/* System calls for code that may run inside a signal handler or an allocator.
 *
 * libc's wrappers are avoided where programs replace them: a replacement may itself be instrumented, and
 * would call the runtime again without end. Failures are negative errnos.
 */
#ifndef JITSCOPE_PGO_RUNTIME_KERNEL_H
#define JITSCOPE_PGO_RUNTIME_KERNEL_H

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline long jitscope_kernel_result(long result) {
    return result == -1 ? -errno : result;
}

#define JITSCOPE_KERNEL(call, ...)                                                                           \
    jitscope_kernel_result(TEMP_FAILURE_RETRY(syscall(SYS_##call, __VA_ARGS__)))

/* Maps part of a file, shared, or zeros if `fd` is negative. Returns the address. */
static inline long jitscope_kernel_map(size_t size, int fd, uint64_t offset) {
    long flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
#ifdef __SANITIZE_THREAD__
    /* ThreadSanitizer must see the call, or it takes an address that is given out again for the old memory.
     */
    return jitscope_kernel_result((long)mmap(NULL, size, PROT_READ | PROT_WRITE, flags, fd, offset));
#else
    return JITSCOPE_KERNEL(mmap, NULL, size, (long)(PROT_READ | PROT_WRITE), flags, (long)fd, offset);
#endif
}

/* Makes pages writable all at once, which is several times quicker than a fault for each. Fails before Linux
 * 5.14, and where a store would raise SIGBUS, as on a full disk. */
static inline int jitscope_kernel_populate(const void *start, size_t size) {
    size_t slack = (uintptr_t)start % getpagesize();
    return JITSCOPE_KERNEL(madvise, (uintptr_t)start - slack, slack + size, (long)MADV_POPULATE_WRITE);
}

/* A write that would pass the process's limit is cut short rather than refused. */
static inline bool jitscope_kernel_allows_file_size(uint64_t size) {
    struct rlimit limit;
    return JITSCOPE_KERNEL(prlimit64, 0L, (long)RLIMIT_FSIZE, NULL, &limit) < 0 || size <= limit.rlim_cur;
}

static inline uint64_t jitscope_round_up(uint64_t size, uint64_t unit) {
    return (size + unit - 1) / unit * unit;
}

/* A write past the file size limit, or to a closed pipe, raises a signal that would kill the program. Between
 * these two calls it only fails. With `all`, other signals wait too. */
struct jitscope_shield {
    sigset_t old_mask;
    sigset_t was_pending;
};

void jitscope_shield_raise(struct jitscope_shield *shield, bool all);
void jitscope_shield_lower(const struct jitscope_shield *shield);

#endif
