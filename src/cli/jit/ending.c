#include "cli/jit/ending.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include <jitscope/llvm.h>
#include <llvm-c/Core.h>

typedef int registrar(void (*function)(void *), void *argument, void *library);
registrar __cxa_atexit;

/* These run before a sanitizer has started. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

UNSANITIZED static bool holds(const struct dl_phdr_info *library, uintptr_t address) {
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (address - library->dlpi_addr - library->dlpi_phdr[i].p_vaddr < library->dlpi_phdr[i].p_memsz)
            return true;
    return false;
}

UNSANITIZED static int is_llvm_with_handle(struct dl_phdr_info *library, size_t size, void *handle) {
    (void)size;
    return holds(library, (uintptr_t)handle) && holds(library, (uintptr_t)LLVMContextCreate);
}

/* Takes the place of the C library's for every shared library. */
UNSANITIZED __attribute__((visibility("default"))) int __cxa_atexit(void (*function)(void *), void *argument,
                                                                    void *library) {
    /* Asking only once also keeps LLVM from waiting for a program that is itself in dl_iterate_phdr. */
    static void *_Atomic llvm;
    if (!llvm && dl_iterate_phdr(is_llvm_with_handle, library))
        llvm = library;
    return library && library == llvm
               ? 0
               : ((registrar *)dlsym(RTLD_NEXT, "__cxa_atexit"))(function, argument, library);
}

static bool has_threads_of_program(void) {
    enum {
        OWN_LINKS = 2,
        OTHER_THREADS = 3
    }; /* the main one, which stays listed, the tiers', and this one */
    struct stat tasks;
    return stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > OWN_LINKS + OTHER_THREADS;
}

static void *wait_and_stop(void *tiers) {
    enum { MICROSECONDS = 20000 };
    while (has_threads_of_program())
        usleep(MICROSECONDS);
    jitscope_llvm_tiers_stop(tiers);
    return NULL;
}

void jitscope_jit_stop_tiers_when_alone(void *tiers) {
    if (!tiers)
        return;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    pthread_t waiter;
    if (pthread_create(&waiter, NULL, wait_and_stop, tiers) == 0)
        pthread_detach(waiter);
    else
        jitscope_llvm_tiers_stop(tiers);
}
